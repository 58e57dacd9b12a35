"""Lengths of time. Moments are whole seconds since the epoch."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from fractions import Fraction
from typing import NamedTuple
lazy from zoneinfo import ZoneInfo

from mfistream.errors import SettingError

DAY = 86_400

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_DURATION = re.compile(r"(\d{1,12}(?:\.\d+)?)([smhdw])")
_LONGEST = 36_600 * DAY
_NAIVE_EPOCH = datetime(1970, 1, 1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MONDAY = date(1970, 1, 5)


def is_duration(text: object) -> bool:
    return isinstance(text, timedelta) or (isinstance(text, str) and bool(_DURATION.fullmatch(text.strip())))


def time_zone(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise SettingError(f"{name!r} is not a time zone: name one like Europe/London or UTC") from None


def as_datetime(moment: int, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(moment, zone)


def as_moment(time: datetime, zone: tzinfo) -> int:
    """A time that names no zone is in `zone`."""
    if not time.tzinfo and zone is not UTC:  # `replace` takes longer than all the rest of reading a time
        time = time.replace(tzinfo=zone)
    since = time - (_EPOCH if time.tzinfo else _NAIVE_EPOCH)
    return since.days * DAY + since.seconds


class Duration(NamedTuple):
    """So many seconds or, where `calendar` is "d" or "w", whole days or weeks on the calendar of `zone`.

    >>> london = time_zone("Europe/London")
    >>> day = Duration.parse("1d", london)
    >>> midnight = day.floor(as_moment(datetime(2024, 3, 31, 12), london))
    >>> (day.after(midnight) - midnight) // 3600
    23
    """

    seconds: int
    calendar: str = ""
    zone: tzinfo = UTC

    @classmethod
    def parse(cls, text: str | timedelta, zone: tzinfo = UTC, *, may_be_zero: bool = False) -> Duration:
        if isinstance(text, timedelta):
            days = text / timedelta(days=1)
            text = f"{days:.0f}d" if days.is_integer() else f"{text.total_seconds():f}s"
        match = _DURATION.fullmatch(str(text).strip())
        if not match:
            raise SettingError(f"{text!r} is not a duration: write it like 90s, 15m, 6h, 7d or 2w")
        amount = Fraction(match[1])
        seconds = amount * _SECONDS[match[2]]
        if seconds.denominator != 1 or seconds > _LONGEST or not (seconds or may_be_zero):
            raise SettingError(f"a duration is a whole number of seconds, from 1s to 100 years, not {text}")
        return cls(int(seconds), match[2] if match[2] in "dw" and amount.denominator == 1 else "", zone)

    def __str__(self) -> str:
        unit = self.calendar or next(unit for unit in "hms" if self.seconds % _SECONDS[unit] == 0)
        return f"{self.seconds // _SECONDS[unit]}{unit}"

    def in_units_of(self, unit: Duration, name: str) -> Duration:
        if self.seconds % unit.seconds:
            raise SettingError(f"{name} {self} is not a whole number of `unit` {unit}")
        return self._replace(calendar=self.calendar or (unit.calendar and "d"))

    def floor(self, moment: int) -> int:
        """The last multiple at or before `moment`. Weeks start on Monday; all else is aligned to the epoch."""
        if not self.calendar:
            return moment - moment % self.seconds
        day = as_datetime(moment, self.zone).date()
        origin = _FIRST_MONDAY if self.calendar == "w" else _EPOCH.date()
        day -= timedelta((day - origin).days % (self.seconds // DAY))
        return as_moment(datetime(day.year, day.month, day.day), self.zone)

    def next_multiple(self, moment: int) -> int:
        """The first multiple after `moment`."""
        # Half a day more, then back to midnight: that also holds where a clock change skips midnight.
        return self.floor(self.floor(moment) + self.seconds + DAY // 2 * bool(self.calendar))

    def after(self, moment: int) -> int:
        return self._moved(moment, self.seconds)

    def before(self, moment: int) -> int:
        return self._moved(moment, -self.seconds)

    def _moved(self, moment: int, seconds: int) -> int:
        if not self.calendar:
            return moment + seconds
        starts_a_day = self._replace(seconds=DAY, calendar="d").floor(moment) == moment
        time = as_datetime(moment, self.zone) + timedelta(seconds=seconds)
        return as_moment(time.replace(hour=0, minute=0, second=0) if starts_a_day else time, self.zone)
