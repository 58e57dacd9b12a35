"""Sorting of result records: a radix sort on 64-bit keys, which take the next few members wherever they are equal."""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, bint, int as Int, ulonglong as Word
from cython import cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.mining.ordering import compare_itemsets

from mfistream.kernels.buffers import zeros

LARGEST_COUNT = declare(cython.const[Index], 0x7FFFFFFF)
FEW = declare(cython.const[Index], 20)  # so many are sorted by insertion
MOST_BITS = declare(cython.const[Index], 11)
WORTH_POLLING = declare(cython.const[Index], 1 << 22)


@final
@cclass
class RecordSorter:
    """`keys` and `starts` have two halves. The first is being sorted, and the second is room to deal a part into.

    The `pending` parts are a stack of a start, a stop, and how many members their keys have used up.
    """

    records: Int[::1]
    starts: Int[::1]
    keys: Word[::1]
    pending: Int[::1]
    ends: Int[::1]
    size: Index
    waiting: Index
    member_bits: Index
    members_a_key: Index

    def __init__(self, records: Int[::1], starts: Int[::1], labels: int) -> None:
        self.records, self.size = records, len(starts) - 1
        self.starts, self.keys = zeros("i", 2 * self.size), zeros("Q", 2 * self.size)
        for row in range(self.size):
            self.starts[row] = starts[row]
        self.pending = zeros("i", 3 * (self.size // FEW + 1))
        self.ends = zeros("i", min(self.size, 1 << MOST_BITS) + 1)
        self.member_bits = (2 * labels + 1).bit_length()
        self.members_a_key = 64 // self.member_bits

    def sort(self, by: str, poll: Callable[[], None]) -> memoryview:
        """The records' starts: by "count" (falling, then shorter first), by "size" or by "items"."""
        by_count: bint = by == "count"
        by_size: bint = by != "items"
        dealt: Index = 0
        with nogil:
            for row in range(self.size if by_size else 0):
                start: Index = self.starts[row]
                self.keys[row] = (LARGEST_COUNT - self.records[start]) * by_count << 32 | self.records[start + 1]
            self.waiting = 0
            self.take_up(0, self.size, 0)
            while self.waiting:
                self.waiting -= 3
                top: Index = self.waiting
                dealt += self.pending[top + 1] - self.pending[top]
                self.divide(self.pending[top], self.pending[top + 1], self.pending[top + 2])
                if dealt > WORTH_POLLING:
                    dealt = 0
                    with gil:
                        poll()
        return memoryview(self.starts)[: self.size]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def take_up(self, start: Index, stop: Index, used: Index) -> cython.void:
        if stop - start > FEW:
            top: Index = self.waiting
            self.pending[top], self.pending[top + 1], self.pending[top + 2] = start, stop, used
            self.waiting += 3
            return
        for row in range(start + 1, stop):
            key, record = self.keys[row], self.starts[row]
            place: Index = row
            while place > start and self.precedes(key, record, place - 1):
                self.keys[place], self.starts[place] = self.keys[place - 1], self.starts[place - 1]
                place -= 1
            self.keys[place], self.starts[place] = key, record

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def precedes(self, key: Word, record: Index, row: Index) -> bint:
        if key != self.keys[row]:
            return key < self.keys[row]
        return compare_itemsets(self.records, record, self.records, self.starts[row]) < 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def divide(self, start: Index, stop: Index, used: Index) -> cython.void:
        """Deal a part out by the highest bits in which its keys differ."""
        differing: Word = 0
        for row in range(start, stop):
            differing |= self.keys[row] ^ self.keys[start]
        if not differing:
            if self.next_keys(start, stop, used):
                self.take_up(start, stop, used + self.members_a_key)
            return
        piles: Index = 1 << MOST_BITS
        while piles > stop - start:
            piles >>= 1
        shift: Index = 0
        while differing >> shift >= cython.cast(Word, piles):
            shift += 1
        for pile in range(piles + 1):
            self.ends[pile] = 0
        for row in range(start, stop):
            self.ends[(self.keys[row] >> shift & piles - 1) + 1] += 1
        for pile in range(piles):
            self.ends[pile + 1] += self.ends[pile]
        spare: Index = self.size
        for row in range(start, stop):
            own: Index = self.keys[row] >> shift & piles - 1
            self.keys[spare + self.ends[own]], self.starts[spare + self.ends[own]] = self.keys[row], self.starts[row]
            self.ends[own] += 1
        for row in range(stop - start):
            self.keys[start + row], self.starts[start + row] = self.keys[spare + row], self.starts[spare + row]
        first: Index = start
        while first < stop:
            beyond: Index = start + self.ends[self.keys[first] >> shift & piles - 1]
            self.take_up(first, beyond, used)
            first = beyond

    @cfunc
    @nogil
    @exceptval(check=False)
    def next_keys(self, start: Index, stop: Index, used: Index) -> bint:
        """Make keys of the members after the first so many. Return whether there are any."""
        any_key: Word = 0
        for row in range(start, stop):
            record: Index = self.starts[row]
            size: Index = self.records[record + 1]
            key: Word = 0
            for member in range(used, used + self.members_a_key):
                # The last member is read again in the place of those that are missing, which spares a branch.
                key = key << self.member_bits | (self.records[record + 2 + min(member, size - 1)] + 1) * (member < size)
            self.keys[row] = key
            any_key |= key
        return any_key != 0
