"""What one itemset is in each of a span's windows.

A root's transactions are in stream order, so a window is a range of bits in every bit-sequence beneath it. A phase
is a run of windows that have the same range and the same threshold: nothing beneath the root can tell them apart.
A single window is a single phase, and then there is nothing to count.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, bint, int as Int
from cython import declare
from cython.cimports.mfistream.kernels.mining.bitwise import BitRanges, BitTable

from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.ranking import Ranking
from mfistream.model.span import Span

LANES = declare(cython.const[Index], 16)
BEYOND = declare(cython.const[Int], 0x7FFFFFFF)


class Edges:
    """Where each window starts, or where each stops, among a ranking's rows."""

    def __init__(self, rows: Int[::1]) -> None:
        windows: Index = len(rows)
        self.rows = zeros("i", windows + 1)
        for window in range(windows):
            self.rows[window] = rows[window]
        self.rows[windows] = BEYOND
        self.shift = ((rows[windows - 1] - rows[0]) // windows).bit_length()
        self.shortcuts = zeros("i", windows + 1)  # for each stretch of rows, a window to start looking from
        first: Index = 0
        for stretch in range(windows + 1):
            while first < windows and self.rows[first] <= rows[0] + (stretch << self.shift):
                first += 1
            self.shortcuts[stretch] = first

    def first_beyond(self, row: Index) -> Index:
        """The first window whose edge lies after `row`, which must not lie before the first edge."""
        window: Index = self.shortcuts[min((row - self.rows[0]) >> self.shift, len(self.shortcuts) - 1)]
        while self.rows[window] <= row:
            window += 1
        return window


class Phases:
    """Phase `p` of the present root begins with window `first_windows[p]`.

    `counts` are those of the itemset that was opened last, which is frequent in no phase but from `first` to `beyond`.
    Once it is judged, a count is complemented (`~count`) wherever the itemset is not wanted.
    """

    def __init__(self, ranking: Ranking, span: Span, table: BitTable, target: str, only_changes: bint) -> None:
        self.occurrences, self.starts = ranking.occurrences, ranking.starts
        self.entering, self.leaving = Edges(ranking.window_stops), Edges(ranking.window_starts)
        self.table = table
        self.closed, self.maximal = target != "all", target == "maximal"
        self.windows = len(span.thresholds)
        self.window_thresholds = span.thresholds
        self.next_threshold = zeros("i", self.windows)  # the next window whose threshold is another
        following: Index = self.windows
        for window in range(self.windows - 1, -1, -1):
            self.next_threshold[window] = following
            if window and self.window_thresholds[window - 1] != self.window_thresholds[window]:
                following = window
        self.skips_the_still = only_changes and self.next_threshold[0] == self.windows
        self.surely_frequent = self.pigeonhole(span.starts, span.stops)
        self.ranges = BitRanges(self.windows + 1)
        self.first_windows = zeros("i", self.windows + 1)
        self.thresholds = zeros("i", self.windows)
        self.counts = zeros("i", self.windows)
        self.rivals = zeros("i", self.windows)  # the highest count of an extension
        self.splits = 0

    def pigeonhole(self, starts: Int[::1], stops: Int[::1]) -> Index:
        """A count over the span that is too much for a few windows which cover it, unless one reaches its threshold."""
        count: Index = self.window_thresholds[0]
        covered: Index = stops[0]
        for window in range(1, self.windows):
            if stops[window] > covered and (window + 1 == self.windows or starts[window + 1] > covered):
                count += self.window_thresholds[window] - 1
                covered = stops[window]
        return count

    def split(self, root: Index) -> bint:
        """Find the root's phases. Return whether there can be anything to report beneath it."""
        start: Index = self.starts[root]
        end: Index = self.starts[root + 1]
        low: Index = start
        high: Index = start if self.windows > 1 else end
        window: Index = 0
        size: Index = 0
        is_frequent: bint = False
        while window < self.windows:
            low = self.first_from(low, end, self.leaving.rows[window])
            high = self.first_from(high, end, self.entering.rows[window])
            self.ranges.lows[size], self.ranges.highs[size] = low - start, high - start
            self.first_windows[size], self.thresholds[size] = window, self.window_thresholds[window]
            is_frequent |= high - low >= self.thresholds[size]
            size += 1
            window = self.next_threshold[window]
            if low < end:
                window = min(window, self.leaving.first_beyond(self.occurrences[low]))
            if high < end:
                window = min(window, self.entering.first_beyond(self.occurrences[high]))
        self.size, self.first_windows[size] = size, self.windows
        self.splits += 1
        self.table.work += 8 * size
        # One more range, the bits that are in every window. If few are not, most itemsets have none of those.
        self.ranges.lows[size], self.ranges.highs[size] = low - start, self.ranges.highs[0]
        self.is_mostly_still = self.skips_the_still and 4 * (start + self.ranges.highs[0] - low) > 3 * (end - start)
        self.ranges.fit((end - start) // 64 + 1)
        return is_frequent and not (self.skips_the_still and size == 1)

    def cover_all(self, starts: Int[::1], stops: Int[::1]) -> None:
        """Open the itemset that every transaction holds, with a phase for each window."""
        self.size, self.first, self.beyond = self.windows, 0, self.windows
        self.splits += 1
        for window in range(self.windows):
            self.first_windows[window], self.thresholds[window] = window, self.window_thresholds[window]
            self.counts[window] = stops[window] - starts[window]
        self.first_windows[self.windows] = self.windows

    def first_from(self, at: Index, end: Index, row: Int) -> Index:
        """The first of the occurrences from `at` to `end` that does not lie before `row`."""
        while True:
            before: Int = 0
            for lane in range(LANES):
                before += (self.occurrences[at + lane] < row) & (lane < end - at)
            at += before
            if before < LANES:
                return at

    def is_still(self, cover: Index, count: Index) -> bint:
        """Whether, with only changes wanted, none of the `count` transactions of `cover` enters or leaves."""
        if not self.is_mostly_still:
            return False
        self.ranges.count(self.table, cover, cover, self.size, self.size + 1)
        return self.ranges.counts[self.size] == count

    def open(self, cover: Index, count: Index) -> bint:
        """Count an itemset in each phase, and return whether it is frequent in any. Row -1 is the root itself."""
        size: Index = self.size
        if cover < 0 or size == 1:
            for phase in range(size):
                self.counts[phase] = count if size == 1 else self.ranges.highs[phase] - self.ranges.lows[phase]
        else:
            self.ranges.count(self.table, cover, cover, 0, size)
            for phase in range(size):
                self.counts[phase] = self.ranges.counts[phase]
        first: Int = size
        last: Int = -1
        phase: Int
        for phase in range(size):
            is_frequent: bint = self.counts[phase] >= self.thresholds[phase]
            first = min(first, phase if is_frequent else size)
            last = max(last, phase if is_frequent else -1)
            self.rivals[phase] = 0
        self.first, self.beyond = first, last + 1
        return last >= 0

    def weigh(self, cover: Index, perfect: Index, start: Index, stop: Index, top: Index) -> Index:
        """Note the entries from `start` to `stop` as rivals of the open itemset, but for those of the `perfect` count.

        Those that are frequent in some window move down to `top`. Return where they end.
        """
        for entry in range(start, stop):
            row: Index = self.table.rows[entry]
            count: Index = self.table.counts[entry]
            self.table.rows[top], self.table.counts[top] = row, count
            top += count == perfect or self.is_frequent_with(row if cover < 0 else cover, row, count)
        return top

    def is_frequent_with(self, cover: Index, row: Index, count: Index) -> bint:
        if self.size == 1 or (count >= self.surely_frequent and not self.closed):
            self.rivals[0] = max(self.rivals[0], count)
            return True
        first: Index = self.first
        beyond: Index = self.beyond
        self.ranges.count(self.table, cover, row, first, beyond)
        shortfall: Int = -1  # stays negative unless a phase has enough
        for phase in range(first, beyond):
            shortfall &= self.ranges.counts[phase] - self.thresholds[phase]
            self.rivals[phase] = max(self.rivals[phase], self.ranges.counts[phase])
        return shortfall >= 0

    def keeps_up(self, cover: Index, row: Index, count: Index) -> bint:
        """Whether the `count` transactions of both rows are enough wherever the open itemset is frequent."""
        if self.size == 1:
            return count >= self.thresholds[0]
        first: Index = self.first
        beyond: Index = self.beyond
        self.ranges.count(self.table, cover, row, first, beyond)
        lags: bint = False
        for phase in range(first, beyond):
            own, least = self.counts[phase], self.thresholds[phase]
            lags |= (max(own, ~own) >= least) & (self.ranges.counts[phase] < least)
        return not lags

    def judge(self) -> bint:
        """Return whether the open itemset, with all its rivals weighed, is wanted in any phase."""
        signs: Int = -1
        for phase in range(self.size):
            count, least = self.counts[phase], self.thresholds[phase]
            beaten_at: Int = least if self.maximal else count if self.closed else BEYOND
            self.counts[phase] = count if (count >= least) & (self.rivals[phase] < beaten_at) else ~count
            signs &= self.counts[phase]
        return signs >= 0
