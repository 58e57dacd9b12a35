"""What is asked of every record, and would be most of the time that reading takes if it were a Python function."""

from collections.abc import Callable, Iterator
from typing import Any

from cython import Py_ssize_t as Index
from cython import cclass, final
from cython.cimports.mfistream.kernels.inputs.columnar import Stretch


class Finder:
    """Gives the value that a record has under this `name`. If it has none, `look_for` is asked, where that is given."""

    def __init__(self, name: str, look_for: Callable[[Any], Any] | None) -> None:
        self.name, self.look_for = name, look_for

    def __call__(self, record: Any) -> Any:
        return self.find(record)

    def find(self, record: Any) -> object:
        if type(record) is dict:
            fields: dict = record
            if (value := fields.get(self.name, self)) is not self:
                return value
        return None if self.look_for is None else self.look_for(record)


@final
@cclass
class Field:
    """Gives that value as text. Any but a text or a whole number is left to `text_of`."""

    finder: Finder
    text_of: Any

    def __init__(self, finder: Finder, text_of: Callable[[Any], str]) -> None:
        self.finder, self.text_of = finder, text_of

    def __call__(self, record: Any) -> str:
        value = self.finder.find(record)
        return str(value) if type(value) is str or type(value) is int else self.text_of(value)


@final
@cclass
class Basket:
    """Gives that value as a list of items. A text is given to `split`, if there is one."""

    finder: Finder
    split: Any

    def __init__(self, finder: Finder, split: Callable[[str], list[str]] | None) -> None:
        self.finder, self.split = finder, split

    def __call__(self, record: Any) -> Any:
        value = self.finder.find(record)
        if type(value) is list or type(value) is Stretch:
            return value
        return self.split(value) if type(value) is str and self.split is not None else [value]


@final
@cclass
class Parsed:
    """Gives what `parse` makes of a record's cell. Neighbours often have the same. An int is parsed already."""

    get: Any
    parse: Any
    cell: Any
    value: Any

    def __init__(self, get: Callable[[Any], str], parse: Callable[[str], Any]) -> None:
        self.get, self.parse, self.cell, self.value = get, parse, None, None

    def __call__(self, record: Any) -> Any:
        if type(cell := self.get(record)) is int:
            return cell
        if cell != self.cell:
            self.value, self.cell = self.parse(cell), cell
        return self.value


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
