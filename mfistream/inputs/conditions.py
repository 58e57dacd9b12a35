"""`--where`: a test of one column's value."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from mfistream.duration import Duration, time_zone
from mfistream.errors import InputError, SettingError
from mfistream.inputs.naming import as_read, shown, trim
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.times import TimeParser

_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|!=|==|=|<|>)(?![<>=])\s*(.*?)\s*", re.DOTALL)
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,}|([ '\xa0\u202f]\d{3})+(\.\d+)?)")
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,})|\d{1,3}([. \xa0\u202f]\d{3})+,\d+)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def as_number(text: str) -> Decimal | None:
    """The number that a cell spells in one way only: `1,234` could be either of two.

    >>> as_number("2,55"), as_number("1,234.5"), as_number("1,234")
    (Decimal('2.55'), Decimal('1234.5'), None)
    """
    text = text.replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2", text)  # as accountants write it
    if _DECIMAL_COMMA.fullmatch(text):
        text = re.sub(r"[^-+\d,]", "", text).replace(",", ".")
    elif _GROUPED.fullmatch(text):
        text = re.sub(r"[^-+\d.]", "", text)
    return Decimal(text) if _PLAIN.fullmatch(text) else None


class Condition:
    """Against a number, values compare as numbers; against an ISO date, as times; otherwise as text."""

    def __init__(self, text: str, settings: InputSettings) -> None:
        match = _CONDITION.fullmatch(text)
        if not match:
            raise SettingError(
                f"`where` takes a column, one of = != < <= > >= and a value, like 'Quantity>0', not {text!r}"
            )
        self.column, self._compare, literal = match[1], _OPERATORS[match[2]], match[3]
        self._is_ordering = match[2][0] in "<>"
        self._fold = settings.ignore_case
        quoted = len(literal) > 1 and literal[0] == literal[-1] and literal[0] in "'\""
        self._text = literal[1:-1] if quoted else literal
        self._number = None if quoted else as_number(literal)
        self._times: TimeParser | None = None
        if _DATE.match(self._text) and (self._is_ordering or not quoted):
            is_time_column = self.column.casefold() == str(settings.time_column).casefold()
            self._times = TimeParser(settings.time_format if is_time_column else None, settings.timezone, _no_clock)
            # A date with no time stands for its whole day.
            self._step = Duration.parse("1d" if _DATE.fullmatch(self._text) else "1s", time_zone(settings.timezone))
            try:
                self._moment = TimeParser(None, settings.timezone, _no_clock).parse(self._text)
            except InputError:
                raise SettingError(f"`where` {text!r} does not end in a date like 2024-12-31") from None
        elif self._is_ordering and self._number is None and not quoted:
            raise SettingError(
                f"`where` {text!r} must end in one number, a date like 2024-12-31 or quoted text; "
                "for several conditions, repeat `where`"
            )
        self.holds = lru_cache(1 << 14)(self._holds)

    def _holds(self, cell: str) -> bool:
        cell = trim(cell)
        if self._is_ordering and not cell:
            return False
        if self._times and cell:
            return self._compare(self._step.floor(self._times.parse(cell)), self._moment)
        if self._number is not None:
            if (number := as_number(cell)) is not None:
                return self._compare(number, self._number)
            if self._is_ordering:
                raise InputError(f"{self.column} is {shown(cell)}, which --where cannot read as one plain number")
        return self._compare(as_read(cell, self._fold), as_read(self._text, self._fold))


def _no_clock() -> float:
    return 2.0**37  # a condition may look as far ahead as it likes
