"""A window at one moment. A snapshot never changes, so it can be mined while the window moves on."""

from array import array
from datetime import datetime
from typing import NamedTuple

from mfistream.model.batch import Names, Transactions

_NO_ROWS = Transactions(Names.of([]), memoryview(array("i")), memoryview(array("i", [0])))


class Reach(NamedTuple):
    """How long a transaction stays in a window: so many transactions, so many seconds, or with neither for ever."""

    transactions: int | None = None
    seconds: int | None = None


class Extent(NamedTuple):
    """What a report covers: `size` transactions, numbered from 1 between `first` and `last`.

    A time window adds `start`, `end` (excluded) and the running total of `late` transactions.
    With `by`, there is the `key`, within which transactions are then numbered.
    An adaptive window adds the size in force, `capacity`, and its adaptation `factor`.
    One that is compared with the `previous` window adds that one's extent.
    """

    first: int
    last: int
    size: int
    start: datetime | None = None
    end: datetime | None = None
    late: int | None = None
    key: dict[str, str] | None = None
    previous: Extent | None = None
    capacity: int | None = None
    factor: float | None = None


class Place(NamedTuple):
    """A window is an unbroken stretch of some `sequence` of transactions, and ends after so many of them."""

    sequence: object
    end: int


class Snapshot(NamedTuple):
    """The transactions from `start` to `stop` among those `stored`. They are in order of arrival, or `rearranged`.

    If the extent has a previous window, that one's transactions are among them, and come first.
    """

    stored: Transactions
    start: int
    stop: int
    extent: Extent
    rearranged: Place | None = None

    @property
    def place(self) -> Place | None:
        """Two windows of one lane and one sequence hold the same transactions wherever their stretches overlap."""
        is_unbroken = self.extent.last - self.extent.first + 1 == self.extent.size
        return self.rearranged or (Place(None, self.extent.last) if is_unbroken else None)

    @property
    def transactions(self) -> Transactions:
        return self.stored.between(self.start, self.stop)

    @property
    def size(self) -> int:
        return self.stop - self.start

    @classmethod
    def of_both(cls, stored: Transactions, stop: int, previous: Extent, extent: Extent) -> Snapshot:
        """A window that ends at `stop`, with the `previous` one just before it."""
        size = previous.size + extent.size
        is_unbroken = previous.last + 1 == extent.first and extent.last - previous.first + 1 == size
        place = Place(None, extent.last) if is_unbroken else Place(object(), 0)
        return cls(stored, stop - size, stop, extent._replace(previous=previous), place)


class Slides(NamedTuple):
    """The windows of `reports` reports in a row: `first`, and then each `step` transactions later.

    Such a window holds at most `capacity` transactions, if that is set. It `is_sliding` if it is on a schedule that may
    give others which overlap it. It `has_sequel` if such a schedule goes on, in this run or the next.
    """

    first: Snapshot
    reports: int = 1
    step: int = 0
    capacity: int | None = None
    lane: bytes = b""
    is_sliding: bool = False
    has_sequel: bool = False

    def part(self, start: int, stop: int) -> Slides:
        if (start, stop) == (0, self.reports):
            return self
        return Slides(self.at(start), stop - start, *self[2:])

    def without_rows(self) -> Slides:
        """Just the extents, which keep no store alive."""
        return Slides(Snapshot(_NO_ROWS, 0, 0, self.first.extent), *self[1:])

    def at(self, index: int) -> Snapshot:
        if not index:
            return self.first
        extent, stop = self.extent_at(index), self.first.stop + index * self.step
        return Snapshot(self.first.stored, stop - extent.size, stop, extent)

    def extent_at(self, index: int) -> Extent:
        if not index:
            return self.first.extent
        size, last = self.size_at(index), self.first.extent.last + index * self.step
        return Extent(last - size + 1, last, size, *self.first.extent[3:])

    def size_at(self, index: int) -> int:
        size = self.first.extent.size + index * self.step
        return min(size, self.capacity or size)
