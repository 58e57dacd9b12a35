"""Where a search keeps what an itemset is in each window. The itemset's record then holds its history's place.

The threads of one search share the `cells`, and each has its own writer, which claims a block at a time.
A count is complemented (`~count`) in a window where the itemset is not wanted.
"""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int
from cython import declare, gil
from cython.cimports.mfistream.kernels.mining.phases import Phases

from mfistream.kernels.buffers import zeros

# An odd number of cache lines, so that one itemset's counts do not compete for a place in the cache.
BLOCK = declare(cython.const[Index], 17 * 16)


class HistoryWriter:
    """As it stands, for a single window: the history is the count itself."""

    def write(self, phases: Phases) -> Index:
        """Keep the history of the itemset that `phases` has judged. Return its place, or -1 if it is of no use."""
        return phases.counts[phases.start]


class CountWriter(HistoryWriter):
    """A history is a count in every window. A block has a row of places for each window, so a report reads runs."""

    def __init__(self, cells: Int[::1], windows: Index, claim: Callable[[int], int]) -> None:
        self.cells, self.claim = cells, claim
        self.phase_of = zeros("i", windows)
        self.place = self.end = self.lists = 0

    def write(self, phases: Phases) -> Index:
        if self.lists != phases.lists:
            self.lists = phases.lists
            for phase in range(phases.start, phases.stop):
                for window in range(phases.first_windows[phase], phases.first_windows[phase + 1]):
                    self.phase_of[window] = phase
        if self.place == self.end:
            with gil:
                self.block = self.claim(BLOCK * phases.windows)
                self.place = self.block // phases.windows
                self.end = self.place + BLOCK
        place: Index = self.place
        cell: Index = self.block + place - (self.end - BLOCK)
        for window in range(phases.windows):
            self.cells[cell + window * BLOCK] = phases.counts[self.phase_of[window]]
        self.place += 1
        return place


def counts_in(cells: Int[::1], windows: Index, window: Index) -> memoryview:
    """One window's counts by place, from the blocks that `CountWriter`s filled."""
    result = zeros("i", len(cells) // windows)
    counts: Int[::1] = result
    for block in range(len(counts) // BLOCK):
        for place in range(BLOCK):
            counts[block * BLOCK + place] = cells[(block * windows + window) * BLOCK + place]
    return result


class ChangeWriter(HistoryWriter):
    """A history is the number of changes and then, for each, the window and the count in it."""

    def __init__(self, cells: Int[::1], claim: Callable[[int], int]) -> None:
        self.cells, self.claim = cells, claim
        self.place = self.end = 0

    def write(self, phases: Phases) -> Index:
        changes: Int = 0
        for phase in range(phases.start + 1, phases.stop):
            changes += (phases.counts[phase - 1] ^ phases.counts[phase]) < 0
        if not changes:
            return -1
        if self.place + 1 + 2 * changes > self.end:
            with gil:
                self.place = self.claim(4 * BLOCK + 2 * changes)
                self.end = self.place + 4 * BLOCK + 2 * changes
        place: Index = self.place
        self.cells[place] = changes
        at: Index = place + 1
        self.place = at + 2 * changes
        following: Index = phases.start + 1
        while at < self.place:
            self.cells[at], self.cells[at + 1] = phases.first_windows[following], phases.counts[following]
            at += 2 * ((phases.counts[following - 1] ^ phases.counts[following]) < 0)
            following += 1
        return place
