"""What to explain."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from mfistream.errors import SettingError
from mfistream.mining.globs import Globs
from mfistream.mining.query import Query, require_choice
from mfistream.model.items import MATCH, Item
from mfistream.model.quantities import Share, parse_share

_FEWEST = 3  # two transactions are a coincidence
_BROAD = Fraction(1, 5)
_NARROW = Fraction(1, 100)
_OF_MINING = ("target", "min_size", "containing", "sort", "algorithm", "rules")


@dataclass(frozen=True)
class ExplainQuery(Query):
    """A group, and what to compare it with.

    :param when: A condition, or several that must all hold, such as `"status>=500"`. It needs records.
    :param when_item: A glob, or several. The group is the transactions with an item that matches any.
    :param against: `"previous"` compares with the window of the same length just before.
    :param min_ratio: How many times as likely, or as common, a pattern must be.
    :param support: The share of the group that a pattern must cover. By default that is 1% or, with a condition,
        20% unless the ratio is stark.
    """

    top: int | None = 10
    max_size: int | None = 3
    when: str | Sequence[str] = ()
    when_item: Item | Collection[Item] = ()
    against: Literal["previous"] | None = None
    min_ratio: Share = 2

    def __post_init__(self) -> None:
        if callable(self.when):
            raise SettingError("`when` is a condition like 'status>=500', or a list of them, and not a function")
        object.__setattr__(self, "when", (self.when,) if isinstance(self.when, str) else tuple(self.when))
        require_choice("`against`", self.against or "previous", Literal["previous"])
        if not (self.marks or self.against):
            raise SettingError("say what to explain: give `when` 'status>=500', `when_item` ITEM or `against` previous")
        if self.when and Globs.of(self.when_item):
            raise SettingError("give only one of `when` and `when_item`")
        if self.least_ratio < 1:
            raise SettingError(f"`min_ratio` is 1 or more, not {self.min_ratio}; what fell goes by its inverse")
        if self.top is None:
            raise SettingError("`top` bounds the rows of an explanation, so it must be a number")
        for name in _OF_MINING:
            if getattr(self, name) != getattr(Query, name):
                raise SettingError(f"`{name}` has no effect on an explanation")
        super().__post_init__()

    @cached_property
    def marks(self) -> Globs:
        """The items that put a transaction in the group. With none, the group is the window."""
        return Globs.of(MATCH.decode() if self.when else self.when_item)

    @cached_property
    def least_ratio(self) -> float:
        try:
            return float(parse_share(self.min_ratio))
        except SettingError:
            raise SettingError(f"`min_ratio` is a number like 2 or 1.5, not {self.min_ratio!r}") from None

    @property
    def needs_previous(self) -> bool:
        return bool(self.against)

    @property
    def reading(self) -> dict[str, Any]:
        return {
            "when": self.when,
            "every_column": not self.when_item or any("=" in glob for glob in self.marks.patterns),
        }

    @property
    def remedies(self) -> list[str]:
        return ["a higher `support`", *["a lower `max_size`"] * (self.max_size != 1)]

    @property
    def group_name(self) -> str:
        return " and ".join(self.when) or " or ".join(sorted(self.marks.patterns))

    @property
    def admits_the_stark(self) -> bool:
        """Whether a pattern may cover less than is `broad`."""
        return self.support is None and bool(self.marks)

    def threshold(self, size: int) -> int:
        """The least count that is tried in a group of this size."""
        return max(self.min_count or _FEWEST, math.ceil(size * (self._share or _NARROW)))

    def highest_floor(self, size: int) -> int:
        """What the least count may be raised to, if there are too many candidates."""
        return math.ceil(size * _BROAD)

    def broad(self, size: int) -> int:
        return max(self.threshold(size), math.ceil(size * _BROAD) * self.admits_the_stark)
