"""A window whose transactions lie scattered in the store, copied side by side once and not again for each report."""

from array import array

from mfistream.kernels.mining.ordering import Sorter
from mfistream.kernels.windows.selecting import gather
from mfistream.kernels.windows.store import concatenated
from mfistream.kernels.windows.timeline import Timeline, first_outside, rearranged
from mfistream.model.batch import LONG_AGO, Transactions
from mfistream.model.snapshot import Extent, Place, Snapshot


class Mirror:
    """It has been given `total` transactions, and holds the latest of them."""

    def __init__(self) -> None:
        self._store = concatenated([])
        self._sequence = object()
        self.total = 0

    def slide(self, new: Transactions, extent: Extent) -> Snapshot:
        """The window is these, and as many before them as its size takes, with that of any previous one."""
        size = extent.size + (extent.previous.size if extent.previous else 0)
        if not self._store.has_room_for(new):
            kept = self._store.transactions().between(self._store.size + new.size - size, self._store.size)
            occurrences = kept.occurrences + new.occurrences
            self._store = concatenated([kept], new.size + size // 2 + 1, new.occurrences + occurrences // 2 + 1)
        self._store.append(new)
        self.total += new.size
        stop = self._store.size
        return Snapshot(self._store.transactions(), stop - size, stop, extent, Place(self._sequence, self.total))


class MirrorByTime:
    """A time window's transactions, each report's new ones sorted by time, so that they leave from the front."""

    def __init__(self) -> None:
        self._mirror = Mirror()
        self._seconds = array("q")  # of those in the last window
        self._end, self._seen = LONG_AGO, 0  # where that ended, and how many transactions had come by then

    def slide(
        self, stored: Transactions, timeline: Timeline, start: int, end: int, extent: Extent, seen: int
    ) -> Snapshot | None:
        """None says that one came so late as to stand behind others that leave after it, which spoils this mirror."""
        delays, ranges = timeline.arrivals(start, end, self._end, self._seen)
        seconds, ranges = rearranged(start, delays, ranges, Sorter(delays).order())
        del self._seconds[: first_outside(memoryview(self._seconds), 0, len(self._seconds), LONG_AGO, start)]
        self._seconds.frombytes(seconds.cast("B"))
        self._end, self._seen = end, seen
        return self._mirror.slide(gather(stored, ranges), extent) if self._fits(extent) else None

    def _fits(self, extent: Extent) -> bool:
        older = 0
        if extent.previous and extent.start:
            start = int(extent.start.timestamp())
            older = first_outside(memoryview(self._seconds), 0, len(self._seconds), LONG_AGO, start)
        return len(self._seconds) - older == extent.size and older == (extent.previous.size if extent.previous else 0)
