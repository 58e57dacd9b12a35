"""Bit-sequences over a whole window, for itemsets that are already known."""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int, ulonglong as Word
from cython import cast, cfunc, declare, exceptval, gil, nogil
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable

from mfistream.kernels.buffers import zeros
from mfistream.model.batch import Transactions

STRETCH = declare(cython.const[Index], 4096)


def rows_by_id(transactions: Transactions, items: Int[::1]) -> memoryview:
    """For each id, its place among `items` plus one; row 0 takes the bits of all the others."""
    result = zeros("i", transactions.names.size)
    rows: Int[::1] = result
    for place in range(len(items)):
        if items[place] >= 0:
            rows[items[place]] = place + 1
    return result


@cfunc
@nogil
@exceptval(check=False)
def set_bits(
    table: BitTable, rows: Int[::1], ids: Int[::1], offsets: Int[::1], start: Index, stop: Index
) -> cython.void:
    width = table.width()
    for bit in range(stop - start):
        for at in range(offsets[start + bit], offsets[start + bit + 1]):
            table.words[rows[ids[at]] * width + (bit >> 6)] |= cast(Word, 1) << (bit & 63)


def transform(transactions: Transactions, items: Int[::1]) -> list[memoryview]:
    """The paper's bit-sequence transform of each of `items`, as little-endian words."""
    table: BitTable = BitTable()
    table.blocks = transactions.size // 512 + 1
    table.reserve(len(items) + 1, 0)
    set_bits(table, rows_by_id(transactions, items), transactions.ids, transactions.offsets, 0, transactions.size)
    words, width = memoryview(table.words), table.width()
    return [words[row * width : (row + 1) * width] for row in range(1, len(items) + 1)]


def recount(transactions: Transactions, items: Int[::1], records: Int[::1], poll: Callable[[], None]) -> None:
    """Mark each of `records` as having left, with its count now. `items` gives each label's id, or -1."""
    rows: Int[::1] = rows_by_id(transactions, items)
    ids: Int[::1] = transactions.ids
    offsets: Int[::1] = transactions.offsets
    size: Index = transactions.size
    scratch: Index = len(items) + 1
    table: BitTable = BitTable()
    # A stretch of the window at a time, so that memory does not grow as items times transactions.
    table.blocks = min(size, STRETCH) // 512 + 1
    table.reserve(scratch + 1, 0)
    at: Index = 0
    with nogil:
        while at < len(records):
            records[at] = ~0
            at += 2 + records[at + 1]
        for stretch in range((size + STRETCH - 1) // STRETCH):
            with gil:
                poll()
            start = stretch * STRETCH
            for word in range(scratch * table.width()):
                table.words[word] = 0
            set_bits(table, rows, ids, offsets, start, min(start + STRETCH, size))
            at = 0
            while at < len(records):
                last: Index = at + 1 + records[at + 1]
                cover: Index = (records[at + 2] >> 1) + 1
                for member in range(at + 3, last):
                    table.intersect(cover, (records[member] >> 1) + 1, scratch)
                    cover = scratch
                records[at] -= table.count_shared(cover, (records[last] >> 1) + 1)
                at = last + 1
