"""What every report is: rows with declared columns, and the window that they are exact for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

lazy import polars

from mfistream.errors import TooManyResultsError
from mfistream.extras import require_extra
from mfistream.mining.records import Records
from mfistream.mining.union import Selection
from mfistream.model.batch import Transactions
from mfistream.model.keys import described
from mfistream.model.snapshot import Extent
lazy from mfistream.results.arrow import as_arrow, with_header
lazy from mfistream.results.notebook import SHOWN_ROWS, as_html
lazy from mfistream.results.pickling import reduced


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
    is_ranked: bool = field(default=False, kw_only=True)  # its rows are in an order that was asked for

    def __len__(self) -> int:
        return self._readable().size

    def __repr__(self) -> str:
        rows = "withheld" if self.withheld else f"{len(self):,} rows"
        name = f"{type(self).__name__} {self.number}" + (f" of {described(self.key)}" if self.key else "")
        return f"<{name}: {rows}, transactions {self.window.first} to {self.window.last}, min_count {self.min_count}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """So DuckDB, Polars and the like take a report as a table."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        if self.withheld or not len(self):
            return as_html(repr(self)[1:-1], [], [], str(self.withheld or self.why_empty()))
        rows = self.leading(SHOWN_ROWS)
        for row in rows:
            row.setdefault("support", row["count"] / (self.window.size or 1))
        rest = f"{len(self) - len(rows):,} more rows" if len(self) > len(rows) else ""
        return as_html(repr(self)[1:-1], self.columns.names, rows, rest)

    def to_arrow(self, header: bool = False) -> Any:
        """A `pyarrow.Table` of the rows, with their items as lists.

        With `header`, each row starts with the report's key, number and window, so that tables can be concatenated.
        """
        require_extra("arrow")
        return with_header(self) if header else as_arrow(self)

    def to_polars(self, header: bool = False) -> Any:
        """The same as a `polars.DataFrame`."""
        return polars.from_arrow(self.to_arrow(header))

    def to_pandas(self) -> Any:
        """The same as a `pandas.DataFrame`."""
        require_extra("pandas")
        return self.to_arrow().to_pandas()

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
        """A value for each column, if the rows are too few to be packed."""
        return None

    def leading(self, rows: int) -> list[dict[str, Any]]:
        """The first rows if it `is_ranked`, or else the most frequent, each by its columns' names."""
        return [dict(zip(self.columns.names, row, strict=False)) for row in self._leading(rows)]

    def why_empty(self) -> str:
        return "Nothing has changed." if self.columns.is_signed else "Nothing was found."

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        raise NotImplementedError

    def _readable(self) -> Records | Selection:
        if self.withheld:
            raise self.withheld
        return self.records


type Reports = Sequence[AnyReport]  # those that are ready together, and may be flushed together
