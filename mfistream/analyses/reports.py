"""What every report is: rows with declared columns, and the window that they are exact for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mfistream.errors import TooManyResultsError
from mfistream.mining.records import Records
from mfistream.mining.union import Selection
from mfistream.model.batch import Transactions
from mfistream.model.keys import described
from mfistream.model.snapshot import Extent


class Columns(NamedTuple):
    """What a kind of report's rows hold. Writers go by this alone.

    The `sides` are lists of items. The rows come in one group or in two; with two, a column `row` names the group.
    """

    row: str
    sides: tuple[str, ...]
    measures: tuple[str, ...]
    groups: tuple[str, ...]

    @property
    def is_signed(self) -> bool:
        return len(self.groups) > 1

    @property
    def names(self) -> list[str]:
        return [*[self.row] * self.is_signed, *self.sides, *self.measures]

    def signed(self) -> Columns:
        """Those of a report of changes."""
        return self._replace(row="change", groups=("entered", "left"))


@dataclass(slots=True, repr=False, eq=False)
class AnyReport:
    """A report's number, `window` and `min_count`. One that a limit `withheld` raises that error when read."""

    number: int
    window: Extent
    min_count: int
    records: Records | Selection
    withheld: TooManyResultsError | None
    too_much: Transactions | None = field(default=None, kw_only=True)  # those of a report that is withheld

    def __len__(self) -> int:
        return self._readable().size

    def __repr__(self) -> str:
        rows = "withheld" if self.withheld else f"{len(self):,} rows"
        name = f"{type(self).__name__} {self.number}" + (f" of {described(self.key)}" if self.key else "")
        return f"<{name}: {rows}, transactions {self.window.first} to {self.window.last}, min_count {self.min_count}>"

    @property
    def key(self) -> dict[str, str] | None:
        """With `by`, the value of each of its columns."""
        return self.window.key

    @property
    def columns(self) -> Columns:
        raise NotImplementedError

    @property
    def totals(self) -> dict[str, int]:
        """What this kind of report adds to its header."""
        return {}

    @property
    def plain_rows(self) -> Sequence[tuple[Any, ...]] | None:
        """A value for each column, if the rows are too few to be packed. `records` then gives only their number."""
        return None

    def leading(self, rows: int, keep_order: bool) -> list[dict[str, Any]]:
        """The first rows, or else the most frequent, each by its columns' names."""
        return [dict(zip(self.columns.names, row, strict=False)) for row in self._leading(rows, keep_order)]

    def why_empty(self) -> str:
        return "Nothing has changed."

    def _leading(self, rows: int, keep_order: bool) -> Iterable[tuple[Any, ...]]:
        raise NotImplementedError

    def _readable(self) -> Records | Selection:
        if self.withheld:
            raise self.withheld
        return self.records
