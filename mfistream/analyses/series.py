"""One lane's windows that have come due, each overlapping the last, gathered so as to be searched together."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from functools import cached_property

from mfistream.kernels.buffers import is_memory_short
from mfistream.kernels.windows.offsets import progression, shifted
from mfistream.kernels.windows.store import concatenated
from mfistream.mining.query import Query
from mfistream.model.batch import Transactions
from mfistream.model.snapshot import Extent, Slides, Snapshot
from mfistream.model.span import Span

# A longer series shares the reading of more windows, but more itemsets are frequent in it that are in none of them.
_LONGEST = 3  # times its first window


class Series:
    """Its windows are numbered from 0. A `lead` is the window that was due before them, and has the number -1."""

    def __init__(self, query: Query, first: Snapshot, lead: Snapshot | None = None) -> None:
        self._query, self._opening = query, lead or first
        self._origin = self._opening.extent.last - self._opening.extent.size  # transactions before the series
        self._pieces = [self._opening]
        self._starts, self._stops, self._thresholds = array("i"), array("i"), array("i")
        self._last = self._opening.extent
        self.has_lead = lead is not None
        self.occurrences = self._opening.transactions.occurrences
        if lead:
            self._add(Slides(lead))

    @property
    def size(self) -> int:
        return len(self._starts) - self.has_lead

    def room_for(self, slides: Slides) -> int:
        """How many of these windows may follow."""
        if not may_join(self._pieces[-1]._replace(extent=self._last), slides.first):
            return 0
        spare = self._origin + _LONGEST * self._opening.extent.size - slides.first.extent.last
        if spare < 0:
            return 0
        overlaps = slides.reports > 1 and _follows(slides.first.extent, slides.extent_at(1))
        return min(slides.reports, 1 + spare // slides.step) if overlaps else 1

    def extend(self, slides: Slides) -> None:
        last = slides.at(slides.reports - 1)
        if new := last.extent.last - self._last.last:
            piece, before = last._replace(start=last.stop - new), self._pieces[-1]
            self.occurrences += piece.transactions.occurrences
            if before.stored.ids is piece.stored.ids:
                self._pieces[-1] = piece._replace(start=before.start)
            else:
                self._pieces.append(piece)
        self._last = last.extent
        self._add(slides)

    @cached_property
    def transactions(self) -> Transactions:
        """Ask only when the series is complete."""
        pieces, self._pieces = [piece.transactions for piece in self._pieces], []
        return pieces[0] if len(pieces) == 1 else concatenated(pieces)

    def snapshot(self, window: int, extent: Extent) -> Snapshot:
        at = window + self.has_lead
        return Snapshot(self.transactions, self._starts[at], self._stops[at], extent)

    def span(self, first: int, stop: int) -> Span:
        chosen = slice(first + self.has_lead, stop + self.has_lead)
        starts, stops, thresholds = (memoryview(row)[chosen] for row in (self._starts, self._stops, self._thresholds))
        transactions = self.transactions.between(starts[0], stops[-1])
        return Span(transactions, shifted(starts, -starts[0]), shifted(stops, -starts[0]), thresholds)

    def _add(self, slides: Slides) -> None:
        extent, reports = slides.first.extent, slides.reports
        stop = extent.last - self._origin
        start = stop - extent.size
        growing = (slides.capacity or 1 << 40) - extent.size  # transactions before the first one leaves
        self._stops.frombytes(progression(stop, slides.step, reports, stop).cast("B"))
        self._starts.frombytes(progression(start - growing, slides.step, reports, start).cast("B"))

        def threshold_at(index: int) -> int:
            return min(self._query.threshold(slides.size_at(index)), 2**31 - 1)

        done = 0
        while done < reports:
            threshold = threshold_at(done)
            is_last = done + 1 == reports or threshold == threshold_at(reports - 1)
            same = reports if is_last else bisect_right(range(reports), threshold, done, key=threshold_at)
            self._thresholds.extend(array("i", [threshold]) * (same - done))
            done = same


def may_join(before: Snapshot, after: Snapshot) -> bool:
    """Windows from two stores are copied side by side, which takes memory."""
    return _follows(before.extent, after.extent) and (before.stored.ids is after.stored.ids or not is_memory_short())


def _follows(before: Extent, after: Extent) -> bool:
    """Whether both are unbroken stretches of the stream, and the second keeps at least half of the first."""
    are_unbroken = before.last - before.first + 1 == before.size and after.last - after.first + 1 == after.size
    return are_unbroken and before.last <= after.last and 0 <= 2 * (after.first - before.first) <= before.size
