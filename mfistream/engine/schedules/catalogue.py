"""Which schedule a window and `every` make."""

from collections.abc import Callable
from datetime import timedelta
from typing import cast

from mfistream.engine.schedules.base import Schedule
from mfistream.engine.schedules.by_count import EveryCount, EverySlide
from mfistream.errors import SettingError
from mfistream.model.duration import Duration, is_duration
from mfistream.model.quantities import parse_span, require_whole
from mfistream.model.watermark import Watermark
from mfistream.windows.window import Window
lazy from mfistream.engine.schedules.by_time import timed_schedule
lazy from mfistream.windows.adaptive import AdaptiveWindow


def schedule_for(
    window: Window,
    watermark: Watermark,
    every: int | str | timedelta | None,
    partial: bool,
    waits: bool,
    too_old: Callable[[str], None],
) -> Schedule:
    """`waits` says whether a lateness was asked for."""
    period = count = None
    if isinstance(every, str | timedelta) and is_duration(every):
        period = Duration.parse(every, watermark.zone)
    elif every is not None:
        count = require_whole("`every`", parse_span(every, "`every`") if isinstance(every, str) else every)
    if waits and not (period and window.watermark):
        raise SettingError("`lateness` holds back a time window's reports: give `window` and `every` as durations")
    if period or (count and window.watermark):
        return timed_schedule(window, watermark, period or count or 0, partial, too_old)
    if window.adapts:
        return EverySlide(cast("AdaptiveWindow", window), watermark, count, partial)
    if count:
        return EveryCount(window, watermark, count, partial)
    if partial:
        raise SettingError("`partial` reports on the grid of `every`: give that too")
    return Schedule(window, watermark)
