"""The columns of a CSV file, and the items that its rows give."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.formats.layouts import Row, filled
from mfistream.inputs.formats.lists import all_members_of, split_cell
from mfistream.inputs.settings import InputSettings, is_derived
from mfistream.inputs.shaping.attributes import Spellings
from mfistream.inputs.shaping.bins import Bins
from mfistream.inputs.shaping.naming import fold, plain, shown
from mfistream.inputs.shaping.numbers import as_number
from mfistream.inputs.shaping.records import Getter
from mfistream.kernels.inputs.attributes import Attributes
from mfistream.kernels.inputs.blanks import trim

_TRUE = {"true", "t", "yes", "y", "x"}
_FALSE = {"", "false", "f", "no", "n", "?", "na", "n/a", "nan"}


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

    def items(
        self, marked: list[str], bins: dict[str, Bins], derived: Callable[[str], Getter]
    ) -> Callable[[Row], Iterable[str | bytes]] | None:
        """What gives a row's items; None if they are simply its cells. The `marked` columns give none."""
        settings, between = self._settings, self._settings.between_items
        labelled = self._labelled(marked, bins, derived) if settings.columns else None
        if settings.item_column:
            index = self.index(settings.item_column)
            basket = (lambda row: split_cell(row[index], between)) if between else itemgetter(slice(index, index + 1))
            return (lambda row: [*basket(row), *labelled(row)]) if labelled else basket
        if labelled:
            return labelled
        if settings.one_hot:
            return self._true_columns(sorted({*self.others()} - self._indexes(marked)))
        skipped = self.skipped()
        if between:
            return lambda row: [
                item for index, cell in enumerate(row) if index not in skipped for item in split_cell(cell, between)
            ]
        if skipped == set(range(len(skipped))):
            return itemgetter(slice(len(skipped), None)) if skipped else None
        return lambda row: [cell for index, cell in enumerate(row) if index not in skipped]

    def skipped(self) -> set[int]:
        return self._indexes((*self._settings.skip_columns, *self._settings.time_columns, *self._settings.by))

    def others(self) -> list[int]:
        """The header's columns that are not left out."""
        skipped = self.skipped()
        return [index for index, name in enumerate(self._header) if name and index not in skipped]

    def _labelled(self, marked: list[str], bins: dict[str, Bins], derived: Callable[[str], Getter]) -> Attributes:
        """With no header, a column goes by its number."""
        settings, names = self._settings, [*self._settings.columns, *bins]
        left_out = self._indexes([*settings.by, *marked])
        starred = self._indexes([*settings.id_column, *filter(None, [settings.item_column])]) | self.skipped()
        by_label = {name if is_derived(name) else self._label(self.index(name)): cuts for name, cuts in bins.items()}
        sources: list[tuple[Getter | None, str]] = [
            (derived(name), name) for name in names if is_derived(name) and name not in (*settings.by, *marked)
        ]
        if "*" in names and not self._header:
            numbers = map(self._label, left_out | starred)
            return Attributes(
                [*sources, (None, "")], Spellings(numbers, by_label, all_members_of, settings.every_column)
            )
        chosen = self._indexes(names) | ({*self.others()} - starred if "*" in names else set())
        sources += [(itemgetter(index), self._label(index)) for index in sorted(chosen - left_out)]
        return Attributes(sources, Spellings((), by_label, all_members_of, settings.every_column))

    def _indexes(self, names: Iterable[str]) -> set[int]:
        return {self.index(name) for name in names if name not in ("0", "*") and not is_derived(name)}

    def _label(self, index: int) -> str:
        return self._header[index] if self._header else str(index + 1)

    def _true_columns(self, indexes: list[int]) -> Callable[[Row], Iterable[str]]:
        named = [(index, self._header[index]) for index in indexes]
        return lambda row: [name for index, name in named if is_true(name, row[index])]


@lru_cache(1 << 14)
def is_true(name: str, cell: str) -> bool:
    """Of a cell in a one-hot column."""
    word = fold(trim(cell))
    if (number := as_number(word)) is not None and number >= 0:
        return bool(number)
    if word in _TRUE or word in _FALSE:
        return word in _TRUE
    raise InputError(
        f"{shown(name)} is {shown(cell)}, which is not true, false or a quantity (--skip-columns leaves a column out)"
    )
