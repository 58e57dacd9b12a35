"""When reports are due. A schedule moves a window over each batch, and stops wherever one is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import UTC, timedelta
from typing import Any

from mfistream.batch import Batch
from mfistream.duration import Duration, as_datetime, is_duration, time_zone
from mfistream.errors import InputError, SettingError
from mfistream.kernels.timeline import first_outside
from mfistream.quantities import parse_span, require_whole
from mfistream.snapshot import Slides
from mfistream.windows.adaptive import AdaptiveWindow
from mfistream.windows.time import NEVER, TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window


class Schedule:
    """No report until one is asked for, so transactions may come in any order."""

    needs_time = False

    def __init__(self, window: Window) -> None:
        self.window = window

    def advance(self, batch: Batch) -> Iterator[Slides]:
        """Admit a staged batch, yielding each time that reports are due."""
        self.window.admit(self.window.staged)
        yield from ()

    def tick(self, moment: int) -> Iterator[Slides]:
        """Time has reached `moment` with no transaction."""
        if isinstance(self.window, TimeWindow) and self.window.now is not None:
            self.window.advance(moment)
        yield from ()

    def close(self) -> Iterator[Slides]:
        """No more input will come, so yield what was held back for it."""
        yield from ()

    def progress(self) -> dict[str, Any]:
        return {}

    def resume(self, progress: dict[str, Any]) -> None:
        pass

    def patience(self) -> tuple[int, int]:
        """No report is due before so many more transactions, or one at this second."""
        return NEVER, NEVER

    def outlook(self) -> str:
        """When the next report comes, in words."""
        return "at the end of input"

    def _now(self) -> Slides:
        return Slides(self.window.snapshot())


class EveryCount(Schedule):
    """At w, w + N, w + 2N, ... transactions; with no w, at N, 2N, ..."""

    window: TransactionWindow

    def __init__(self, window: TransactionWindow, every: int, partial: bool) -> None:
        super().__init__(window)
        self._every = every
        self._first = (window.size or every) if not partial else ((window.size or 0) - 1) % every + 1

    def advance(self, batch: Batch) -> Iterator[Slides]:
        if (wait := self._until_due()) <= self.window.staged:
            self.window.admit(wait)
            yield Slides(
                self.window.snapshot(), 1 + self.window.staged // self._every, self._every, self.window.size
            )
        yield from super().advance(batch)

    def patience(self) -> tuple[int, int]:
        return self._until_due(), NEVER

    def outlook(self) -> str:
        return f"after {self._until_due():,} more transactions"

    def _until_due(self) -> int:
        ahead = self._first - self.window.total
        return ahead if ahead > 0 else (ahead - 1) % self._every + 1


class EverySlide(Schedule):
    """RA-FIG's own: after each basic window, or else every N transactions, once the window has filled."""

    window: AdaptiveWindow

    def __init__(self, window: AdaptiveWindow, every: int | None, partial: bool) -> None:
        super().__init__(window)
        self._every, self._partial = every, partial

    def advance(self, batch: Batch) -> Iterator[Slides]:
        window = self.window
        while window.staged:
            window.admit(min(window.staged, self.patience()[0]))
            due = (
                window.has_just_slid
                if self._every is None
                else (window.total - window.requested) % self._every == 0
            )
            if due and (window.filled or self._partial):
                yield self._now()

    def patience(self) -> tuple[int, int]:
        window = self.window
        if self._every is None:
            return (
                1 if window.has_just_slid else window.until_slide,
                NEVER,
            )  # a new basic window's size is not yet set
        return (window.requested - window.total - 1) % self._every + 1, NEVER

    def outlook(self) -> str:
        return "once the window has filled"


