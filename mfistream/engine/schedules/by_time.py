"""Reports that depend on the transactions' times."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from mfistream.engine.schedules.base import Schedule, ScheduleState
from mfistream.engine.schedules.disorder import Disorder
from mfistream.kernels.windows.timeline import first_outside
from mfistream.model.batch import Batch
from mfistream.model.duration import Duration, as_datetime
from mfistream.model.snapshot import Slides
from mfistream.model.watermark import NEVER, Watermark
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window


class EveryCountInTime(Schedule):
    """At N, 2N, ... transactions, once a time window has filled."""

    needs_time = overlaps = True
    window: TimeWindow

    def __init__(self, window: TimeWindow, every: int, partial: bool, disorder: Disorder) -> None:
        super().__init__(window, window.watermark)
        self._every, self._partial, self._disorder = every, partial, disorder
        self._origin: int | None = None  # the first transaction's time

    def advance(self, batch: Batch) -> Iterator[Slides]:
        window = self.window
        origin = self._origin = batch.first_time if self._origin is None else self._origin
        full = window.length.after(window.unit.floor(origin))
        self._disorder.reported(NEVER, window.length.before(origin))
        while window.staged:
            wait, staged = self.patience()[0], window.staged
            place = batch.transactions.size - staged
            self._disorder.admit(batch, place, place + min(staged, wait), NEVER, None)
            if wait <= staged and window.now is not None:
                end = window.unit.next_multiple(window.now)
                if self._partial or end >= full:
                    self._disorder.reported(window.length.before(end), window.unit.floor(window.now))
                    yield from self._run_of(self._every)

    def checkpoint(self) -> ScheduleState:
        return {"origin": self._origin, **self._disorder.checkpoint()}

    def restore(self, state: ScheduleState) -> None:
        self._origin = state.get("origin")
        self._disorder.restore(state)

    def patience(self) -> tuple[int, int]:
        return self.window.until_count(self._every, self._every), NEVER

    def outlook(self) -> str:
        return f"every {self._every:,} transactions, once they span {self.window.length}"


class _EveryDuration(Schedule, ABC):
    """At each multiple of a duration, once time has passed it by `lateness`."""

    needs_time = has_grid = overlaps = True

    def __init__(self, window: Window, watermark: Watermark, every: Duration, partial: bool) -> None:
        super().__init__(window, watermark)
        self._every, self._partial, self._lateness = every, partial, watermark.lateness
        self._origin: int | None = None  # the first transaction's time
        self._due = NEVER

    def advance(self, batch: Batch) -> Iterator[Slides]:
        times, place = batch.times_or(0), 0
        if self._origin is None:
            self._start(batch.first_time)
        while True:
            until = self._due + self._lateness
            stop = batch.rows_before(until, place)
            if (place := self._admit(batch, place, stop, until)) == len(times):
                return
            yield from self._due_by(max(times[place], batch.watermark_at(place)) - self._lateness)

    def pass_over(self, batch: Batch) -> Iterator[Slides]:
        yield from self._due_by(batch.watermark_at(-1) - self._lateness)
        yield from super().pass_over(batch)

    def tick(self, moment: int) -> Iterator[Slides]:
        yield from self._due_by(moment - self._lateness)
        yield from super().tick(moment)

    def checkpoint(self) -> ScheduleState:
        return {"origin": self._origin, "due": self._due, "every": str(self._every)}

    def restore(self, state: ScheduleState) -> None:
        """The last run may have had another schedule, or none."""
        reached = self.watermark.now
        if (origin := state.get("origin", reached if self.watermark.has_begun else None)) is not None:
            self._start(origin)
            if state.get("every") == str(self._every):
                self._due = state["due"]
            else:
                self._due = max(self._due, self._every.next_multiple(reached - self._lateness))

    def patience(self) -> tuple[int, int]:
        return (1, NEVER) if self._origin is None else (NEVER, self._due + self._lateness)

    def outlook(self) -> str:
        if self._origin is None:
            return f"every {self._every} once the window has filled"
        return f"at {as_datetime(self._due + self._lateness, self._every.zone):%Y-%m-%d %H:%M:%S %Z}"

    def _start(self, origin: int) -> None:
        self._origin, self._due = origin, self._every.next_multiple(origin)

    @abstractmethod
    def _admit(self, batch: Batch, start: int, stop: int, until: int) -> int:
        """Admit from `start` to `stop`, or up to the first transaction from second `until` on; return where."""

    @abstractmethod
    def _due_by(self, moment: int) -> Iterator[Slides]: ...


class EveryDurationOfCounts(_EveryDuration):
    """A transaction window as it is at each multiple. In a gap it is the same at each, and is reported once."""

    window: TransactionWindow

    def __init__(
        self, window: Window, watermark: Watermark, every: Duration, partial: bool, too_old: Callable[[str], None]
    ) -> None:
        super().__init__(window, watermark, every, partial)
        self._too_old = too_old
        self._reported: int | None = None  # the window's total at the last report

    def tick(self, moment: int) -> Iterator[Slides]:
        if self._due <= moment:  # by the clock, each multiple has its report
            self._reported = None
        return super().tick(moment)

    def checkpoint(self) -> ScheduleState:
        return {**super().checkpoint(), "reported": self._reported}

    def restore(self, state: ScheduleState) -> None:
        super().restore(state)
        self._reported = state.get("reported")

    def _admit(self, batch: Batch, start: int, stop: int, until: int) -> int:
        times, recent = batch.times_or(0), self._every.before(self._every.before(until))
        stop = first_outside(times, start, stop, -NEVER, until)
        if (stray := first_outside(times, start, stop, recent, until)) < stop:
            self._too_old(f"{batch.place_of(stray)}: time goes back by more than {self._every}")
        self.window.admit(stop - start)
        return stop

    def _due_by(self, moment: int) -> Iterator[Slides]:
        if self._due <= moment:
            self._due = self._every.next_multiple(moment)
            if (self._partial or self.window.has_filled) and self.window.total != self._reported:
                self._reported = self.window.total
                yield self._now()


class EveryDurationOfTime(_EveryDuration):
    """A time window's [T - length, T) at each multiple T. A run of empty windows is reported once."""

    window: TimeWindow

    def __init__(self, window: TimeWindow, every: Duration, partial: bool, disorder: Disorder) -> None:
        super().__init__(window, window.watermark, every, partial)
        self._disorder = disorder
        self._was_empty = False
        self.overlaps = 2 * every.seconds <= window.length.seconds

    def close(self) -> Iterator[Slides]:
        if self.window.now is not None:
            yield from self._due_by(self.window.now)

    def checkpoint(self) -> ScheduleState:
        return {**super().checkpoint(), **self._disorder.checkpoint(), "was_empty": self._was_empty}

    def restore(self, state: ScheduleState) -> None:
        self._disorder.restore(state)
        self._was_empty = state.get("was_empty", False)
        super().restore(state)
        # A report that an earlier run did not hold back for may need transactions that have expired since.
        self._due = max(self._due, self._every.next_multiple(self.window.oldest_end - 1))

    def _start(self, origin: int) -> None:
        super()._start(origin)
        if not self._partial:
            self._due = self._every.next_multiple(self.window.length.after(self._every.floor(origin)) - 1)
        self._disorder.reported(NEVER, self.window.length.before(self._due))

    def _admit(self, batch: Batch, start: int, stop: int, until: int) -> int:
        return self._disorder.admit(batch, start, stop, until, self._every)

    def _due_by(self, moment: int) -> Iterator[Slides]:
        window = self.window
        while (end := self._due) <= moment:
            snapshot = window.due_until(end)
            repeats_empty = self._was_empty and not snapshot.extent.size
            self._due = self._every.next_multiple(min(moment, window.first_from(end)) if repeats_empty else end)
            self._was_empty = not snapshot.extent.size
            self._disorder.reported(window.length.before(end), self._every.floor(self._due - 1))
            if not repeats_empty:
                yield Slides(snapshot)


def timed_schedule(
    window: Window, watermark: Watermark, every: Duration | int, partial: bool, too_old: Callable[[str], None]
) -> Schedule:
    if not isinstance(window, TimeWindow):
        assert isinstance(every, Duration)
        return EveryDurationOfCounts(window, watermark, every, partial, too_old)
    if isinstance(every, Duration):
        return EveryDurationOfTime(
            window, every.in_units_of(window.unit, "`every`"), partial, Disorder(window, too_old)
        )
    return EveryCountInTime(window, every, partial, Disorder(window, too_old))
