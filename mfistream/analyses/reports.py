"""What mining returns: itemsets, rules or changes, and the window that they are exact for."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mfistream.errors import TooManyResultsError
from mfistream.kernels.mining.records import as_tuples
from mfistream.mining.itemsets import find_itemsets
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import Records
from mfistream.mining.top import keep_top
from mfistream.mining.union import Selection
from mfistream.mining.workers import Workers
from mfistream.model.batch import Transactions
from mfistream.model.items import Item, decode_item
from mfistream.model.keys import described
from mfistream.model.quantities import Share, percent, require_whole
from mfistream.model.snapshot import Extent

if TYPE_CHECKING:
    from pandas import DataFrame

Counted = tuple[tuple[Item, ...], int]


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


@dataclass(slots=True, repr=False, eq=False)
class AnyReport:
    """A report's number, `window` and `min_count`. One that a limit `withheld` raises that error when read."""

    columns: ClassVar[Columns]

    number: int
    window: Extent
    min_count: int
    records: Records | Selection
    withheld: TooManyResultsError | None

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

    def _counted(self) -> Iterator[Counted]:
        records = self._readable()
        if isinstance(records, Selection):
            return zip(map(records.union.itemsets.__getitem__, records.rows), records.counts, strict=True)
        items = list(map(decode_item, records.names))
        return chain.from_iterable(as_tuples(page, items) for page in records.expanded())


@dataclass(slots=True, repr=False, eq=False)
class Report(AnyReport):
    """Frequent itemsets. Iterating gives `(items, count)`, with the items as a tuple in item order.

    >>> from mfistream import TransactionWindow
    >>> window = TransactionWindow(None)
    >>> window.extend([["tea", "milk"], ["tea", "milk"], ["tea"]])
    >>> report = window.mine(min_count=2, sort="count")
    >>> dict(report)
    {('tea',): 3, ('milk',): 2, ('milk', 'tea'): 2}
    >>> [(rule.antecedent, rule.consequent, rule.confidence) for rule in report.rules(min_confidence=0.8)]
    [(('milk',), ('tea',), 1.0)]
    """

    columns = Columns("itemset", ("items",), ("count", "support"), ("itemsets",))

    _transactions: Transactions
    _query: Query

    def __iter__(self) -> Iterator[Counted]:
        return self._counted()

    def why_empty(self) -> str:
        try:
            highest = self.highest_count()
        except TooManyResultsError:
            return "Nothing of these sizes is frequent."
        if not highest:
            return "No transaction holds such an itemset. Check `containing` and `min_size`."
        share = f"The highest support is {percent(highest / self.window.size)} (count {highest:,})"
        if highest >= self.min_count:
            return f"No itemset of the target has these sizes. {share}; try `target` all."
        return f"Nothing is frequent. {share}; try `min_count` {math.ceil(highest / 2)}, or `top` 20 with no threshold."

    def _leading(self, rows: int, keep_order: bool) -> Iterable[tuple[Any, ...]]:
        if keep_order:
            return islice(self, rows)
        best = keep_top(self.records.as_records(), Query(top=rows), rows, self.min_count, self.window.size)[0]
        return replace(self, records=best)

    def highest_count(self) -> int:
        """The count of the most frequent itemset of the wanted sizes and items, whatever the threshold."""
        query = replace(self._query, support=None, min_count=None, top=1, target="all", algorithm="search")
        found, count = find_itemsets(self._transactions, query, Workers())
        return count if found.size else 0

    def rules(
        self,
        min_confidence: Share = 0.5,
        *,
        min_lift: Share = 0,
        consequent: Item | Collection[Item] = (),
        top: int | None = None,
    ) -> RuleReport:
        """The rules of these itemsets, with consequents of any size. `top` keeps those of highest lift."""
        if top is not None:
            require_whole("`top`", top)
        budget = Budget.of(self._query, self._transactions, Workers())
        return self.derive(RuleQuery(min_confidence, min_lift, consequent), budget, top)

    def derive(
        self, wanted: RuleQuery, budget: Budget, top: int | None, by_lift: bool = True, subsets: Records | None = None
    ) -> RuleReport:
        from mfistream.mining.rules import derive_rules

        itemsets = self._readable().as_records()
        rules = derive_rules(
            itemsets, self._transactions, self._query, self.min_count, wanted, budget, top, by_lift, subsets
        )
        return RuleReport(self.number, self.window, self.min_count, rules, None)

    def to_pandas(self) -> DataFrame:
        """Columns `support`, `itemsets` (frozensets) and `count`, which mlxtend's `association_rules` takes."""
        import pandas

        rows = [(count / self.window.size, frozenset(items), count) for items, count in self]
        return pandas.DataFrame(rows, columns=["support", "itemsets", "count"])


@dataclass(slots=True, repr=False, eq=False)
class RuleReport(AnyReport):
    """Association rules. Iterating gives `Rule` tuples."""

    columns = Columns("rule", Rule._fields[:2], Rule._fields[2:], ("rules",))

    def why_empty(self) -> str:
        return "No rules. Try a lower `support` or `min_confidence`."

    def _leading(self, rows: int, keep_order: bool) -> Iterable[tuple[Any, ...]]:
        return islice(
            self if keep_order else replace(self, records=self.records.as_records().sorted("count", keep=rows)), rows
        )

    def __iter__(self) -> Iterator[Rule]:
        from mfistream.kernels.analyses.rules import as_rules

        rules = self._readable().as_records()
        items, make = list(map(decode_item, rules.names)), partial(tuple.__new__, Rule)
        return chain.from_iterable(as_rules(page, items, self.window.size, make) for page in rules.pages)

    def to_pandas(self) -> DataFrame:
        """One row a rule, under mlxtend's column names."""
        import pandas

        rows = [(frozenset(rule.antecedent), frozenset(rule.consequent), *rule[2:]) for rule in self]
        return pandas.DataFrame(rows, columns=["antecedents", "consequents", *Rule._fields[2:]])


@dataclass(slots=True, repr=False, eq=False)
class ChangeReport(AnyReport):
    """The itemsets that `entered` or `left` since the last report, in item order, each with its count now."""

    columns = Columns("change", ("items",), ("count", "support"), ("entered", "left"))

    def _leading(self, rows: int, keep_order: bool) -> Iterable[tuple[Any, ...]]:
        return heapq.nlargest(rows, self, key=lambda change: change[2])

    @property
    def entered(self) -> list[Counted]:
        return [(items, count) for items, count in self._counted() if count >= 0]

    @property
    def left(self) -> list[Counted]:
        return [(items, ~count) for items, count in self._counted() if count < 0]

    def __iter__(self) -> Iterator[tuple[str, tuple[Item, ...], int]]:
        """Each change as `("+" or "-", items, count)`."""
        return (("+", items, count) if count >= 0 else ("-", items, ~count) for items, count in self._counted())
