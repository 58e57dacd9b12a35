"""The window's bit-sequences, kept up as it slides. A ring position stands in for the paper's left shift.

An item earns a row when its count reaches `earning`.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, bint, int as Int, ulonglong as Word
from cython import cast
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.windows.store import count_items
from mfistream.model.batch import Transactions


class Ring:
    def __init__(self, stored: Transactions, start: Index, stop: Index, capacity: Index, earning: Index) -> None:
        self.table = BitTable()
        self.table.blocks = capacity // 512 + 1
        self.capacity = 512 * self.table.blocks
        self.earning = max(earning, 1)
        self.origin = self.start = start  # the last transaction up to `start` that is bit 0
        self.stop = stop
        self.counts = count_items(stored.between(start, stop))
        self.row_of = zeros("i", len(self.counts))
        self.rows = 1  # row 0 takes the bits of the items that have none
        self.follow(stored)
        for item in range(len(self.counts)):
            if self.counts[item] >= self.earning:
                self.row_of[item] = self.rows
                self.rows += 1
        self.table.reserve(self.rows + 64, 0)
        for position in range(start, stop):
            self.flip(position)

    def follow(self, stored: Transactions) -> None:
        """The same store has grown."""
        self.ids, self.offsets = stored.ids, stored.offsets
        if stored.names.size > len(self.counts):
            self.counts = grown(self.counts, stored.names.size)
            self.row_of = grown(self.row_of, stored.names.size)

    def enter(self) -> Int:
        position = self.stop
        for at in range(self.offsets[position], self.offsets[position + 1]):
            item = self.ids[at]
            if not self.row_of[item] and self.counts[item] + 1 >= self.earning:
                self.earn(item)
            self.counts[item] += 1
        self.flip(position)
        self.stop += 1
        return 0

    def leave(self) -> cython.void:
        for at in range(self.offsets[self.start], self.offsets[self.start + 1]):
            self.counts[self.ids[at]] -= 1
        self.flip(self.start)
        self.start += 1
        self.origin += self.capacity * (self.start - self.origin == self.capacity)

    def earn(self, item: Index) -> Int:
        row = self.rows
        self.rows += 1
        self.table.reserve(self.rows, 0)
        self.row_of[item] = row
        for word in range(self.table.width()):
            self.table.words[row * self.table.width() + word] = 0
        position: Index = self.stop - 1
        at: Index = self.offsets[self.stop]
        for _ in range(self.counts[item]):
            at -= 1
            while self.ids[at] != item:
                at -= 1
            while self.offsets[position] > at:
                position -= 1
            self.flip_bit(row, position)
        self.table.work += (self.offsets[self.stop] - at) // 2
        return 0

    def flip(self, position: Index) -> cython.void:
        for at in range(self.offsets[position], self.offsets[position + 1]):
            self.flip_bit(self.row_of[self.ids[at]], position)

    def flip_bit(self, row: Index, position: Index) -> cython.void:
        bit = self.bit_of(position)
        self.table.words[row * self.table.width() + (bit >> 6)] ^= cast(Word, 1) << (bit & 63)

    def holds(self, row: Index, position: Index) -> bint:
        bit = self.bit_of(position)
        return self.table.words[row * self.table.width() + (bit >> 6)] >> (bit & 63) & 1

    def position_of(self, bit: Index) -> Index:
        return self.origin + bit + self.capacity * (self.origin + bit < self.start)

    def bit_of(self, position: Index) -> Index:
        return position - self.origin - self.capacity * (position - self.origin >= self.capacity)
