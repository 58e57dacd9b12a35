"""Batches in, scheduled reports out."""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import chain
from typing import TypedDict
from warnings import warn

from mfistream.analyses.catalogue import analysis_for
from mfistream.engine.lanes import Lane, Lanes, LaneState
from mfistream.engine.schedules.base import ScheduleState
from mfistream.engine.schedules.catalogue import schedule_for
from mfistream.engine.schedules.disorder import Backwards, refuse_unsorted
from mfistream.errors import SettingError
from mfistream.kernels.buffers import is_memory_short
from mfistream.mining.query import Query
from mfistream.mining.workers import Workers, give_up_if_overdue
from mfistream.model.batch import Batch
from mfistream.model.duration import Duration
from mfistream.model.keys import name_of_key
from mfistream.model.snapshot import Slides
from mfistream.model.watermark import Watermark, WatermarkState
from mfistream.results.base import Reports
from mfistream.windows.window import Window


class EngineState(TypedDict):
    watermark: WatermarkState
    schedule: ScheduleState
    lanes: dict[str, LaneState]
    retired: dict[str, int]
    given: int


class Engine:
    """A window, a watermark, a schedule and an analysis, shared by all lanes. Methods yield the reports that are ready.

    `Job` describes the options, but for these:

    :param must_be_sorted: Stop at a transaction older than the whole window, rather than `notify` once.
    :param advise: Told why there is no report yet.
    :param overlap: Mine while more is read. Reports then lag until `pause` or `finish`.
    :param repeats: Report again a window that the run before this one ended on.
    :param keeps_numbers: Let a key that was forgotten go on from its last report's number.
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
        repeats: bool = True,
        keeps_numbers: bool = False,
        clock: Callable[[], float] | None = None,
        notify: Callable[[str], None] = warn,
        advise: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.window, self.query, self._notify, self._advise = window, query, notify, advise
        if query.needs_previous:
            if not any(window.reach) or partial:
                raise SettingError("`against` previous compares two whole windows: give `window`, and no `partial`")
            window.keeps_previous = True
        watermark = self.watermark = window.watermark or Watermark(timezone)
        watermark.clock = clock or watermark.clock
        watermark.lateness = Duration.parse(lateness or "0s", may_be_zero=True).seconds
        watermark.idle = None if idle is None else Duration.parse(idle).seconds
        too_old = refuse_unsorted if must_be_sorted else self._notice_too_old
        self.schedule = schedule_for(window, watermark, every, partial, lateness is not None, too_old)
        window.is_sliding = (self.schedule.overlaps or changes) and not is_memory_short()
        self.uses_time = self.schedule.needs_time or window.watermark is not None
        if idle is not None and not self.uses_time:
            raise SettingError("`idle` moves time on, so it needs a duration for `window` or `every`")
        self.analysis = analysis_for(
            query, Workers(threads).threads, changes=changes, overlap=overlap and not window.adapts
        )
        self.lanes, self._repeats = Lanes(keeps_numbers), repeats
        self.given = 0  # reports, in all lanes and runs
        self.has_dropped_input = False  # a batch could not be stored, for want of memory
        self._backwards = Backwards(size, bool(window.by)) if (size := window.reach.transactions) else None
        self._is_mining = self._has_noticed = self._has_advised = False

    @property
    def owes_reports(self) -> bool:
        """Whether scheduled reports have come due that are not yet delivered."""
        return self._is_mining or self.analysis.is_busy

    def feed(self, batch: Batch) -> Iterator[Reports]:
        """Slide the window over a batch."""
        if batch.is_empty:
            return
        if self._backwards:
            self._backwards.watch(batch)
        if self.uses_time:
            batch = self.watermark.stamped(batch)
        self.has_dropped_input = True
        self.window.stage(batch)
        self.has_dropped_input = False
        yield from self._report(self.schedule.advance(batch))
        if self.uses_time:
            yield from self._report(self.schedule.pass_over(batch))

    def tick(self, at_end: bool = False) -> Iterator[Reports]:
        """Let time pass, where it follows the clock, and give the reports that have come ready meanwhile."""
        if (moment := self.watermark.by_the_clock(at_end)) is not None:
            yield from self._report(self.schedule.tick(moment))
        yield from self.analysis.ready()

    def pause(self) -> Iterator[Reports]:
        """No input is at hand: let time pass, and finish the reports under way."""
        yield from self.tick()
        yield from self.drain()

    def drain(self) -> Iterator[Reports]:
        return self.analysis.drain()

    def report(self) -> Iterator[Reports]:
        """Report on the window as it is now."""
        return self._report([Slides(self.window.snapshot())], is_scheduled=False)

    def finish(self, *, resumable: bool = False) -> Iterator[Reports]:
        """The final report, unless the last one covered this very window.

        A `resumable` engine leaves to its next run the reports that `lateness` holds back.
        """
        self.window.settle()
        yield from self.tick(at_end=True)
        if not resumable:
            yield from self._report(self.schedule.close())
        yield from self.drain()
        for slides in self._due_in_lanes(Slides(self.window.snapshot()), is_scheduled=False):
            lane, final = self.lanes[slides.lane], slides._replace(has_sequel=resumable and self.schedule.overlaps)
            for reports in (
                self._submit(final, wait=True) if lane.wants_final(slides.first.extent, self._repeats) else ()
            ):
                if reports[-1].withheld:  # so a later run, with another limit, still owes this report
                    lane.reported = None
                yield reports

    def note_delivered(self, reports: Reports) -> None:
        if lane := self.lanes.get(name_of_key((reports[-1].key or {}).values())):
            lane.delivered = reports[-1].number
        self.given += len(reports)

    def skip_ahead(self) -> None:
        """Admit all that was fed, and give up the reports that have not been delivered."""
        self.close()
        self.window.settle()
        for lane in self.lanes.values():
            lane.give_up()

    def close(self) -> None:
        self.analysis.close()

    def skip_numbers_to(self, given: int) -> None:
        """A run that was killed had given more reports than it saved, and they stand."""
        if not self.window.by:  # which keys they were of is not known
            lane = self.lanes[b""]
            lane.number = lane.delivered = lane.number + given - self.given
        self.given = given

    def checkpoint(self) -> EngineState:
        return {
            "watermark": self.watermark.checkpoint(),
            "schedule": self.schedule.checkpoint(),
            "lanes": {name.decode(): lane.checkpoint() for name, lane in self.lanes.items()},
            "retired": self.lanes.retired,
            "given": self.given,
        }

    def restore(self, state: EngineState) -> None:
        self.lanes.update((name.encode(), Lane(lane)) for name, lane in state["lanes"].items())
        self.lanes.retired, self.given = state["retired"], state["given"]
        self.watermark.restore(state["watermark"])
        self.schedule.restore(state["schedule"])

    def _in_lanes(self, slides: Slides, is_scheduled: bool) -> Iterable[Slides]:
        """The reports that are due in each lane, when these are due of the window."""
        return (slides,)

    def _due_in_lanes(self, slides: Slides, is_scheduled: bool) -> Iterable[Slides]:
        due = self._in_lanes(slides, is_scheduled)
        return chain.from_iterable(map(self._with_previous, due)) if self.query.needs_previous else due

    def _with_previous(self, slides: Slides) -> Iterator[Slides]:
        for index in range(slides.reports):
            if both := self.window.with_previous(slides.at(index)):
                self._has_advised = True
                yield Slides(both, lane=slides.lane)
            elif not self._has_advised:
                self._has_advised = True
                self._advise("there is no report until a whole previous window exists, which takes twice `window`")

    def _report(self, due: Iterable[Slides], is_scheduled: bool = True) -> Iterator[Reports]:
        for moment in due:
            self._is_mining = True
            for slides in self._due_in_lanes(moment, is_scheduled):
                give_up_if_overdue()
                lane, extent = self.lanes[slides.lane], slides.first.extent
                if is_scheduled:
                    lane.scheduled_last = extent.last
                    if not self._repeats and lane.has_inherited(extent):
                        continue
                is_sliding = is_scheduled and self.schedule.overlaps
                yield from self._submit(
                    slides._replace(is_sliding=is_sliding, has_sequel=is_sliding), wait=not is_scheduled
                )
            self._is_mining = False

    def _submit(self, slides: Slides, wait: bool) -> Iterator[Reports]:
        lane = self.lanes[slides.lane]
        first_number = lane.claim(slides.reports, slides.extent_at(slides.reports - 1))
        while True:
            try:
                yield from self.analysis.submit(slides, first_number, wait)
                return
            except MemoryError:
                if not self.window.give_way():
                    raise
            smaller = next(iter(self._due_in_lanes(Slides(self.window.snapshot()), is_scheduled=False)), None)
            if not smaller:
                return
            slides = smaller
            lane.claim(0, slides.first.extent)

    def _notice_too_old(self, complaint: str) -> None:
        if not self._has_noticed:
            self._notify(f"{complaint}; the input is out of order, so such transactions miss their reports")
        self._has_noticed = True
