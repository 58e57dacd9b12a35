"""Reports whose rows are so few that they are plain tuples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

lazy import pandas

from mfistream.extras import require_extra
from mfistream.results.base import AnyReport


@dataclass(slots=True, repr=False, eq=False)
class PlainReport(AnyReport):
    """A row has a value for each column: `items`, `count`, a share, and any more. `records` gives only their number."""

    _rows: Sequence[tuple[Any, ...]]

    @property
    def plain_rows(self) -> Sequence[tuple[Any, ...]]:
        return self._rows

    def __iter__(self) -> Iterator[Any]:
        self._readable()
        return iter(self._rows)

    def to_pandas(self) -> pandas.DataFrame:
        require_extra("pandas")
        self._readable()
        return pandas.DataFrame(list(self._rows), columns=self.columns.names)

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return self._rows[:rows]
