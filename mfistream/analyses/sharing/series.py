"""One lane's windows that have come due, each overlapping the last, gathered so as to be searched together."""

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
_LARGEST_TO_COPY = 1_000_000  # item occurrences in a window, if its series is to go on in another store
_HIGHEST_COUNT = 2**31 - 1


class Series:
    """Its windows are numbered from 0. A `lead` is the window that was due before them, and has the number -1.

    Its `weight` is about how many item occurrences it keeps in memory.
    """

    def __init__(self, query: Query, first: Snapshot, lead: Snapshot | None = None) -> None:
        self._query, self.has_lead = query, lead is not None
        self.last = lead or first
        self._pieces = [self.last]  # the transactions so far, as a stretch of each store that they have come in
        self._length = self.last.size
        self._longest = _LONGEST * self._length
        self.weight = self.last.transactions.occurrences
        self._starts, self._stops, self._thresholds = array("i"), array("i"), array("i")
        self.previous_sizes = array("i")  # where each window comes with the previous one
        if lead:
            self.extend(Slides(lead))

    @property
    def size(self) -> int:
        return len(self._starts) - self.has_lead

    def room_for(self, slides: Slides) -> int:
        """How many of these windows may follow."""
        new = added_by(self.last, slides.first)
        if new is None or (spare := self._longest - self._length - new) < 0:
            return 0
        is_run = slides.reports > 1 and added_by(slides.first, slides.at(1)) is not None
        return min(slides.reports, 1 + spare // slides.step) if is_run else 1

    def extend(self, slides: Slides) -> None:
        first, last, before = slides.first, slides.at(slides.reports - 1), self._pieces[-1]
        new = 0 if first is self.last else added_by(self.last, first) or 0
        if before.stored.ids is last.stored.ids:
            self._pieces[-1] = Snapshot(last.stored, before.start, last.stop, last.extent)
            self.weight += last.stored.offsets[last.stop] - last.stored.offsets[before.stop]
        else:
            self._pieces.append(Snapshot(last.stored, first.stop - new, last.stop, last.extent))
            self.weight += last.stored.between(first.start, last.stop).occurrences
        self._add_edges(slides, self._length + new)
        self._add_thresholds(slides)
        if previous := first.extent.previous:
            self.previous_sizes.append(previous.size)
        self.last, self._length = last, self._stops[-1]

    @cached_property
    def transactions(self) -> Transactions:
        """Ask only when the series is complete."""
        pieces = [piece.transactions for piece in self._pieces]
        whole = pieces[0] if len(pieces) == 1 else concatenated(pieces).transactions()
        del self._pieces, self.last  # they keep the stores alive
        return whole

    def snapshot(self, window: int, extent: Extent) -> Snapshot:
        at = window + self.has_lead
        return Snapshot(self.transactions, self._starts[at], self._stops[at], extent)

    def occurrences_in(self, window: int) -> int:
        at = window + self.has_lead
        return self.transactions.between(self._starts[at], self._stops[at]).occurrences

    def span(self, first: int, stop: int) -> Span:
        chosen = slice(first + self.has_lead, stop + self.has_lead)
        starts, stops, thresholds = (memoryview(row)[chosen] for row in (self._starts, self._stops, self._thresholds))
        transactions = self.transactions.between(starts[0], stops[-1])
        return Span(transactions, shifted(starts, -starts[0]), shifted(stops, -starts[0]), thresholds)

    def _add_edges(self, slides: Slides, stop: int) -> None:
        start = stop - slides.first.size
        self._starts.append(start)
        self._stops.append(stop)
        if further := slides.reports - 1:
            start_if_full = stop - (slides.capacity or _HIGHEST_COUNT)
            self._starts.frombytes(progression(start_if_full + slides.step, slides.step, further, start).cast("B"))
            self._stops.frombytes(progression(stop + slides.step, slides.step, further, stop).cast("B"))

    def _add_thresholds(self, slides: Slides) -> None:
        def threshold_at(index: int) -> int:
            return min(self._query.threshold(slides.size_at(index)), _HIGHEST_COUNT)

        done = 0
        while done < slides.reports:
            threshold = threshold_at(done)
            same = bisect_right(range(slides.reports), threshold, done + 1, key=threshold_at)
            self._thresholds.extend(array("i", [threshold]) * (same - done))
            done = same


def added_by(before: Snapshot, after: Snapshot) -> int | None:
    """How many transactions follow the first window in the second, if that keeps at least half of it."""
    one, other = before.place, after.place
    if not (one and other and one.sequence is other.sequence):
        return None
    is_moved = before.stored.ids is not after.stored.ids
    if is_moved and (is_memory_short() or before.transactions.occurrences > _LARGEST_TO_COPY):
        return None
    entered = other.end - one.end
    left = before.size + entered - after.size
    return entered if entered >= 0 and 0 <= 2 * left <= before.size else None
