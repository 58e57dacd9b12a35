"""Where a search keeps what an itemset is in each window. The itemset's record then holds its history's place.

The threads of one search share the `cells`, and each has its own writer, which claims a block of places at a time.
A count is complemented (`~count`) in a window where the itemset is not wanted.
"""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int
from cython import declare, gil
from cython.cimports.mfistream.kernels.mining.phases import Phases

from mfistream.kernels.buffers import zeros

BLOCK = declare(cython.const[Index], 256)


class HistoryWriter:
    """As it stands, for a single window: the history is the count itself."""

    def write(self, phases: Phases) -> Index:
        """Keep the history of the itemset that `phases` has judged. Return its place, or -1 if it is of no use."""
        return phases.counts[0]

    def make_room(self, places: Index) -> Int:
        if self.place + places > self.end:
            with gil:
                self.place = self.claim(max(places, BLOCK))
                self.end = self.place + max(places, BLOCK)
        return 0


class CountWriter(HistoryWriter):
    """A history is a count in every window. The cells are a row for each window, so that a report reads just one."""

    def __init__(self, cells: Int[::1], windows: Index, claim: Callable[[int], int]) -> None:
        self.cells, self.claim = cells, claim
        self.row_length = len(cells) // windows
        self.phase_of = zeros("i", windows)
        self.place = self.end = self.splits = 0

    def write(self, phases: Phases) -> Index:
        if self.splits != phases.splits:
            self.splits = phases.splits
            for phase in range(phases.size):
                for window in range(phases.first_windows[phase], phases.first_windows[phase + 1]):
                    self.phase_of[window] = phase
        self.make_room(1)
        place: Index = self.place
        for window in range(phases.windows):
            self.cells[window * self.row_length + place] = phases.counts[self.phase_of[window]]
        self.place += 1
        return place


class ChangeWriter(HistoryWriter):
    """A history is the number of changes and then, for each, the window and the count in it."""

    def __init__(self, cells: Int[::1], claim: Callable[[int], int]) -> None:
        self.cells, self.claim = cells, claim
        self.place = self.end = 0

    def write(self, phases: Phases) -> Index:
        changes: Int = 0
        for phase in range(1, phases.size):
            changes += (phases.counts[phase - 1] ^ phases.counts[phase]) < 0
        if not changes:
            return -1
        self.make_room(1 + 2 * changes)
        place: Index = self.place
        self.cells[place] = changes
        at: Index = place + 1
        self.place = at + 2 * changes
        following: Index = 1
        while at < self.place:
            self.cells[at], self.cells[at + 1] = phases.first_windows[following], phases.counts[following]
            at += 2 * ((phases.counts[following - 1] ^ phases.counts[following]) < 0)
            following += 1
        return place
