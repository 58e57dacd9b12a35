"""Which part of a date such as 04/03/24 is the day. That is learnt from the dates themselves, never guessed."""

import re
from collections.abc import Callable
from datetime import date
from typing import TypedDict

from mfistream.errors import MisreadError
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.questions import Question

NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)\b")

_TELLING_STEPS = 10
_MOST_OF_A_YEAR = 300


class DatesState(TypedDict):
    day_first: bool | None
    years: tuple[bool, list[int] | None, list[int], int] | None


class DateOrder(Question):
    """A two-digit year comes last, unless the dates would then leap by years where they could step by days."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._day_first: bool | None = None
        self._may_start_with_year = True
        self._last: list[int] | None = None  # the latest date's day numbers, with the year last and with it first
        self._travel = [0, 0]  # the days that the dates have moved by, likewise
        self._steps = 0

    @property
    def is_settled(self) -> bool:
        return self._day_first is not None and (not self._may_start_with_year or self._steps >= _TELLING_STEPS)

    def pattern_of(self, written: re.Match[str]) -> str:
        first, between, second, year = int(written[1]), written[2], int(written[3]), written[4]
        day_first, month_first = (
            between.join([*order, "%Y" if len(year) == 4 else "%y"]) for order in (("%d", "%m"), ("%m", "%d"))
        )
        if self._day_first is None and min(first, second) <= 12 < max(first, second) <= 31:
            self._day_first = first > 12
        self._weigh_year_first(first, second, year)
        is_open = self._day_first is None and first != second and 0 < min(first, second) <= max(first, second) <= 12
        if is_open or self._may_start_with_year:
            self.ask()
        year_last = month_first if self._day_first is False else day_first
        if self.is_being_scouted:
            return year_last
        leaps = self._may_start_with_year and self._travel[0] > 10 * self._travel[1] + _MOST_OF_A_YEAR
        # One date cannot show which end steps. It is in doubt if it would be more recent with its year first.
        is_alone = self._may_start_with_year and not self._steps and first > int(year)
        if leaps or is_alone or (between == "-" and len(written[0]) == len("24-05-13")):
            raise _two_readings(written, "may start or end with its year", between.join(["%y", "%m", "%d"]), year_last)
        if is_open and between != ".":
            raise _two_readings(written, "reads both day-first and month-first", day_first, month_first)
        if is_open:  # with dots, the day is first wherever they are written
            self._day_first = True
        return year_last

    def checkpoint(self) -> DatesState:
        return {
            "day_first": self._day_first,
            "years": (self._may_start_with_year, self._last, self._travel, self._steps),
        }

    def restore(self, state: DatesState) -> None:
        self._day_first = state["day_first"]
        if state["years"]:
            self._may_start_with_year, self._last, self._travel, self._steps = state["years"]

    def _weigh_year_first(self, first: int, second: int, year: str) -> None:
        if not self._may_start_with_year:
            return
        try:
            as_first = date(2000 + first, second, int(year)).toordinal()
        except ValueError:
            self._may_start_with_year = False
            return
        self._may_start_with_year = as_first <= date(1970, 1, 2).toordinal() + self._clock() / 86_400
        days = [365 * int(year) + 30 * second + first, as_first]
        if self._last and days != self._last:
            self._travel = [
                far + abs(day - last) for far, day, last in zip(self._travel, days, self._last, strict=True)
            ]
            self._steps += 1
        self._last = days


def _two_readings(written: re.Match[str], doubt: str, one: str, other: str) -> MisreadError:
    return MisreadError(f"the date {shown(written[0])} {doubt}; say which with --time-format '{one}' or '{other}'")
