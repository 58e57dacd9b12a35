"""The times in a file, as epoch seconds. A spelling with two readings is never guessed."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import TypedDict

from mfistream.errors import InputError, MisreadError, SettingError
from mfistream.inputs.shaping.dates import NUMERIC_DATE, DateOrder, DatesState
from mfistream.inputs.shaping.naming import shown
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.seconds import SameSecond
from mfistream.kernels.windows.timeline import divide, first_outside
from mfistream.model.duration import as_datetime, as_moment, time_zone
from mfistream.model.watermark import NEVER, check_moment

_NUMBER = re.compile(r"-?\d{1,20}(\.\d+)?(?:[eE]\+?\d{1,2})?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_FIRST_EXCEL_DAY = 10_000  # 1927: smaller numbers count the paper's time units
_EPOCH_DIGITS = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}

_SHORTHANDS = {
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%D": "%m/%d/%y",
    "%R": "%H:%M",
    "%e": "%d",
    "%k": "%H",
    "%l": "%I",
    "%h": "%b",
}
_DATE_PATTERN = re.compile(r"%[dmyY]([/.-])%[dm]\1%[dyY]")
_DOTTED_CLOCK = re.compile(r"(?<=[ T])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d/])")
_FRACTION = re.compile(r":\d\d:\d\d\.(\d{1,9})")
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d):60(?!\d)")
_ZONE_NAME = re.compile(r"(?<![A-Za-z])([A-Z]{3,5}|Z|(?i:utc|gmt))(?![A-Za-z])")
_WEEKDAY = re.compile(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b|(?<=\bSep)t\b|(?<=\b[A-Za-z]{3})\.", re.IGNORECASE)
_UNIVERSAL = re.compile(r" ?(UTC|GMT)(?=$| \d{4}$)", re.IGNORECASE)
_NAMED_DATES = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%d %b %y"]
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]
_CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p", "%I:%M:%S%p"]
_TIMES = ["", *map("".join, product(" T:", _CLOCKS, ("", "%z", " %z")))]
_C_LIBRARY = ["%b %d %H:%M:%S %Y", "%b %d %H:%M:%S %z %Y"]
_JITTER = 600  # seconds by which a log may be out of order without the clocks having gone back


class TimesState(TypedDict):
    ticks_a_second: int | None
    last: int | None
    dates: DatesState


class TimeParser:
    """Learns from the first times what their numbers count, and whether the day or the month comes first."""

    def __init__(self, time_format: str | None, timezone: str, clock: Callable[[], float]) -> None:
        self._zone, self._clock = time_zone(timezone), clock
        self._given = time_format
        self._format = time_format and re.sub("%.", lambda code: _SHORTHANDS.get(code[0], code[0]), time_format)
        self._format = "epoch" if self._format == "%s" else self._format
        if self._format not in (None, "epoch", "excel") and "%" not in str(self._format):
            raise SettingError(
                f"`time_format` is epoch, excel or a pattern like '%d/%m/%Y %H:%M', not {self._format!r}"
            )
        self._ticks_a_second: int | None = None
        self.dates = DateOrder(clock)
        self._patterns: list[str] = []  # those that have worked
        self._second = SameSecond()
        self._last_moment: int | None = None
        self.earliest, self.latest = NEVER, -NEVER  # of those that have been given or admitted

    def parse(self, text: str) -> int:
        if not self._second.holds(text) or self._last_moment is None:
            try:
                moment = self._read(trim(text))
            except ValueError, OverflowError, re.error:
                expected = f"does not match --time-format {self._given}" if self._format else "is not a known spelling"
                remedy = "" if self._format else " (give a --time-format such as '%d/%m/%Y %H:%M')"
                raise InputError(f"the time {shown(text)} {expected}{remedy}") from None
            self._last_moment = check_moment(moment, self._clock())
            self.earliest = moment if moment < self.earliest else self.earliest
            self.latest = moment if moment > self.latest else self.latest
            self._second.become(text, *self._fraction_in(text))
        return self._last_moment

    def admits(self, seconds: memoryview) -> bool:
        """Whether all of these epoch seconds would pass, if they were parsed."""
        earliest, latest = min(seconds), max(seconds)
        try:
            check_moment(earliest, self._clock())
            check_moment(latest, self._clock())
        except InputError:
            return False
        self.earliest, self.latest = min(self.earliest, earliest), max(self.latest, latest)
        self._last_moment, self._second = seconds[-1], SameSecond()
        return True

    def convert_plain_numbers(self, numbers: memoryview, start: int) -> int:
        """Turn numbers into seconds in place, up to the first that needs `parse`; return where that is."""
        if self._ticks_a_second is None:
            return start
        stop = first_outside(numbers, start, len(numbers), 0, min(NEVER, int(self._clock()) * self._ticks_a_second))
        divide(numbers[start:stop], self._ticks_a_second)
        return stop

    def checkpoint(self) -> TimesState:
        return {"ticks_a_second": self._ticks_a_second, "last": self._last_moment, "dates": self.dates.checkpoint()}

    def restore(self, state: TimesState) -> None:
        self._ticks_a_second, self._last_moment = state["ticks_a_second"], state["last"]
        self.dates.restore(state["dates"])

    def _fraction_in(self, text: str) -> tuple[int, int]:
        """Where the digits lie that only divide a second, in a time that has been read."""
        if self._ticks_a_second and self._format in (None, "epoch") and text.replace(".", "", 1).isdecimal():
            whole, point, _ = text.partition(".")
            return len(whole) + 1 if point else max(0, len(whole) + 1 - len(str(self._ticks_a_second))), len(text)
        is_plain = "." in text[19:20] and (not self._format or "%S.%f" in self._format)
        return found.span(1) if is_plain and (found := _FRACTION.search(text)) else (0, 0)

    def _read(self, text: str) -> int:
        if not text:
            raise InputError("its time is missing")
        if self._format == "excel":
            return self._place(_EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400)))
        if self._format not in (None, "epoch"):
            return self._place(self._from_pattern(text, str(self._format)))
        if self._format == "epoch" or _NUMBER.fullmatch(text):
            return self._from_number(text)
        # ISO 8601 has 14.30 for a fraction of an hour, but people mean half past.
        text = (
            _DOTTED_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), text)
            if ":" not in text[:19]
            else text
        )
        try:
            return self._place(datetime.fromisoformat(text))
        except ValueError:
            return self._place(self._from_words(text))

    def _from_number(self, text: str) -> int:
        number = int(text) if text.isdecimal() else math.floor(float(text))
        if self._ticks_a_second is None:
            digits = len(str(number))
            if self._format == "epoch" or 0 <= number < _FIRST_EXCEL_DAY:
                self._ticks_a_second = 1000 ** max(0, (digits - 9) // 3)
            elif digits in _EPOCH_DIGITS and not re.fullmatch(
                r"(19|20)\d\d[01]\d[0-3]\d([0-2]\d[0-5]\d|[0-2]\d)", text
            ):
                self._ticks_a_second = _EPOCH_DIGITS[digits]
            else:
                raise MisreadError(
                    f"the time {text} could be a date or a count; say which with --time-format epoch, "
                    "--time-format excel or a pattern such as --time-format %Y%m%d"
                )
        return number // self._ticks_a_second

    def _from_words(self, text: str) -> datetime:
        text = _plainly(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
        if date := NUMERIC_DATE.match(text):
            return self._search(text, [self.dates.pattern_of(date)], [])
        return self._search(text, _NAMED_DATES + _YEAR_FIRST, _C_LIBRARY)

    def _from_pattern(self, text: str, pattern: str) -> datetime:
        if "%Z" in pattern and "%z" not in pattern:
            return self._in_named_zone(text, pattern)
        try:
            return self._with_year(_LEAP_SECOND.sub(":59", text), pattern)
        except ValueError:
            if not (date := _DATE_PATTERN.match(pattern)):
                raise
            return self._search(_plainly(text), [date[0]], [])  # the pattern has still told the date's order

    def _in_named_zone(self, text: str, pattern: str) -> datetime:
        """`strptime` would read past the zone's name. Such names are not unique, so any but UTC must be our zone's."""
        for name in reversed(_ZONE_NAME.findall(text)):
            with suppress(ValueError):
                time = self._from_pattern(text, pattern.replace("%Z", name))
                if name.upper() in ("UTC", "GMT", "Z"):
                    return time.replace(tzinfo=UTC)
                for fold in (0, 1):
                    if (placed := time.replace(tzinfo=self._zone, fold=fold)).tzname() == name:
                        return placed
                raise MisreadError(f"the time {shown(text)} is not in {self._zone}; name its region with --timezone")
        raise ValueError(text)

    def _search(self, text: str, dates: list[str], others: list[str]) -> datetime:
        for pattern in self._patterns:
            if pattern.startswith((*dates, *others)):
                with suppress(ValueError):
                    return datetime.strptime(text, pattern)
        if len(text) < 60 and any(map(str.isdigit, text)):
            for pattern in [*others, *(date + time for date in _openings(text, dates) for time in _TIMES)]:
                with suppress(ValueError):
                    time = datetime.strptime(text, pattern)
                    self._patterns.append(pattern)
                    return time
        raise ValueError(text)

    def _with_year(self, text: str, pattern: str) -> datetime:
        """Where a pattern has no year, as in syslog, take the latest that is not ahead of the clock."""
        if re.search("%[YyGcx]", pattern) or not re.search("%[dj]", pattern):
            return datetime.strptime(text, pattern)
        tomorrow = as_datetime(int(self._clock()), self._zone) + timedelta(days=1)
        with suppress(ValueError):
            time = datetime.strptime(f"{tomorrow.year} {text}", f"%Y {pattern}")
            if as_moment(time, self._zone) <= tomorrow.timestamp():
                return time
        return datetime.strptime(f"{tomorrow.year - 1} {text}", f"%Y {pattern}")

    def _place(self, time: datetime) -> int:
        """In the hour that a clock change repeats, a time that would jump back is the second reading."""
        moment = as_moment(time, self._zone)
        if time.tzinfo or self._last_moment is None or self._zone.utcoffset(None) is not None:
            return moment
        repeated = as_moment(time.replace(fold=1), self._zone)
        return repeated if repeated > moment and self._last_moment - moment > _JITTER else moment


def _plainly(text: str) -> str:
    """The text without what does not change its meaning, and that no pattern provides for."""
    text = _UNIVERSAL.sub(" +0000", _ORDINAL.sub("", _WEEKDAY.sub("", _LEAP_SECOND.sub(":59", text.strip("[]")))))
    return " ".join(re.sub(r"(?<=:\d\d),(?=\d)", ".", text).replace(",", " ").split())


def _openings(text: str, dates: list[str]) -> list[str]:
    """The date patterns that fit the start of `text`."""
    fitting = []
    for date in dates:
        try:
            datetime.strptime(text, date)
        except ValueError as error:
            if not str(error).startswith("unconverted"):
                continue
        fitting.append(date)
    return fitting
