"""What to mine."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, get_args

from mfistream.errors import SettingError
from mfistream.kernels.inputs.collect import encode_item
from mfistream.model.items import Item
from mfistream.model.quantities import Share, parse_share, require_whole

Target = Literal["all", "closed", "maximal"]
Algorithm = Literal["search", "levelwise"]
Order = Literal["count", "size", "items"]

MAX_ITEMSETS = 20_000_000
_NO_SIZE_BOUND = 2**31


def _names(items: Item | Collection[Item]) -> list[bytes]:
    return sorted({encode_item(item) for item in ([items] if isinstance(items, Item) else items)})


def _require_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise SettingError(f"{name} is one of {', '.join(get_args(choices))}, not {value!r}")


@dataclass(frozen=True)
class RuleQuery:
    """Which association rules to derive. A rule's consequent must hold every item of `consequent`."""

    min_confidence: Share = 0.5
    min_lift: Share = 0
    consequent: Item | Collection[Item] = ()

    def __post_init__(self) -> None:
        if not 0 <= parse_share(self.min_confidence) <= 1:
            raise SettingError(f"a confidence is from 0 to 1, like 0.8 or 80%, not {self.min_confidence}")
        if parse_share(self.min_lift) < 0:
            raise SettingError(f"a lift is 0 or more, not {self.min_lift}")

    @cached_property
    def consequent_names(self) -> list[bytes]:
        return _names(self.consequent)


@dataclass(frozen=True)
class Query:
    """A threshold, and which of the itemsets that reach it to report.

    :param support: The least share of the window: `0.02` or `"2%"`. The count is rounded up, exactly.
    :param min_count: The least number of transactions. With `support` too, the higher count applies.
    :param top: Keep this many, the most frequent; ties go to the shorter, then by item order.
    :param target: `"closed"` and `"maximal"` are judged before the sizes and `containing`.
    :param containing: An item, or several, that every itemset must hold.
    :param sort: The order of the results; by default the search's own.
    :param algorithm: `"levelwise"` is the paper's own generation phase. It finds the same itemsets.
    :param max_itemsets: A larger result is refused; 0 lifts the limit.
    :param rules: Report the itemsets' rules instead. With a threshold, `top` then goes by lift.
    """

    support: Share | None = None
    min_count: int | None = None
    top: int | None = None
    target: Target = "all"
    min_size: int = 1
    max_size: int | None = None
    containing: Item | Collection[Item] = ()
    sort: Order | None = None
    algorithm: Algorithm = "search"
    max_itemsets: int = MAX_ITEMSETS
    rules: RuleQuery | None = None

    def __post_init__(self) -> None:
        for name in ("min_count", "top", "min_size", "max_size"):
            if getattr(self, name) is not None:
                require_whole(f"`{name}`", getattr(self, name))
        require_whole("`max_itemsets`", self.max_itemsets, least=0)
        _require_choice("`target`", self.target, Target)
        _require_choice("`algorithm`", self.algorithm, Algorithm)
        _require_choice("`sort`", self.sort or "count", Order)
        self._check_threshold()
        if not self.sizes:
            raise SettingError("`min_size` is above `max_size`, so no itemset could be reported")
        if self.top and self.top > self.limit:
            raise SettingError(f"`top` is above the limit of {self.max_itemsets:,}: raise `max_itemsets` too")

    def _check_threshold(self) -> None:
        if not self.has_threshold and self.top is None:
            raise SettingError("say what is frequent: give `support`, `min_count` or `top` (try `top` 20)")
        if not self.has_threshold and self.algorithm == "levelwise":
            raise SettingError("the level-wise method needs a threshold: add `support` or `min_count`")
        if self._share is not None and not 0 < self._share <= 1:
            advice = ""
            if self._share > 1 and "%" not in str(self.support):
                meant = [f"`support` {self.support}%"] * (self._share <= 100)
                meant += [f"`min_count` {self._share}"] * (self._share.denominator == 1)
                advice = f"; did you mean {' or '.join(meant)}?" if meant else ""
            raise SettingError(f"`support` is a share above 0 and at most 1, not {self.support}{advice}")

    @cached_property
    def _share(self) -> Fraction | None:
        return None if self.support is None else parse_share(self.support)

    @property
    def has_threshold(self) -> bool:
        return self.support is not None or self.min_count is not None

    @cached_property
    def sizes(self) -> range:
        return range(self.min_size, min(self.max_size or _NO_SIZE_BOUND, _NO_SIZE_BOUND) + 1)

    @cached_property
    def required_names(self) -> list[bytes]:
        return _names(self.containing)

    @property
    def limit(self) -> float:
        return self.max_itemsets or math.inf

    def threshold(self, size: int) -> int:
        """The minimum count in a window of `size` transactions.

        >>> Query(support=0.28).threshold(25)
        7
        """
        if self._share is None:
            return self.min_count or 1
        return max(self.min_count or 1, -(-size * self._share.numerator // self._share.denominator))
