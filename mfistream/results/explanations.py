"""What `explain` returns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

lazy import pandas
lazy from pandas import DataFrame

from mfistream.extras import require_extra
from mfistream.model.items import Item
from mfistream.results.base import AnyReport, Columns


class Explanation(NamedTuple):
    """A pattern's figures over the whole window. `p` is Fisher's, one-sided and not corrected."""

    items: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    share: float
    baseline_count: int
    baseline_share: float
    ratio: float
    p: float


@dataclass(slots=True, repr=False, eq=False)
class _AnyExplanation(AnyReport):
    _rows: Sequence[tuple[Any, ...]]
    group_size: int
    baseline_size: int

    @property
    def plain_rows(self) -> Sequence[tuple[Any, ...]]:
        return self._rows

    @property
    def totals(self) -> dict[str, int]:
        return {"group_size": self.group_size, "baseline_size": self.baseline_size}

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return self._rows[:rows]

    def _each(self) -> Iterator[tuple[Any, ...]]:
        self._readable()
        return iter(self._rows)

    def to_pandas(self) -> DataFrame:
        require_extra("pandas")
        return pandas.DataFrame(list(self._each()), columns=self.columns.names)


class ExplanationReport(_AnyExplanation):
    """The patterns that set the group apart, the strongest first. Iterating gives `Explanation` tuples."""

    __slots__ = ()
    columns = Columns("pattern", Explanation._fields[:1], Explanation._fields[1:], ("patterns",))

    def __iter__(self) -> Iterator[Explanation]:
        return map(Explanation._make, self._each())

    def why_empty(self) -> str:
        if not self.group_size:
            return "Nothing to explain: no transaction matches. Text must match in full, and in letter case."
        if self.window.previous and not self.window.previous.size:
            return "The previous window is empty, so there is nothing to compare with."
        if not (self.baseline_size or self.window.previous):
            return "Every transaction matches, so there is no rest to compare with."
        return "Nothing stands out. A lower `min_ratio` or `support` shows weaker patterns, if they are significant."


class ExplanationChanges(_AnyExplanation):
    """The patterns that `entered` or `left` since the last report, each with its figures now."""

    __slots__ = ()
    columns = ExplanationReport.columns.signed()

    def __iter__(self) -> Iterator[tuple[str, Explanation]]:
        """Each change as `("+" or "-", explanation)`."""
        return ((sign, Explanation(*row)) for sign, *row in self._each())

    @property
    def entered(self) -> list[Explanation]:
        return [row for sign, row in self if sign == "+"]

    @property
    def left(self) -> list[Explanation]:
        return [row for sign, row in self if sign == "-"]
