"""Transactions that come after their time."""

from collections.abc import Callable

from mfistream.engine.schedules.base import ScheduleState
from mfistream.errors import InputError, MisreadError
from mfistream.kernels.windows.timeline import first_outside, last_highest, net_steps
from mfistream.model.batch import Batch
from mfistream.model.duration import Duration, as_datetime
from mfistream.model.watermark import NEVER
lazy from mfistream.windows.time import TimeWindow


class Disorder:
    """Admits transactions to a time window, counting those that missed a report that they belonged in."""

    def __init__(self, window: TimeWindow, too_old: Callable[[str], None]) -> None:
        self._window, self._too_old = window, too_old
        self._earliest = NEVER  # where the first report starts
        self._settled = -NEVER  # no report to come covers a time before this for the first time

    def reported(self, start: int, end: int) -> None:
        self._earliest, self._settled = min(self._earliest, start), max(self._settled, end)

    def checkpoint(self) -> ScheduleState:
        return {"earliest": self._earliest, "settled": self._settled}

    def restore(self, state: ScheduleState) -> None:
        self.reported(state.get("earliest", NEVER), state.get("settled", -NEVER))

    def admit(self, batch: Batch, start: int, stop: int, until: int, every: Duration | None) -> int:
        """Admit from `start` to `stop`, or up to the first transaction at or after second `until`."""
        window, times = self._window, batch.times_or(0)
        while True:
            place = first_outside(times, start, stop, self._settled, until)
            window.admit(place - start)
            if place == stop or times[place] >= until:
                return place
            moment = times[place]
            window.watermark.reach(batch.watermark_at(place))
            between_reports = every and moment < window.length.before(every.next_multiple(moment))
            if moment >= self._earliest and not between_reports:
                window.note_late()
            if window.now is not None and moment < window.length.before(window.now + 1 - window.watermark.lateness):
                self._too_old(
                    f"{batch.place_of(place)}: {as_datetime(moment, window.zone).isoformat()} is older than "
                    f"the whole window, which has reached {as_datetime(window.now, window.zone).isoformat()}"
                )
            window.admit(1)
            start = place + 1


class Backwards:
    """A window of the latest transactions goes by their order, so it is wrong for rows that come newest first."""

    def __init__(self, size: int, is_keyed: bool) -> None:
        self._size, self._is_keyed = size, is_keyed
        self._first: int | None = None
        self._last = self._net_steps = 0
        self._newest = -NEVER
        self._since_newest = 0

    def watch(self, batch: Batch) -> None:
        if not batch.times:
            return
        times, row = batch.times, last_highest(batch.times)
        if self._first is None:
            self._first = self._last = times[0]
        self._net_steps, self._last = self._net_steps + net_steps(times, self._last), times[-1]
        self._since_newest = len(times) - 1 - row if times[row] >= self._newest else self._since_newest + len(times)
        self._newest = max(self._newest, times[row])
        # Time may well start again with each key, so there it takes most steps to be backwards.
        is_backwards = self._net_steps < 0 if self._is_keyed else self._last < self._first
        if is_backwards and self._since_newest >= self._size:
            raise MisreadError(
                f"{batch.place_of(len(times) - 1)}: time runs backwards, so the window would hold the oldest "
                "transactions. The file is unsorted: sort it by time, oldest first"
            )


def refuse_unsorted(complaint: str) -> None:
    raise InputError(f"{complaint}. The file is unsorted: sort it by time, or drop --every")
