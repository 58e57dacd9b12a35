"""What one itemset is in each of a span's windows.

A root's transactions are in stream order, so a window is a range of bits in every bit-sequence beneath it. A phase
is a run of windows in which an itemset has the same transactions and the same threshold, so that neither it nor any
extension can tell them apart. A single window is a single phase, and then there is nothing to count.
"""

import cython
from cython import Py_ssize_t as Index, bint, int as Int
from cython import declare
from cython.cimports.mfistream.kernels.mining.bitwise import BitRanges, BitTable
from cython.cimports.mfistream.kernels.mining.edges import Edges

from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.ranking import Ranking
from mfistream.model.span import Span

BEYOND = declare(cython.const[Int], 0x7FFFFFFF)
FEW = declare(cython.const[Index], 64)  # so many phases cost less to count than to merge


class Phases:
    """The open itemset's phases run from `start` to `stop`, and phase `p` begins with window `first_windows[p]`.

    They lie on a stack: an itemset has its parent's, or fewer of its own above those. Once it is judged, its `counts`
    are complemented (`~count`) wherever it is not wanted.
    """

    def __init__(self, ranking: Ranking, span: Span, table: BitTable, target: str, only_changes: bint) -> None:
        self.starts, self.table = ranking.starts, table
        self.leaving = Edges(ranking.window_starts, ranking.occurrences)
        self.entering = Edges(ranking.window_stops, ranking.occurrences)
        self.closed, self.maximal = target != "all", target == "maximal"
        self.windows, self.window_thresholds = span.size, span.thresholds
        self.next_threshold = zeros("i", self.windows)  # the next window whose threshold is another
        following: Index = self.windows
        for window in range(self.windows - 1, -1, -1):
            self.next_threshold[window] = following
            if window and self.window_thresholds[window - 1] != self.window_thresholds[window]:
                following = window
        self.skips_the_unmoved = only_changes and self.next_threshold[0] == self.windows
        self.surely_frequent = self.pigeonhole(span.starts, span.stops)
        # Each list on the stack has at most half of the one below, and one more place. The first place of all is for
        # the bits that are in every window.
        room: Index = 3 * self.windows + 64
        self.ranges = BitRanges(room)
        self.first_windows, self.thresholds = zeros("i", room), zeros("i", room)
        self.counts, self.rivals = zeros("i", room), zeros("i", room)  # a rival's is the highest of an extension
        self.start = self.stop = self.lists = 0

    def pigeonhole(self, starts: Int[::1], stops: Int[::1]) -> Index:
        """A count over the span that is too much for a few windows which cover it, unless one reaches its threshold."""
        count: Index = self.window_thresholds[0]
        covered: Index = stops[0]
        for window in range(1, self.windows):
            if stops[window] > covered and (window + 1 == self.windows or starts[window + 1] > covered):
                count += self.window_thresholds[window] - 1
                covered = stops[window]
        return count

    def open_root(self, root: Index) -> bint:
        """Return whether there can be anything to report beneath it."""
        count: Index = self.starts[root + 1] - self.starts[root]
        self.leaving.trace(self.starts[root], self.starts[root + 1])
        self.entering.trace(self.starts[root], self.starts[root + 1])
        low: Index = 0
        high: Index = 0
        window: Int = 0
        phase: Index = 1
        next_threshold: Int = self.next_threshold[0]
        while window < self.windows:
            self.ranges.lows[phase], self.ranges.highs[phase] = self.leaving.bits[low], self.entering.bits[high]
            self.ranges.counts[phase] = self.entering.bits[high] - self.leaving.bits[low]
            self.first_windows[phase], self.thresholds[phase] = window, self.window_thresholds[window]
            phase += 1
            if window == next_threshold:
                next_threshold = self.next_threshold[window]
            leaves, enters = self.leaving.windows[low + 1], self.entering.windows[high + 1]
            window = min(next_threshold, leaves, enters)
            low += leaves == window
            high += enters == window
        self.end_list(1, phase)
        self.table.work += 8 * phase
        self.ranges.fit(count // 64 + 1)
        self.ranges.lows[0], self.ranges.highs[0] = self.ranges.lows[phase - 1], self.ranges.highs[1]
        self.is_mostly_unmoved = self.skips_the_unmoved and 4 * (self.ranges.highs[0] - self.ranges.lows[0]) > 3 * count
        return self.take_counts() and not (self.skips_the_unmoved and phase == 2)

    def open_all(self, starts: Int[::1], stops: Int[::1]) -> None:
        """Open the itemset that every transaction holds, with a phase for each window."""
        for window in range(self.windows):
            self.first_windows[window], self.thresholds[window] = window, self.window_thresholds[window]
            self.ranges.counts[window] = stops[window] - starts[window]
        self.end_list(0, self.windows)
        self.take_counts()

    def is_unmoved(self, cover: Index, count: Index) -> bint:
        """Whether, with only changes wanted, none of the `count` transactions of `cover` enters or leaves."""
        self.ranges.count(self.table, cover, cover, 0, 1)
        return self.ranges.counts[0] == count

    def open(self, cover: Index, count: Index, start: Index, stop: Index) -> bint:
        """Count an itemset in its parent's phases, from `start` to `stop`. Return whether it is frequent in any."""
        self.lists += start != self.start
        self.start, self.stop = start, stop
        if stop - start == 1:
            self.counts[start], self.rivals[start] = count, 0
            return count >= self.thresholds[start]
        self.ranges.count(self.table, cover, cover, start, stop)
        if stop - start > FEW:
            self.merge()
        return self.take_counts()

    def merge(self) -> cython.void:
        """List above the present phases those that the open itemset can tell apart, and keep that list if it is short.

        A run of phases in which it is not frequent is one, with the count that it has at first.
        """
        stop: Index = self.stop
        top: Index = stop + 1
        last_mark: Index = -1
        for phase in range(self.start, stop):
            # Neither edge goes back, so the sum of the two moves whenever one does.
            mark: Index = cython.cast(Index, self.thresholds[phase]) << 32 | self.ranges.edge_sums[phase]
            # All the phases in which it is not frequent get the mark 0.
            mark &= -(self.ranges.counts[phase] >= self.thresholds[phase])
            self.counts[top] = phase
            top += mark != last_mark
            last_mark = mark
        if 2 * (top - stop - 1) <= stop - self.start:
            for place in range(stop + 1, top):
                kept: Index = self.counts[place]
                self.ranges.lows[place], self.ranges.highs[place] = self.ranges.lows[kept], self.ranges.highs[kept]
                self.ranges.counts[place] = self.ranges.counts[kept]
                self.first_windows[place], self.thresholds[place] = self.first_windows[kept], self.thresholds[kept]
            self.end_list(stop + 1, top)

    def end_list(self, start: Index, stop: Index) -> cython.void:
        self.start, self.stop, self.first_windows[stop] = start, stop, self.windows
        self.lists += 1

    def take_counts(self) -> bint:
        """Note the `fewest` transactions that the open itemset has where it is frequent; return if it is anywhere."""
        fewest: Int = BEYOND
        for phase in range(self.start, self.stop):
            count = self.ranges.counts[phase]
            # A count below its threshold becomes BEYOND, with no branch to keep the loop from being vectorised.
            fewest = min(fewest, count | (count - self.thresholds[phase]) >> 31 & BEYOND)
            self.counts[phase], self.rivals[phase] = count, 0
        self.fewest, self.is_outdone = fewest, False
        return fewest < BEYOND

    def weigh(self, cover: Index, perfect: Index, start: Index, stop: Index, top: Index) -> Index:
        """Note the entries from `start` to `stop` as rivals of the open itemset, but for those of the `perfect` count.

        They move down to `top`, less those that were found to be frequent in no window. Return where they end.
        """
        for entry in range(start, stop):
            row: Index = self.table.rows[entry]
            count: Index = self.table.counts[entry]
            self.table.rows[top], self.table.counts[top] = row, count
            top += count == perfect or self.weigh_one(row if cover < 0 else cover, row, count)
        return top

    def weigh_one(self, cover: Index, row: Index, count: Index) -> bint:
        start: Index = self.start
        stop: Index = self.stop
        if stop - start == 1:
            self.rivals[start] = max(self.rivals[start], count)
            return True
        may_outdo: bint = self.closed and not self.is_outdone and (self.maximal or count >= self.fewest)
        if not may_outdo and (count >= self.surely_frequent or stop - start > FEW):
            return True
        self.ranges.count(self.table, cover, row, start, stop)
        shortfall: Int = -1  # stays negative unless a phase has enough
        stands: Int = 0  # turns negative if in some phase the open itemset is frequent, and has no frequent rival yet
        for phase in range(start, stop):
            shortfall &= self.ranges.counts[phase] - self.thresholds[phase]
            self.rivals[phase] = max(self.rivals[phase], self.ranges.counts[phase])
            stands |= (self.rivals[phase] - self.thresholds[phase]) & ~(self.counts[phase] - self.thresholds[phase])
        self.is_outdone = self.maximal and stands >= 0
        return shortfall >= 0

    def keeps_up(self, cover: Index, row: Index) -> bint:
        """Whether what both rows share, being enough in the span, is so wherever the open itemset is frequent."""
        if self.stop - self.start == 1:
            return True
        self.ranges.count(self.table, cover, row, self.start, self.stop)
        lags: bint = False
        for phase in range(self.start, self.stop):
            own, least = self.counts[phase], self.thresholds[phase]
            lags |= (max(own, ~own) >= least) & (self.ranges.counts[phase] < least)
        return not lags

    def judge(self) -> bint:
        """Return whether the open itemset, with all its rivals weighed, is wanted in any phase."""
        closed, maximal = self.closed, self.maximal
        signs: Int = -1  # stays negative unless some count is left uncomplemented
        for phase in range(self.start, self.stop):
            count, least = self.counts[phase], self.thresholds[phase]
            beaten_at: Int = least if maximal else count if closed else BEYOND
            self.counts[phase] = count if (count >= least) & (self.rivals[phase] < beaten_at) else ~count
            signs &= self.counts[phase]
        return signs >= 0
