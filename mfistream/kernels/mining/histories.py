"""Where a search keeps what an itemset is in each window. The itemset's record then holds its history's place.

The threads of one search share the `cells`, and each has its own writer, which claims a block at a time.
A count is complemented (`~count`) in a window where the itemset is not wanted.
"""

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int, schar as Small
from cython import cfunc, declare, exceptval, gil, inline, nogil
from cython.cimports.mfistream.kernels.mining.phases import Phases

from mfistream.kernels.buffers import zeros

# In bytes this is an odd number of cache lines, so that one itemset's counts do not compete for a place in the cache.
BLOCK = declare(cython.const[Index], 9 * 64)
PLACES_A_BLOCK = BLOCK


class HistoryWriter:
    """As it stands, for a single window: the history is the count itself. Of a span it keeps the first."""

    def write(self, phases: Phases) -> Index:
        """Keep the history of the itemset that `phases` has judged. Return its place, or -1 if it is of no use."""
        return max(phases.counts[phases.start], ~phases.counts[phases.start])


class CountWriter(HistoryWriter):
    """A history is a count in every window. A block has a row of places for each window, so a report reads runs.

    Most itemsets' counts fit in a byte, and those go into blocks of their own. `claim` is given the cells for one row,
    and returns the block's first place and its first cell.
    """

    def __init__(self, cells: memoryview, windows: Index, claim: Callable[[int], tuple[int, int]]) -> None:
        self.cells, self.small_cells, self.claim = cells, cells.cast("B").cast("b"), claim
        self.phase_of = zeros("i", windows)
        self.places, self.positions = zeros("q", 2), zeros("q", 2)  # the next ones, for small counts and for large
        self.lists = 0

    def write(self, phases: Phases) -> Index:
        if self.lists != phases.lists:  # most itemsets have the phases of the one before
            self.lists = phases.lists
            for phase in range(phases.start, phases.stop):
                for window in range(phases.first_windows[phase], phases.first_windows[phase + 1]):
                    self.phase_of[window] = phase
        bits: Int = 0  # of all the counts, with the complements undone
        for phase in range(phases.start, phases.stop):
            bits |= phases.counts[phase] ^ phases.counts[phase] >> 31
        is_large: Index = bits > 127
        first_cell: Index
        if not self.places[is_large] % BLOCK:
            with gil:
                self.places[is_large], first_cell = self.claim(BLOCK if is_large else BLOCK // 4)
                self.positions[is_large] = first_cell if is_large else 4 * first_cell
        if is_large:
            for window in range(phases.windows):
                self.cells[self.positions[1] + window * BLOCK] = phases.counts[self.phase_of[window]]
        else:
            scatter(self.small_cells, self.positions[0], phases.counts, self.phase_of)
        self.positions[is_large] += 1
        self.places[is_large] += 1
        return self.places[is_large] - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def scatter(cells: Small[::1], first: Index, counts: Int[::1], phase_of: Int[::1]) -> cython.void:
    """Apart from the class, whose fields would be read again after each store of a byte."""
    for window in range(len(phase_of)):
        cells[first + window * BLOCK] = counts[phase_of[window]]


def counts_in(cells: memoryview, blocks: Int[::1], windows: Index, window: Index) -> memoryview:
    """One window's counts by place. `blocks` has where each that a `CountWriter` claimed starts, and the last ends."""
    large: Int[::1] = cells
    small: Small[::1] = cells.cast("B").cast("b")
    result = zeros("i", BLOCK * (len(blocks) - 1))
    counts: Int[::1] = result
    with nogil:
        for block in range(len(blocks) - 1):
            first: Index = blocks[block]
            if blocks[block + 1] - first == BLOCK * windows:
                for place in range(BLOCK):
                    counts[block * BLOCK + place] = large[first + window * BLOCK + place]
            else:
                for place in range(BLOCK):
                    counts[block * BLOCK + place] = small[4 * first + window * BLOCK + place]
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
