"""Where a span's windows start, or where they stop, among one item's occurrences."""

import cython
from cython import Py_ssize_t as Index, int as Int
from cython import declare

from mfistream.kernels.buffers import zeros

LANES = declare(cython.const[Index], 16)
BEYOND = declare(cython.const[Int], 0x7FFFFFFF)
STRETCHES_A_WINDOW = declare(cython.const[Index], 2)


class Edges:
    """Window `w` has its edge at `rows[w]` of a ranking.

    Once an item is traced, `bits[m]` of its occurrences lie before the edge from window `windows[m]` on. Only the
    windows at which that moves are listed, and then one past the last.
    """

    def __init__(self, rows: Int[::1], occurrences: Int[::1]) -> None:
        self.size, self.occurrences = len(rows), occurrences
        self.rows = zeros("i", self.size + 1)
        for window in range(self.size):
            self.rows[window] = rows[window]
        self.rows[self.size] = BEYOND
        self.windows, self.bits = zeros("i", self.size + 1), zeros("i", self.size + 1)
        self.shortcuts = zeros("i", STRETCHES_A_WINDOW * self.size)  # for each stretch of rows, a window to look from
        self.shift = ((rows[self.size - 1] - rows[0]) // len(self.shortcuts)).bit_length()
        first: Index = 0
        for stretch in range(len(self.shortcuts)):
            while first < self.size and self.rows[first] <= rows[0] + (stretch << self.shift):
                first += 1
            self.shortcuts[stretch] = first

    def trace(self, start: Index, end: Index) -> cython.void:
        """The item's occurrences are those from `start` to `end`."""
        moves: Index = 0
        window: Index = 0
        at: Index = start
        while window < self.size:
            at = self.first_from(at, end, self.rows[window])
            self.windows[moves], self.bits[moves] = window, at - start
            moves += 1
            window = self.first_beyond(self.occurrences[at]) if at < end else self.size
            at += 1  # that window's edge has passed this one
        self.windows[moves] = self.size

    def first_from(self, at: Index, end: Index, row: Int) -> Index:
        """The first of the occurrences from `at` to `end` that does not lie before `row`.

        It is seldom far, so counting a lane at a time beats bisection. `occurrences` must have a lane to spare.
        """
        while at < end and self.occurrences[at] < row:
            before: Int = 0
            left: Int = end - at
            lane: Int
            for lane in range(LANES):
                before += (self.occurrences[at + lane] < row) & (lane < left)
            at += before
        return at

    def first_beyond(self, row: Index) -> Index:
        """The first window whose edge lies after `row`, which must not lie before the first edge."""
        window: Index = self.shortcuts[min((row - self.rows[0]) >> self.shift, len(self.shortcuts) - 1)]
        window += self.rows[window] <= row  # most need one step or none, which no branch could foresee
        while self.rows[window] <= row:
            window += 1
        return window
