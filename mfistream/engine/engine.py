"""Batches in, scheduled reports out."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from warnings import warn

from mfistream.analyses.pipeline import Burst, Pipeline
from mfistream.engine.schedules import schedule_for
from mfistream.engine.schedules.disorder import Backwards, refuse_unsorted
from mfistream.errors import SettingError
from mfistream.mining.query import Query
from mfistream.mining.workers import Workers, give_up_if_overdue
from mfistream.model.batch import Batch
from mfistream.model.duration import Duration, time_zone
from mfistream.model.snapshot import Extent, Slides
from mfistream.windows.adaptive import AdaptiveWindow
from mfistream.windows.time import Time, TimeWindow, moment_of
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window

if TYPE_CHECKING:
    from mfistream.analyses.changes import Changes


class Stream:
    """A window, a query and a schedule. Each method yields the reports that have become ready, in lists.

    :param every: A number of transactions, or a duration such as `"5m"`. With none, only `report` and
        `finish` give reports.
    :param partial: Also report while the window fills.
    :param lateness: Hold each report of a time window until time has passed its end by this much.
    :param idle: Let the transactions' own time follow the clock after this much silence.
    :param changes: Report only what entered or left.
    :param must_be_sorted: Stop at a transaction older than the whole window, rather than `notify` once.
    :param overlap: Mine while more is read. Reports then lag until `pause` or `finish`.
    """

    def __init__(
        self,
        window: Window,
        query: Query,
        *,
        every: int | str | timedelta | None = None,
        partial: bool = False,
        lateness: str | timedelta | None = None,
        idle: str | timedelta | None = None,
        changes: bool = False,
        timezone: str = "UTC",
        must_be_sorted: bool = False,
        threads: int | None = None,
        overlap: bool = False,
        clock: Callable[[], float] | None = None,
        notify: Callable[[str], None] = warn,
    ) -> None:
        self.window, self.query = window, query
        clock = clock or (window.clock if isinstance(window, TimeWindow) else time.time)
        self._backwards = Backwards(window.size) if isinstance(window, TransactionWindow) and window.size else None
        too_old = refuse_unsorted if must_be_sorted else self._notice_too_old
        self.schedule = schedule_for(
            window, every, partial=partial, lateness=lateness, timezone=timezone, too_old=too_old
        )
        self.uses_time = self.schedule.needs_time or isinstance(window, TimeWindow)
        if idle is not None and not self.uses_time:
            raise SettingError("`idle` moves time on, so it needs a duration for `window` or `every`")
        self._idle = None if idle is None else Duration.parse(idle).seconds
        self._zone = window.zone if isinstance(window, TimeWindow) else time_zone(timezone)
        self._clock, self._notify = clock, notify
        threads = Workers(threads).threads
        self.changes = _changes(query, threads) if changes else None
        # An adaptive window must feel the work of each report before it next resizes.
        self._reporter = self.changes or Pipeline(query, threads, overlap and not isinstance(window, AdaptiveWindow))
        self.number = 0
        self._by_arrival = False
        self._newest_time: int | None = None
        self._last_arrival = clock()
        self._reported: Extent | None = None
        self._reported_before: list[Any] | None = None  # by the run whose state this one resumes
        self._has_noticed = False
        self.has_dropped_input = False  # a batch could not be stored, for want of memory

    def moment_of(self, time: Time | None) -> int:
        return moment_of(time, self._zone, self._clock())

    def feed(self, batch: Batch) -> Iterator[Burst]:
        """Slide the window over a batch."""
        if batch.is_empty:
            return
        if self._backwards:
            self._backwards.watch(batch)
        self._last_arrival = self._clock()
        if self.uses_time:
            self._by_arrival = batch.times is None
            times = batch.times_or(max(math.floor(self._last_arrival), self._newest_time or 0))
            batch, self._newest_time = batch._replace(times=times), max([*times[-1:], batch.watermark_at(-1)])
        self.has_dropped_input = True
        self.window.stage(batch)
        self.has_dropped_input = False
        yield from self._report(self.schedule.advance(batch))
        if batch.watermarks is not None:
            yield from self._report(self.schedule.pass_over(batch))

    def tick(self) -> Iterator[Burst]:
        """Let time pass, where it follows the clock."""
        return self._tick(self._last_arrival)

    def pause(self) -> Iterator[Burst]:
        """No input is at hand: let time pass, and finish the reports under way."""
        yield from self.tick()
        yield from self.drain()

    def drain(self) -> Iterator[Burst]:
        return self._reporter.drain()

    def report(self) -> Iterator[Burst]:
        """Report on the window as it is now."""
        yield from self.pause()
        yield from self._report([Slides(self.window.snapshot())], wait=True)

    def finish(self, *, resumable: bool = False, repeat: bool = True) -> Iterator[Burst]:
        """The final report, unless the last one covered this very window.

        A `resumable` stream leaves to its next run the reports that `lateness` holds back. Without `repeat`,
        it does not report a window that the run before it ended on.
        """
        self.window.settle()
        newest = self._reached()
        yield from self._tick(self._last_arrival if newest is None else newest)
        if not resumable:
            yield from self._report(self.schedule.close())
        yield from self.drain()
        snapshot = self.window.snapshot()
        if self._reported and _place(self._reported) == _place(snapshot.extent):
            return
        if not self._reported and self._reported_before and self._reported_before[:3] == _place(snapshot.extent)[:3]:
            if not repeat:
                return
            self.number -= self._reported_before == _place(snapshot.extent)
        for reports in self._report([Slides(snapshot)], wait=True):
            if reports[-1].withheld:  # so a later run, with another limit, still owes this report
                self._reported = self._reported_before = None
            yield reports

    def skip_ahead(self, last_number: int) -> None:
        """Admit all that was fed, and give up the reports that came due after `last_number`."""
        self.close()
        self.window.settle()
        if self.number > last_number:
            self.number, self._reported, self._reported_before = last_number, None, None

    def close(self) -> None:
        """Abandon the reports under way."""
        self._reporter.close()

    def progress(self) -> dict[str, Any]:
        """What a later run needs, besides the window, to go on where this one is."""
        return {
            "number": self.number,
            "reported": _place(self._reported) if self._reported else self._reported_before,
            "by_arrival": self._by_arrival,
            "newest_time": self._newest_time,
            "schedule": self.schedule.progress(),
        }

    def resume(self, progress: dict[str, Any]) -> None:
        self.number, self._reported_before = progress["number"], progress["reported"]
        self._by_arrival, self._newest_time = progress["by_arrival"], progress["newest_time"]
        self.schedule.resume(progress["schedule"] | {"reached": self._reached()})

    def _reached(self) -> int | None:
        return self.window.now if isinstance(self.window, TimeWindow) else self._newest_time

    def _tick(self, quiet_since: float) -> Iterator[Burst]:
        now = self._clock()
        if self._by_arrival or (self._idle is not None and now - quiet_since >= self._idle):
            yield from self._report(self.schedule.tick(math.floor(now)))

    def _report(self, due: Iterable[Slides], wait: bool = False) -> Iterator[Burst]:
        for slides in due:
            give_up_if_overdue()
            first_number = self.number + 1
            self.number += slides.reports
            self._reported = slides.extent_at(slides.reports - 1)
            yield from self._submit(slides, first_number, wait)

    def _submit(self, slides: Slides, first_number: int, wait: bool) -> Iterator[Burst]:
        """An adaptive window that cannot be mined within the memory that there is reports on a smaller one."""
        while True:
            try:
                yield from self._reporter.submit(slides, first_number, wait)
                return
            except MemoryError:
                if not (isinstance(self.window, AdaptiveWindow) and self.window.give_way()):
                    raise
            slides = Slides(self.window.snapshot())
            self._reported = slides.first.extent

    def _notice_too_old(self, complaint: str) -> None:
        if not self._has_noticed:
            self._notify(f"{complaint}; the input is out of order, so such transactions miss their reports")
        self._has_noticed = True


def _place(extent: Extent) -> list[Any]:
    return [extent.first, extent.last, extent.size, extent.end and extent.end.timestamp()]


def _changes(query: Query, threads: int) -> Changes:
    from mfistream.analyses.changes import Changes

    if query.rules:
        raise SettingError("`changes` follows itemsets, not rules: drop one of `changes` and `rules`")
    if query.sort not in (None, "items"):
        raise SettingError("changes are always in item order: drop `sort`")
    return Changes(query, threads)
