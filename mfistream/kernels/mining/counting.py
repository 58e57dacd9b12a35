"""Bit-sequences over a whole window, for itemsets that are already known."""

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int, longlong as Long, uchar as Byte, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable

from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.records import record_starts
from mfistream.kernels.windows.offsets import longest_span
from mfistream.model.batch import Transactions

STRETCH = declare(cython.const[Index], 4096)
WORTH_POLLING = declare(cython.const[Index], 1 << 22)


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
    return bit_rows(transactions, rows_by_id(transactions, items), len(items))


def transform_any(transactions: Transactions, items: Int[::1]) -> memoryview:
    """One bit-sequence, of the transactions that hold any of `items`."""
    rows: Int[::1] = rows_by_id(transactions, items)
    for item in range(len(rows)):
        rows[item] = rows[item] > 0
    return bit_rows(transactions, rows, 1)[0]


@cfunc
def bit_rows(transactions: Transactions, rows: Int[::1], size: Index) -> list:
    table: BitTable = BitTable()
    table.blocks = transactions.size // 512 + 1
    table.reserve(size + 1, 0)
    set_bits(table, rows, transactions.ids, transactions.offsets, 0, transactions.size)
    words, width = memoryview(table.words), table.width()
    return [words[row * width : (row + 1) * width] for row in range(1, size + 1)]


def runs_of_ones(bits: cython.const[Byte][::1], size: Index) -> memoryview:
    """The (start, stop) of each run among the first so many bits."""
    result = zeros("q", size + 2)
    ranges: Long[::1] = result
    used: Index = 0
    with nogil:
        for at in range((size + 7) // 8):
            if bits[at] != 255 * (used & 1):
                for bit in range(8 * at, min(8 * at + 8, size)):
                    ranges[used] = bit
                    used += (bits[at] >> (bit & 7) ^ used) & 1
        ranges[used] = size
    return result[: used + (used & 1)]


def counts_before(
    transactions: Transactions, items: Int[::1], records: Int[::1], edges: Int[::1], spend: Callable[[int], None]
) -> memoryview:
    """For each of the rising `edges`, a row with each record's count from the first edge up to that one.

    `items` gives each label's id, or -1. Records in item order share the work on their common prefixes.
    """
    rows: Int[::1] = rows_by_id(transactions, items)
    ids: Int[::1] = transactions.ids
    offsets: Int[::1] = transactions.offsets
    starts: Int[::1] = record_starts(records, 0)
    size: Index = len(starts) - 1
    result = zeros("i", len(edges) * size)
    counts: Int[::1] = result
    counter: Counter = Counter(records, starts, len(items))
    with nogil:
        for edge in range(1, len(edges)):
            for row in range(size):
                counts[edge * size + row] = counts[(edge - 1) * size + row]
            # A stretch at a time, so that memory does not grow as items times transactions.
            start: Index = edges[edge - 1]
            while start < edges[edge]:
                stop: Index = min(start + STRETCH, edges[edge])
                counter.clear(stop - start)
                set_bits(counter.table, rows, ids, offsets, start, stop)
                counter.add_to(counts, edge * size, stop - start)
                counter.table.work += offsets[stop] - offsets[start]
                if counter.table.work > WORTH_POLLING:
                    with gil:
                        spend(counter.table.work)
                    counter.table.work = 0
                start = stop
    spend(counter.table.work)
    return result


@final
@cclass
class Counter:
    """The table has a row for each label, from 1, and after those the intersection of each prefix of one record.

    `fresh` says for each record from which of its members on those prefixes are not still there from the last.
    """

    table: BitTable
    records: Int[::1]
    starts: Int[::1]
    fresh: Int[::1]
    labels: Index

    def __init__(self, records: Int[::1], starts: Int[::1], labels: Index) -> None:
        self.table, self.records, self.starts, self.labels = BitTable(), records, starts, labels
        self.fresh = zeros("i", len(starts))
        for row in range(1, len(starts) - 1):
            before, own = starts[row - 1], starts[row]
            shared: Index = 0
            while shared < min(records[before + 1] - 1, records[own + 1]):
                if records[before + 2 + shared] != records[own + 2 + shared]:
                    break
                shared += 1
            self.fresh[row] = shared
        self.table.blocks = STRETCH // 512
        self.table.reserve(1 + labels + longest_span(starts), 0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def clear(self, transactions: Index) -> cython.void:
        self.table.blocks = (transactions + 511) // 512
        for word in range((1 + self.labels) * self.table.width()):
            self.table.words[word] = 0
        self.table.work += (1 + self.labels + 2 * len(self.starts)) * (self.table.blocks + 1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_to(self, counts: Int[::1], first: Index, transactions: Index) -> cython.void:
        for row in range(len(self.starts) - 1):
            members: Index = self.starts[row] + 2
            last: Index = self.records[members - 1] - 1
            if last < 0:
                counts[first + row] += transactions
                continue
            for place in range(max(1, self.fresh[row]), last):
                self.table.intersect(self.prefix(members, place - 1), self.item(members + place), self.labels + place)
            before = self.prefix(members, max(0, last - 1))
            counts[first + row] += self.table.count_shared(before, self.item(members + last))

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def item(self, member: Index) -> Index:
        return (self.records[member] >> 1) + 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def prefix(self, members: Index, last: Index) -> Index:
        return self.labels + last if last else self.item(members)
