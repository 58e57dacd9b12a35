"""`--where`: a test of one column's value."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from mfistream.errors import InputError, SettingError
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.globs import expression_of
from mfistream.inputs.shaping.naming import as_read, shown
from mfistream.inputs.shaping.numbers import as_amount, as_number
from mfistream.inputs.shaping.times import TimeParser
from mfistream.kernels.inputs.blanks import trim
from mfistream.model.duration import Duration, time_zone

_CONDITION = re.compile(r"\s*([^<>=!~]+?)\s*(<=|>=|!=|!~|==|=|<|>|~)(?![<>=])\s*(.*?)\s*", re.DOTALL)
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "~": operator.eq,
    "!~": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Condition:
    """Against a number, values compare as numbers; against an ISO date, as times; otherwise as text. `~` is a glob."""

    def __init__(self, text: str, settings: InputSettings, option: str = "where") -> None:
        self._option = option
        match = _CONDITION.fullmatch(text)
        if not match:
            raise SettingError(
                f"`{option}` takes a column, one of = != < <= > >= ~ !~ and a value, like 'Quantity>0', not {text!r}"
            )
        self.column, self._compare, literal = match[1], _OPERATORS[match[2]], match[3]
        self._is_ordering = match[2][0] in "<>"
        self._fold = settings.ignore_case or literal.lower() in ("true", "false")  # each program has its own spelling
        quoted = len(literal) > 1 and literal[0] == literal[-1] and literal[0] in "'\""
        self._text = literal[1:-1] if quoted else literal
        self._number = None if quoted else as_number(literal)
        self.times: TimeParser | None = None
        self._formatted: TimeParser | None = None  # for a date that needs the time column's format
        if self.column.lower() == "@weekday":
            self._text = _WEEKDAY.sub(lambda day: day[1].title(), self._text)
        self._glob = expression_of(as_read(self._text, self._fold)) if "~" in match[2] else None
        self._may_be_a_glob = "*" in self._text and match[2] in ("=", "==", "!=")
        self._as_a_glob, self._was_tried = f"{self.column}{'!' * ('!' in match[2])}~{literal}", False
        if not self._glob and _DATE.match(self._text) and (self._is_ordering or not quoted):
            takes_format = (settings.time_column or self.column).casefold() == self.column.casefold()
            self.times = TimeParser(settings.time_format if takes_format else None, settings.timezone, _no_clock)
            if settings.time_format and not takes_format:
                self._formatted = TimeParser(settings.time_format, settings.timezone, _no_clock)
            # A date with no time stands for its whole day.
            self._step = Duration.parse("1d" if _DATE.fullmatch(self._text) else "1s", time_zone(settings.timezone))
            try:
                self._moment = TimeParser(None, settings.timezone, _no_clock).parse(self._text)
            except InputError:
                raise SettingError(f"`{option}` {text!r} does not end in a date like 2024-12-31") from None
        elif self._is_ordering and as_number(self._text) is None and (amount := as_amount(self._text)) is not None:
            better = f"{match[1]}{match[2]}{amount}"
            raise SettingError(f"`{option}` {text!r} must end in one number, with no sign: {better!r}")
        elif self._is_ordering and self._number is None and not quoted:
            raise SettingError(
                f"`{option}` {text!r} must end in one number like 1200.5 or a date like 2024-12-31 (quoted text is "
                f"compared letter by letter); for several conditions, repeat `{option}`"
            )
        self.holds = lru_cache(1 << 14)(self._holds)

    def advice(self) -> str | None:
        if not (self._may_be_a_glob and self._was_tried):
            return None
        remedy = f"a glob is `{self._option}` {self._as_a_glob!r}"
        return f"no {self.column} was {shown(self._text)}, as = takes * for a letter; {remedy}"

    def _holds(self, cell: str) -> bool:
        cell, self._was_tried = trim(cell), True
        if self._glob:
            return self._compare(bool(self._glob.match(as_read(cell, self._fold))), True)
        self._may_be_a_glob = self._may_be_a_glob and as_read(cell, self._fold) != as_read(self._text, self._fold)
        if self._is_ordering and not cell:
            return False
        if self.times and cell:
            return self._compare(self._step.floor(self._moment_of(cell, self.times)), self._moment)
        if self._number is not None:
            if (number := as_amount(cell)) is not None:
                return self._compare(number, self._number)
            if self._is_ordering:
                raise InputError(
                    f"{self.column} is {shown(cell)}, which --{self._option} cannot read as one plain number"
                )
        return self._compare(as_read(cell, self._fold), as_read(self._text, self._fold))

    def _moment_of(self, cell: str, times: TimeParser) -> int:
        if self._formatted:
            with suppress(InputError):
                return self._formatted.parse(cell)
        return times.parse(cell)


def _no_clock() -> float:
    return 2.0**37  # a condition may look as far ahead as it likes
