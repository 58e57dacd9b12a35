"""Reports of association rules."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

lazy import pandas
lazy from pandas import DataFrame

from mfistream.extras import require_extra
from mfistream.kernels.analyses.rules import as_rules
from mfistream.kernels.mining.ordering import pick
from mfistream.model.items import Item, decode_item
from mfistream.results.base import AnyReport, Columns


class Rule(NamedTuple):
    """`antecedent => consequent`. `count` and `support` are those of both sides together."""

    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float


class SignificantRule(NamedTuple):
    """A `Rule` with its `p` against chance: Fisher's, one-sided and not corrected."""

    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float
    p: float


def columns_of_rules(significant: bool) -> Columns:
    fields = (SignificantRule if significant else Rule)._fields
    return Columns("rule", fields[:2], fields[2:], ("rules",))


@dataclass(slots=True, repr=False, eq=False)
class _AnyRules(AnyReport):
    significant: bool = False

    @property
    def columns(self) -> Columns:
        return columns_of_rules(self.significant)

    def _rules(self) -> Iterator[Any]:
        rules, size = self._readable().as_records(), self.window.size
        items = list(map(decode_item, rules.names))
        make = partial(tuple.__new__, SignificantRule if self.significant else Rule)
        return chain.from_iterable(as_rules(page, items, size, self.significant, make) for page in rules.pages)


class RuleReport(_AnyRules):
    """Association rules. Iterating gives `Rule` tuples, or `SignificantRule`s."""

    __slots__ = ()

    def why_empty(self) -> str:
        if self.significant:
            return "No rule is significant. A lower `support` or `min_confidence` lets more be tested."
        return "No rules. Try a lower `support` or `min_confidence`."

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return islice(
            self if self.is_ranked else replace(self, records=self.records.as_records().sorted("count", keep=rows)),
            rows,
        )

    def __iter__(self) -> Iterator[Any]:
        return self._rules()

    def to_pandas(self) -> DataFrame:
        """One row a rule, under mlxtend's column names."""
        require_extra("pandas")
        rows = [(frozenset(rule.antecedent), frozenset(rule.consequent), *rule[2:]) for rule in self]
        return pandas.DataFrame(rows, columns=["antecedents", "consequents", *self.columns.measures])


class RuleChanges(_AnyRules):
    """The rules that `entered` or `left` since the last report, in item order, each with its measures now."""

    __slots__ = ()

    @property
    def columns(self) -> Columns:
        return super().columns.signed()

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return ((sign, *rule) for sign, rule in heapq.nlargest(rows, self, key=lambda change: change[1].count))

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """Each change as `("+" or "-", rule)`."""
        page, starts = self._readable().as_records().flat()
        return zip(("+-"[count < 0] for count in pick(page, starts[:-1])), self._rules(), strict=True)

    @property
    def entered(self) -> list[Any]:
        return [rule for sign, rule in self if sign == "+"]

    @property
    def left(self) -> list[Any]:
        return [rule for sign, rule in self if sign == "-"]
