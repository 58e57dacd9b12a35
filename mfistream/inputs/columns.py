"""The columns of a CSV file, and the items that its rows give."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.conditions import as_number
from mfistream.inputs.naming import fold, shown, tidy, trim
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.sniffing import Row, filled

_TRUE = {"true", "t", "yes", "y", "x"}
_FALSE = {"", "false", "f", "no", "n", "?", "na", "n/a", "nan"}


def plain(name: str) -> str:
    """A column's name as it is matched: in any letter case, and however its words are spaced."""
    return " ".join(fold(tidy(name)).replace("_", " ").split())


class Columns:
    def __init__(self, header: Row | None, settings: InputSettings) -> None:
        self._header, self._settings = header or [], settings

    def index(self, column: str) -> int:
        for matches in (column.__eq__, lambda name: plain(name) == plain(column)):
            found = [index for index, name in enumerate(self._header) if matches(name)]
            if len(found) > 1:
                raise MisreadError(f"{len(found)} columns are called {shown(column)}; give its number instead")
            if found:
                return found[0]
        if column.isdecimal() and 0 < int(column) <= (len(self._header) or 100_000):
            return int(column) - 1
        known = (
            f"the columns are {', '.join(map(shown, filled(self._header)[:30]))}" if self._header else "give its number"
        )
        raise MisreadError(f"there is no column {shown(column)}; {known}")

    def items(self) -> Callable[[Row], Iterable[str]] | None:
        """What gives a row's items; None if they are simply its cells."""
        settings = self._settings
        if settings.item_column:
            index, between = self.index(settings.item_column), settings.item_separator
            return (lambda row: _split(row[index], between)) if between else itemgetter(slice(index, index + 1))
        skipped = {self.index(name) for name in (*settings.skip_columns, *settings.time_columns) if name != "0"}
        others = [index for index, name in enumerate(self._header) if name and index not in skipped]
        if settings.columns:
            chosen = [index for name in settings.columns for index in (others if name == "*" else [self.index(name)])]
            labels = [(index, f"{self._header[index]}=") for index in chosen]
            return lambda row: [label + cell for index, label in labels if (cell := trim(row[index]))]
        if settings.one_hot:
            return self._true_columns(others)
        if skipped == set(range(len(skipped))):
            return itemgetter(slice(len(skipped), None)) if skipped else None
        return lambda row: [cell for index, cell in enumerate(row) if index not in skipped]

    def _true_columns(self, indexes: list[int]) -> Callable[[Row], Iterable[str]]:
        named = [(index, self._header[index]) for index in indexes]

        def items(row: Row) -> list[str]:
            try:
                return [name for index, name in named if _is_true(row[index])]
            except KeyError:
                index, name = next(column for column in named if _truth(row[column[0]]) is None)
                raise InputError(
                    f"{shown(name)} is {shown(row[index])}, which is neither true nor false "
                    "(--skip-columns leaves a column out)"
                ) from None

        return items


def _split(cell: str, between: str) -> list[str]:
    """A basket held in one cell, also as pandas and JSON write a list: `['tea', 'jam']`."""
    if cell.startswith("[") and cell.endswith("]"):
        quoted = re.findall(r"""(["'])(.*?)\1\s*[,\]]""", cell)
        return [item for _, item in quoted] or cell[1:-1].split(between)
    return cell.split(between)


def _truth(cell: str) -> bool | None:
    word = fold(trim(cell))
    if (number := as_number(word)) in (0, 1):
        return bool(number)
    return True if word in _TRUE else False if word in _FALSE else None


@lru_cache(256)
def _is_true(cell: str) -> bool:
    if (truth := _truth(cell)) is None:
        raise KeyError(cell)
    return truth