class _Disorder:
    """Admits transactions to a time window, counting those that missed a report that they belonged in."""

    def __init__(self, window: TimeWindow, too_old: Callable[[str], None]) -> None:
        self._window, self._too_old = window, too_old
        self.earliest = NEVER  # where the first report starts
        self.settled = -NEVER  # reports cover the time before this

    def admit(
        self, batch: Batch, times: memoryview, start: int, stop: int, until: int, every: Duration | None
    ) -> int:
        """Admit from `start` to `stop`, or up to the first transaction at or after second `until`."""
        window = self._window
        while True:
            place = first_outside(times, start, stop, self.settled, until)
            window.admit(place - start)
            if place == stop or times[place] >= until:
                return place
            moment = times[place]
            between_reports = every and moment < window.length.before(every.next_multiple(moment))
            window.late += moment >= self.earliest and not between_reports
            if window.now is not None and moment < window.length.before(window.now + 1 - window.lateness):
                line = f", line {batch.lines[place]}" if batch.lines else ""
                self._too_old(
                    f"{batch.source}{line}: {as_datetime(moment, window.zone).isoformat()} is older than "
                    f"the whole window, which has reached {as_datetime(window.now, window.zone).isoformat()}"
                )
            window.admit(1)
            start = place + 1


class _InTime(Schedule):
    """What the schedules that look at the transactions' times have in common."""

    needs_time = True

    def __init__(self, window: Window, partial: bool, too_old: Callable[[str], None]) -> None:
        super().__init__(window)
        self._partial = partial
        self._origin: int | None = None  # the first transaction's time
        self._disorder = _Disorder(window, too_old) if isinstance(window, TimeWindow) else None

    def progress(self) -> dict[str, Any]:
        marks = (
            {"earliest": self._disorder.earliest, "settled": self._disorder.settled} if self._disorder else {}
        )
        return {"origin": self._origin, **marks}

    def resume(self, progress: dict[str, Any]) -> None:
        self._origin = progress.get("origin")
        if self._disorder:
            self._disorder.earliest = progress.get("earliest", NEVER)
            self._disorder.settled = progress.get("settled", -NEVER)


class EveryCountInTime(_InTime):
    """At N, 2N, ... transactions, once a time window has filled."""

    window: TimeWindow
    _disorder: _Disorder

    def __init__(self, window: TimeWindow, every: int, partial: bool, too_old: Callable[[str], None]) -> None:
        super().__init__(window, partial, too_old)
        self._every = every

    def advance(self, batch: Batch) -> Iterator[Slides]:
        window, times, place = self.window, batch.times_or(0), 0
        origin = self._origin = times[0] if self._origin is None else self._origin
        full = window.length.after(window.unit.floor(origin))
        while window.staged:
            stop = place + min(window.staged, self.patience()[0])
            place = self._disorder.admit(batch, times, place, stop, NEVER, None)
            if window.total % self._every == 0 and window.now is not None:
                end = window.unit.next_multiple(window.now)
                if self._partial or end >= full:
                    self._disorder.earliest = min(self._disorder.earliest, window.length.before(end))
                    self._disorder.settled = window.unit.floor(window.now)
                    yield self._now()

    def patience(self) -> tuple[int, int]:
        return self._every - self.window.total % self._every, NEVER

    def outlook(self) -> str:
        return f"once {self.window.length} of transactions have come"


