"""What is asked of every record, and would be most of the time that reading takes if it were a Python function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from cython import Py_ssize_t as Index
from cython import cclass, final


@final
@cclass
class Field:
    """Gives the text of an object's field. Any but a plain text or a whole number is left to `look_for`."""

    name: str
    look_for: Any

    def __init__(self, name: str, look_for: Callable[[Any], str]) -> None:
        self.name, self.look_for = name, look_for

    def __call__(self, record: Any) -> str:
        if type(record) is dict:
            fields: dict = record
            value = fields.get(self.name)
            if type(value) is str or type(value) is int:
                return str(value)
        return self.look_for(record)


@final
@cclass
class LineNumber:
    """Gives the number of the latest line that has been taken from an iterator over a list of them."""

    last: Index
    remaining: Any

    def __init__(self, last: Index, lines: Iterator[Any]) -> None:
        self.last, self.remaining = last, lines.__length_hint__  # type: ignore[attr-defined]

    def __call__(self) -> int:
        remaining: Index = self.remaining()
        return self.last - remaining


def number_as_text(number: str) -> str:
    """As it was written, but 200.0 is 200."""
    end: Index = len(number)
    while end > 1 and number[end - 1] == "0":
        end -= 1
    return number[: end - 1] if number[end - 1] == "." else number
