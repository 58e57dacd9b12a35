"""When reports are due. A schedule moves a window over each batch, and stops wherever one is."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

from mfistream.engine.schedules.base import Schedule
from mfistream.engine.schedules.by_count import EveryCount, EverySlide
from mfistream.engine.schedules.by_time import EveryCountInTime, EveryDurationOfCounts, EveryDurationOfTime
from mfistream.engine.schedules.disorder import Disorder
from mfistream.errors import SettingError
from mfistream.model.duration import Duration, is_duration, time_zone
from mfistream.model.quantities import parse_span, require_whole
from mfistream.windows.adaptive import AdaptiveWindow
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window


def schedule_for(
    window: Window,
    every: int | str | timedelta | None,
    *,
    partial: bool,
    lateness: str | timedelta | None,
    timezone: str,
    too_old: Callable[[str], None],
) -> Schedule:
    period = count = None
    if isinstance(every, timedelta) or (isinstance(every, str) and is_duration(every)):
        period = Duration.parse(every, window.zone if isinstance(window, TimeWindow) else time_zone(timezone))
    elif every is not None:
        require_whole("`every`", count := parse_span(every, "`every`") if isinstance(every, str) else every)
    if lateness is not None and not (period and isinstance(window, TimeWindow)):
        raise SettingError("`lateness` holds back a time window's reports: give `window` and `every` as durations")

    if isinstance(window, TimeWindow):
        window.lateness = Duration.parse(lateness or "0s", may_be_zero=True).seconds
        disorder = Disorder(window, too_old)
        if period:
            return EveryDurationOfTime(window, period.in_units_of(window.unit, "`every`"), partial, disorder)
        if count:
            return EveryCountInTime(window, count, partial, disorder)
    elif period:
        return EveryDurationOfCounts(window, period, partial, too_old)
    elif isinstance(window, AdaptiveWindow):
        return EverySlide(window, count, partial)
    elif count and isinstance(window, TransactionWindow):
        return EveryCount(window, count, partial)
    if partial:
        raise SettingError("`partial` reports on the grid of `every`: give that too")
    return Schedule(window)
