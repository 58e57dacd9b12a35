"""The one owner of time: how far it has got, and how it moves when the input does not say."""

import math
import time as system_time
from collections.abc import Callable
from datetime import datetime
from typing import TypedDict

from mfistream.errors import InputError
from mfistream.model.batch import LONG_AGO, Batch
from mfistream.model.duration import DAY, as_moment, time_zone

type Time = datetime | float

NEVER = -LONG_AGO
EARLIEST = -50 * 10**9  # the fourth century: early enough for any data, late enough to subtract a window from


class WatermarkState(TypedDict):
    now: int
    lateness: int
    by_arrival: bool


def check_moment(moment: int, now: float) -> int:
    if moment > now + DAY:
        raise InputError("its time is more than a day ahead of the clock, and would empty the window")
    if moment < EARLIEST:
        raise InputError("its time is too far in the past to be a date")
    return moment


class Watermark:
    """`now` is the newest second seen in any record, kept or not. Reports wait `lateness` seconds behind it.

    Time follows the clock if transactions have none of their own, or after `idle` seconds of silence.
    """

    def __init__(self, timezone: str = "UTC", clock: Callable[[], float] = system_time.time) -> None:
        self.timezone, self.zone, self.clock = timezone, time_zone(timezone), clock
        self.now = LONG_AGO
        self.lateness = 0
        self.idle: int | None = None
        self._by_arrival = False
        self._last_arrival = clock()

    @property
    def has_begun(self) -> bool:
        return self.now != LONG_AGO

    def reach(self, moment: int) -> None:
        self.now = max(self.now, moment)

    def moment_of(self, time: Time | None) -> int:
        """A datetime, epoch seconds or, for None, the clock."""
        if time is None:
            return math.floor(self.clock())
        if time != time:  # NaN, or pandas' NaT
            raise InputError("its time is missing")
        return check_moment(
            as_moment(time, self.zone) if isinstance(time, datetime) else math.floor(time), self.clock()
        )

    def stamped(self, batch: Batch) -> Batch:
        """The batch with times: its own, or that of its arrival."""
        self._last_arrival, self._by_arrival = self.clock(), batch.times is None
        return batch._replace(times=batch.times_or(max(math.floor(self._last_arrival), self.now)))

    def by_the_clock(self, at_end: bool = False) -> int | None:
        """The second that the clock has moved time to, if any. At a run's end, silence counts from `now`."""
        now, quiet_since = self.clock(), self.now if at_end and self.has_begun else self._last_arrival
        return (
            math.floor(now) if self._by_arrival or (self.idle is not None and now - quiet_since >= self.idle) else None
        )

    def checkpoint(self) -> WatermarkState:
        return {"now": self.now, "lateness": self.lateness, "by_arrival": self._by_arrival}

    def restore(self, state: WatermarkState) -> None:
        self.now, self._by_arrival = state["now"], state["by_arrival"]
        self.lateness = max(self.lateness, state["lateness"])  # reports may still be held back
