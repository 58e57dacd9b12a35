"""The net of the itemsets that entered and left between two reports: one that did both is no change.

An entry is `net, size, item...`, with the items' ids rising.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, int as Int, ulonglong as Word
from cython import cast, gil

from mfistream.kernels.buffers import grown, zeros


class Ledger:
    def __init__(self) -> None:
        self.entries = zeros("i", 1024)
        self.slots = zeros("i", 256)  # an entry's start + 1, or 0
        self.filled = zeros("i", 128)  # the slots in use, so that clearing costs no more than filling did
        self.used = self.size = 0

    def toggle(self, items: Int[::1], size: Index, direction: Int) -> Int:
        entry = self.used
        if entry + 2 + size > len(self.entries) or self.size == len(self.filled):
            with gil:
                self.make_room(entry + 2 + size)
        self.entries[entry] = direction
        self.entries[entry + 1] = size
        for added in range(size):
            item: Int = items[added]
            for place in range(entry + 2, entry + 2 + added):
                held = self.entries[place]
                self.entries[place] = min(held, item)
                item = max(held, item)
            self.entries[entry + 2 + added] = item
        slot = self.slot_of(entry)
        if self.slots[slot]:
            self.entries[self.slots[slot] - 1] += direction
        else:
            self.slots[slot] = entry + 1
            self.filled[self.size] = slot
            self.size += 1
            self.used += 2 + size
        return 0

    def slot_of(self, entry: Index) -> Index:
        size: Index = self.entries[entry + 1]
        key: Word = 0
        for place in range(entry + 1, entry + 2 + size):
            key = ((key ^ self.entries[place]) * cast(Word, 0x9E3779B97F4A7C15)) & cast(Word, 0xFFFFFFFFFFFFFFFF)
        slot: Index = (key >> 32) & (len(self.slots) - 1)
        while self.slots[slot]:
            other: Index = self.slots[slot] - 1
            same: Index = 0
            while same <= size and self.entries[other + 1 + same] == self.entries[entry + 1 + same]:
                same += 1
            if same > size:
                break
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot

    def clear(self) -> cython.void:
        for place in range(self.size):
            self.slots[self.filled[place]] = 0
        self.used = self.size = 0

    def make_room(self, values: Index) -> None:
        if values > len(self.entries):
            self.entries = grown(self.entries, values)
        if self.size == len(self.filled):
            self.filled = zeros("i", 2 * self.size)
            self.slots = zeros("i", 4 * self.size)
            entry: Index = 0
            for place in range(self.size):
                self.filled[place] = self.slot_of(entry)
                self.slots[self.filled[place]] = entry + 1
                entry += 2 + self.entries[entry + 1]
