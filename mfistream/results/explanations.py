"""What `explain` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mfistream.model.items import Item
from mfistream.results.base import Columns
from mfistream.results.plain import PlainReport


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
class _AnyExplanation(PlainReport):
    group_size: int
    baseline_size: int

    @property
    def totals(self) -> dict[str, int]:
        return {"group_size": self.group_size, "baseline_size": self.baseline_size}


class ExplanationReport(_AnyExplanation):
    """The patterns that set the group apart, the strongest first. Iterating gives `Explanation` tuples."""

    __slots__ = ()
    columns = Columns("pattern", Explanation._fields[:1], Explanation._fields[1:], ("patterns",))

    def __iter__(self) -> Iterator[Explanation]:
        return map(Explanation._make, super().__iter__())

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
        return ((sign, Explanation(*row)) for sign, *row in super().__iter__())

    @property
    def entered(self) -> list[Explanation]:
        return [row for sign, row in self if sign == "+"]

    @property
    def left(self) -> list[Explanation]:
        return [row for sign, row in self if sign == "-"]
