"""What to mine."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, get_args

from mfistream.errors import SettingError
from mfistream.kernels.inputs.collect import encode_item
from mfistream.mining.globs import Globs
from mfistream.model.items import Item
from mfistream.model.quantities import Share, parse_share, require_whole

Target = Literal["all", "closed", "maximal"]
Algorithm = Literal["search", "levelwise"]
Order = Literal["count", "size", "items"]
Rank = Literal["lift", "confidence", "leverage", "count"]

MAX_ITEMSETS = 20_000_000
_NO_SIZE_BOUND = 2**31


def _names(items: Item | Collection[Item]) -> list[bytes]:
    return sorted({encode_item(item) for item in ([items] if isinstance(items, Item) else items)})


def require_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise SettingError(
            f"{name} is {'one of ' * (len(get_args(choices)) > 1)}{', '.join(get_args(choices))}, not {value!r}"
        )


@dataclass(frozen=True)
class RuleQuery:
    """Which association rules to derive.

    :param consequent: An item, or several, that every consequent must hold.
    :param if_: A glob, or several. Every item of an antecedent matches one of them.
    :param then: Likewise for a consequent.
    :param significant: Keep only rules with a single consequent that beat chance and each simpler rule.
    :param rank: The order of the rules, and what `top` keeps.
    """

    min_confidence: Share = 0.5
    min_lift: Share = 0
    consequent: Item | Collection[Item] = ()
    if_: Item | Collection[Item] = ()
    then: Item | Collection[Item] = ()
    significant: bool = False
    rank: Rank | None = None

    def __post_init__(self) -> None:
        if not 0 <= parse_share(self.min_confidence) <= 1:
            raise SettingError(f"a confidence is from 0 to 1, like 0.8 or 80%, not {self.min_confidence}")
        if parse_share(self.min_lift) < 0:
            raise SettingError(f"a lift is 0 or more, not {self.min_lift}")
        require_choice("`rank`", self.rank or "lift", Rank)

    @cached_property
    def consequent_names(self) -> list[bytes]:
        return _names(self.consequent)

    @cached_property
    def antecedents(self) -> Globs:
        return Globs.of(self.if_) or Globs.of("*")

    @cached_property
    def consequents(self) -> Globs:
        return Globs.of(self.then) or Globs.of("*")

    @property
    def anchors(self) -> Globs | None:
        """Every rule has an item that matches these: the globs of the side that is likely to have fewer."""
        sides = [side for side in (self.consequents, self.antecedents) if "*" not in side.patterns]
        return min(sides, key=lambda side: not side.are_literal, default=None)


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
    :param rules: Report the itemsets' rules instead. With a threshold, `top` then goes by their rank.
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
        require_choice("`target`", self.target, Target)
        require_choice("`algorithm`", self.algorithm, Algorithm)
        require_choice("`sort`", self.sort or "count", Order)
        self._check_threshold()
        if self.rules:
            self._check_rules(self.rules)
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

    def _check_rules(self, rules: RuleQuery) -> None:
        if not self.has_threshold and (rules.significant or rules.rank not in (None, "count")):
            option = "`significant`" if rules.significant else f"`rank` {rules.rank}"
            raise SettingError(f"{option} judges all the rules above a threshold: add `support` or `min_count`")
        if rules.rank and self.sort and not self.top:
            raise SettingError("`rank` and `sort` both give the order: drop one, or add `top`")

    @cached_property
    def _share(self) -> Fraction | None:
        return None if self.support is None else parse_share(self.support)

    @property
    def has_threshold(self) -> bool:
        return self.support is not None or self.min_count is not None

    @property
    def needs_previous(self) -> bool:
        """Whether each window comes with the one before it."""
        return False

    @property
    def reading(self) -> dict[str, Any]:
        """The input settings that follow from it."""
        return {}

    @property
    def remedies(self) -> list[str]:
        """For a withheld report, if they are not those of mining."""
        return []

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
