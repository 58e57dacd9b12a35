"""MFI-TimeSW's window: the latest time units, however many transactions each holds."""

import time as system_time
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from mfistream.checkpoint.sections import Section, integers
from mfistream.kernels.inputs.collect import PENDING_ITEMS
from mfistream.kernels.windows.selecting import gather, measure
from mfistream.kernels.windows.timeline import Timeline, first_outside
from mfistream.model.batch import Batch
from mfistream.model.duration import Duration, as_datetime
from mfistream.model.items import Item
from mfistream.model.rows import as_rows
from mfistream.model.snapshot import Extent, Reach, Slides, Snapshot
from mfistream.model.watermark import EARLIEST, NEVER, Time, Watermark
from mfistream.windows.mirror import MirrorByTime
from mfistream.windows.window import Segment, Window, WindowState

_CLOCK_CHANGE = 2 * 3600


class TimeWindow(Window):
    """The transactions of the latest `length` of time (Li and Lee's MFI-TimeSW), a whole number of `unit`s.

    The window ends with the newest unit. A transaction counts in its own unit, in whatever order it comes.
    Days and weeks follow the calendar of `timezone`.

    >>> window = TimeWindow("2s")
    >>> window.extend([(1, "ab"), (2, "bc"), (2, "b"), (3, "abc")])
    >>> window.items()
    {'a': 1, 'b': 3, 'c': 2}
    >>> [size for start, size in window.units()]
    [2, 1]
    """

    kind = "time"

    def __init__(
        self,
        length: str | timedelta,
        *,
        unit: str | timedelta = "1s",
        timezone: str = "UTC",
        clock: Callable[[], float] = system_time.time,
    ) -> None:
        super().__init__()
        self.watermark: Watermark = Watermark(timezone, clock)
        self.zone = self.watermark.zone
        self.unit = Duration.parse(unit, self.zone)
        self.length = Duration.parse(length, self.zone).in_units_of(self.unit, "`window`")
        self.oldest_end = EARLIEST  # of the windows that a saved state still has all the transactions of
        self._timeline = Timeline()
        self._began = NEVER  # the earliest second seen, if the previous window is kept
        self._by_time: MirrorByTime | None = None
        self._pending_times = array("q")
        self._staged = Batch(self._pending.closed())
        self._admitted = 0  # of that batch

    def __repr__(self) -> str:
        return f"<TimeWindow of {self.length}: {len(self):,} transactions>"

    def add(self, items: Iterable[Item], time: Time | None = None) -> None:
        """Add one transaction at `time`, a datetime or epoch seconds; by default, now."""
        moment = self.watermark.moment_of(time)
        # The time goes first: until its items follow it is spare, and the next time takes its place.
        del self._pending_times[len(self._pending) :]
        self._pending_times.append(moment)
        if self._pending.add(items) > PENDING_ITEMS:
            self._flush()

    def extend(self, transactions: Iterable[tuple[Time, Iterable[Item]]]) -> None:
        """Add `(time, items)` pairs."""
        for pair in as_rows(transactions):
            if isinstance(pair, Batch):
                raise TypeError("a batch goes to `feed`: for batch in read(...): window.feed(batch)")
            time, items = pair
            self.add(items, time)

    def advance(self, time: Time | None = None) -> None:
        """Let time pass up to `time`, by default now, although no transaction came."""
        self._flush()
        self.watermark.reach(self.watermark.moment_of(time))

    @property
    def reach(self) -> Reach:
        return Reach(seconds=self.length.seconds)

    def checkpoint(self) -> WindowState:
        settings = {"length": str(self.length), "unit": str(self.unit), "timezone": self.watermark.timezone}
        state = super().checkpoint() | {
            "settings": settings,
            "watermark": self.watermark.checkpoint(),
            "late": self.late,
        }
        return state | {"previous": self._began} if self.keeps_previous else state

    def stage(self, batch: Batch) -> None:
        super().stage(batch)
        if self.keeps_previous and not batch.is_empty:
            self._began = min(self._began, batch.first_time)

    def first_from(self, moment: int) -> int:
        """The earliest time from `moment` on that has a transaction, or `NEVER`."""
        return self._timeline.first_from(moment)

    def units(self) -> list[tuple[datetime, int]]:
        """The paper's TU-list: the start and the size of each unit of the window that holds transactions."""
        self._flush()
        if self.now is None:
            return []
        runs = self._timeline.runs(self.length.before(self.unit.next_multiple(self.now)))
        sizes: Counter[int] = Counter()
        for second, size in zip(runs[::3], runs[2::3], strict=True):
            sizes[self.unit.floor(second)] += size
        return [(as_datetime(start, self.zone), size) for start, size in sorted(sizes.items())]

    @property
    def now(self) -> int | None:
        """The newest second that the window has seen."""
        return self.watermark.now if self.watermark.has_begun else None

    def snapshot(self, end: int | None = None) -> Snapshot:
        """The window that ends just before second `end`, by default with the newest unit."""
        self._flush()
        stored = self._store.transactions()
        if end is None and self.now is None:
            return Snapshot(stored, 0, 0, Extent(0, 0, 0, late=self.late))
        end = self.unit.next_multiple(self.watermark.now) if end is None else end
        ranges, first, last = self._timeline.select(self.length.before(end), end)
        if len(ranges) == 2:
            low, high = ranges
        else:
            stored = gather(stored, ranges)
            low, high = 0, stored.size
        return Snapshot(stored, low, high, self._extent_until(end, first, last, high - low))

    def latest(self, step: int = 0) -> Slides:
        """While the staged transactions stay within the present unit, the window only grows."""
        snapshot, times = self.snapshot(), self._staged.times_or(0)
        is_at_the_end = snapshot.stop == self._stop and snapshot.stored.ids is self._store.ids
        if self.keeps_previous or not (step and self.staged and is_at_the_end):
            return Slides(snapshot)
        start, end = self.unit.floor(self.watermark.now), self.unit.next_multiple(self.watermark.now)
        stop = first_outside(times, self._admitted, self._staged.rows_before(end, self._admitted), start, end)
        is_unbroken = snapshot.place and snapshot.extent.last == self._total
        return Slides(snapshot, 1 + (stop - self._admitted) // step if is_unbroken else 1, step)

    def due_until(self, end: int) -> Snapshot:
        """The `snapshot` for the next report on a grid. Out of order, it comes from a copy that is kept in order."""
        if not self.is_sliding or self._timeline.is_in_order:
            self._by_time = None
            return self.snapshot(end)
        extent = self._measured_until(end)
        if self.keeps_previous:  # the copy is then one of both windows, which `with_previous` makes
            return Snapshot(self._store.transactions(), 0, 0, extent)
        return self._in_order_of_time(self.length.before(end), end, extent)

    def with_previous(self, snapshot: Snapshot) -> Snapshot | None:
        if not (seconds := self._with_whole_previous(snapshot.extent)):
            return None
        start, middle, end = seconds
        previous = self._measured_until(middle)
        if not self._timeline.is_in_order:
            return self._in_order_of_time(start, end, snapshot.extent._replace(previous=previous))
        stop = max(self._timeline.select(start, end)[0], default=0)
        return Snapshot.of_both(self._store.transactions(), stop, previous, snapshot.extent)

    def _with_whole_previous(self, extent: Extent) -> tuple[int, int, int] | None:
        """Where the previous window starts, and this one starts and ends.

        The input may begin inside the previous one, if that is no longer a silence than it has had since: a file of
        fourteen dates holds two whole weeks.
        """
        if not (extent.start and extent.end):
            return None
        middle, end = int(extent.start.timestamp()), int(extent.end.timestamp())
        start = self.length.before(middle)
        if (missing := self._began - start) >= self.unit.seconds:
            silences = (later - earlier for earlier, later in pairwise(sorted(self._seconds_in(start, end, extent))))
            if self._began >= middle or all(silence <= missing for silence in silences):
                return None
        return start, middle, end

    def _seconds_in(self, start: int, end: int, extent: Extent) -> Iterable[int]:
        return (second for second in self._timeline.runs(start)[::3] if second < end)

    def _in_order_of_time(self, low: int, end: int, extent: Extent) -> Snapshot:
        stored = self._store.transactions()
        self._by_time, by_time = None, self._by_time  # lest a step that is cut short leave it half done
        if not (by_time and (snapshot := by_time.slide(stored, self._timeline, low, end, extent, self._total))):
            by_time = MirrorByTime()
            snapshot = by_time.slide(stored, self._timeline, low, end, extent, self._total)
        assert snapshot
        self._by_time = by_time
        return snapshot

    def _measured_until(self, end: int) -> Extent:
        """A `snapshot`'s extent, without gathering its transactions."""
        ranges, first, last = self._timeline.select(self.length.before(end), end)
        return self._extent_until(end, first, last, measure(self._store.transactions(), ranges)[0])

    def _extent_until(self, end: int, first: int = 0, last: int = 0, size: int = 0) -> Extent:
        return Extent(
            first, last, size, as_datetime(self.length.before(end), self.zone), as_datetime(end, self.zone), self.late
        )

    def _pending_batch(self) -> Batch:
        return Batch(self._pending.closed(), memoryview(self._pending_times[: len(self._pending)]))

    def _add_pending(self, batch: Batch) -> None:
        self._pending_times = array("q")
        super()._add_pending(batch)

    def _add(self, batch: Batch) -> None:
        super()._add(batch)
        self.watermark.reach(batch.watermark_at(-1))

    def _stage(self, batch: Batch) -> None:
        super()._stage(batch)
        self._staged, self._admitted = batch._replace(times=batch.times_or(self.watermark.moment_of(None))), 0

    def _admit(self, count: int) -> None:
        if not count:
            return
        start, self._admitted = self._admitted, self._admitted + count
        times = self._staged.times_or(0)[start : self._admitted]
        self._timeline.note(times, self._total + 1)
        if self.keeps_previous:
            self._began = min(self._began, min(times))
        self.watermark.reach(max(self._timeline.newest, self._staged.watermark_at(self._admitted - 1)))
        self._timeline.expire(self._horizon())
        super()._admit(count)

    def _undoing(self) -> Callable[[], None]:
        undo_the_rest, timeline, mark = super()._undoing(), self._timeline, self._timeline.mark()
        now = self.watermark.now

        def undo() -> None:
            undo_the_rest()
            timeline.rewind(mark)
            self.watermark.now = now

        return undo

    def _horizon(self) -> int:
        """No report can still need a transaction from before this second."""
        length = self.length.seconds * (1 + self.keeps_previous) + _CLOCK_CHANGE * bool(self.length.calendar)
        return self.watermark.now + 1 - self.watermark.lateness - length

    def _live_ranges(self) -> memoryview:
        return self._timeline.select(self._horizon(), NEVER)[0]

    def _moved(self, ranges: memoryview) -> None:
        runs = self._timeline.runs(self._horizon())
        self._timeline = Timeline()
        self._timeline.restore(runs)

    def _columns(self, ranges: memoryview, first_row: int) -> dict[str, Section]:
        return {"times": [self._timeline.runs(self._horizon(), first_row).cast("B")]}

    def _restore(self, state: WindowState, segments: list[Segment]) -> None:
        self.watermark.restore(state["watermark"])
        self.late, self._began = state["late"], state.get("previous", NEVER)
        self.oldest_end = max(EARLIEST, self.watermark.now + 1 - state["watermark"]["lateness"])
        runs = [integers(segment["times"]) for segment in segments]
        if sum(sum(each[2::3]) for each in runs) != self._stop or any(min(each[2::3], default=1) < 1 for each in runs):
            raise ValueError("the times do not match the transactions")
        for each in runs:
            self._timeline.restore(each)