class EveryDuration(_InTime):
    """At each multiple T of a duration: a time window's [T - length, T), or any other window as it then is."""

    def __init__(
        self, window: Window, every: Duration, partial: bool, lateness: int, too_old: Callable[[str], None]
    ) -> None:
        super().__init__(window, partial, too_old)
        self._every, self._lateness = every, lateness
        self._due = NEVER
        self._was_empty = False

    def advance(self, batch: Batch) -> Iterator[Slides]:
        times, place = batch.times_or(0), 0
        if self._origin is None:
            self._origin = times[0]
            self._start(times[0])
        while self.window.staged:
            until = self._due + self._lateness
            if self._disorder:
                place = self._disorder.admit(batch, times, place, len(times), until, self._every)
            else:
                start, place = place, first_outside(times, place, len(times), -NEVER, until)
                self.window.admit(place - start)
            if place < len(times):
                yield from self._due_by(times[place] - self._lateness)

    def tick(self, moment: int) -> Iterator[Slides]:
        yield from self._due_by(moment - self._lateness)
        yield from super().tick(moment)

    def close(self) -> Iterator[Slides]:
        if isinstance(self.window, TimeWindow) and self.window.now is not None:
            yield from self._due_by(self.window.now)

    def progress(self) -> dict[str, Any]:
        return {**super().progress(), "due": self._due, "was_empty": self._was_empty}

    def resume(self, progress: dict[str, Any]) -> None:
        super().resume(progress)
        self._was_empty = progress.get("was_empty", False)
        if self._origin is not None:
            self._start(self._origin)
            reached = progress.get("due") or getattr(self.window, "now", None) or self._origin
            self._due = max(self._due, self._every.next_multiple(reached - 1))

    def patience(self) -> tuple[int, int]:
        return (1, NEVER) if self._origin is None else (NEVER, self._due + self._lateness)

    def outlook(self) -> str:
        if self._due == NEVER:
            return f"{getattr(self.window, 'length', self._every)} after the first transaction"
        return f"at {as_datetime(self._due + self._lateness, self._every.zone).isoformat()}"

    def _start(self, origin: int) -> None:
        self._due = self._every.next_multiple(origin)
        if isinstance(self.window, TimeWindow) and self._disorder:
            if not self._partial:
                self._due = self._every.next_multiple(self.window.length.after(self._every.floor(origin)) - 1)
            self._disorder.settled = max(self._disorder.settled, self.window.length.before(self._due))

    def _due_by(self, moment: int) -> Iterator[Slides]:
        window = self.window
        while self._due <= moment:
            end = self._due
            if not (isinstance(window, TimeWindow) and self._disorder):
                self._due = self._every.next_multiple(
                    moment
                )  # the window is the same at each multiple in a gap
                if self._partial or _is_full(window):
                    yield self._now()
                continue
            snapshot = window.snapshot(end)
            repeats_empty = self._was_empty and not snapshot.extent.size
            nothing_ahead = repeats_empty and window.now is not None and window.now < end
            self._due = self._every.next_multiple(moment if nothing_ahead else end)
            self._was_empty = not snapshot.extent.size
            self._disorder.earliest = min(self._disorder.earliest, window.length.before(end))
            self._disorder.settled = self._every.floor(self._due - 1)
            if not repeats_empty:
                yield Slides(snapshot)


def _is_full(window: Window) -> bool:
    return (
        window.filled
        if isinstance(window, AdaptiveWindow)
        else window.total >= (getattr(window, "size", 0) or 0)
    )


def refuse_unsorted(complaint: str) -> None:
    raise InputError(f"{complaint}. The file is unsorted: sort it by time, raise --lateness, or drop --every")


def schedule_for(
    window: Window,
    every: int | str | timedelta | None,
    *,
    partial: bool,
    lateness: str | timedelta | None,
    timezone: str,
    too_old: Callable[[str], None],
) -> Schedule:
    by_time = every is not None and is_duration(every)
    if lateness is not None and not (by_time and isinstance(window, TimeWindow)):
        raise SettingError(
            "`lateness` holds back the reports of a time window: give `window` and `every` as durations"
        )
    if isinstance(every, timedelta) or (isinstance(every, str) and by_time):
        if not isinstance(window, TimeWindow):
            return EveryDuration(window, Duration.parse(every, time_zone(timezone)), partial, 0, too_old)
        window.lateness = Duration.parse(lateness or "0s", UTC, may_be_zero=True).seconds
        period = Duration.parse(every, window.zone).in_units_of(window.unit, "`every`")
        return EveryDuration(window, period, partial, window.lateness, too_old)
    count = parse_span(every, "`every`") if isinstance(every, str) else every
    if count is not None:
        require_whole("`every`", count)
    if isinstance(window, AdaptiveWindow):
        return EverySlide(window, count, partial)
    if count is None:
        if partial:
            raise SettingError("`partial` reports on the grid of `every`: give that too")
        return Schedule(window)
    if isinstance(window, TimeWindow):
        return EveryCountInTime(window, count, partial, too_old)
    assert isinstance(window, TransactionWindow)
    return EveryCount(window, count, partial)
