"""How each column's values are spelled as items."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from mfistream.errors import InputError
from mfistream.inputs.shaping.bins import Bins
from mfistream.inputs.shaping.naming import name_of_cell, plain, shown
from mfistream.kernels.inputs.attributes import Spelling
from mfistream.kernels.inputs.blanks import trim
from mfistream.model.items import MAX_ITEM_BYTES


class Spellings:
    """Call it with a column's label.

    :param members_of: The values that a cell lists, or None if it is no list.
    :param skips_long: A value that is too long for an item gives none. Nobody asked for that stack trace by name.
    """

    def __init__(
        self,
        left_out: Iterable[str],
        bins: Mapping[str, Bins],
        members_of: Callable[[str], list[str] | None],
        skips_long: bool,
    ) -> None:
        self._left_out = set(map(_matched, left_out))
        self._bins = {plain(column): ranges for column, ranges in bins.items()}
        self._members_of, self._skips_long = members_of, skips_long

    def __call__(self, label: str) -> Spelling | None:
        if _matched(label) in self._left_out:
            return None
        bins = self._bins.get(plain(label))
        is_plain = not bins and len(label.encode()) < MAX_ITEM_BYTES
        return Spelling(partial(self._names_of, label, bins), name_of_cell(f"{label}=") if is_plain else None)

    def _names_of(self, label: str, bins: Bins | None, cell: str) -> list[bytes]:
        cell = trim(cell)
        members = self._members_of(cell) if cell else []
        try:
            return [
                name_of_cell((bins and bins.item_of(label, value)) or f"{label}={value}")
                for value in ([cell] if members is None else members)
            ]
        except InputError as error:
            if self._skips_long:
                return []
            raise InputError(f"in the column {shown(label)}, {error}") from None


def _matched(label: str) -> str:
    return trim(label).casefold()
