"""Reports of itemsets, and of their changes."""

import heapq
import math
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

lazy import pandas
lazy from pandas import DataFrame

from mfistream.errors import TooManyResultsError
from mfistream.extras import require_extra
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
from mfistream.model.quantities import Share, percent, require_whole
from mfistream.results.base import AnyReport, Columns
lazy from mfistream.mining.rules import derive_rules
lazy from mfistream.results.rules import RuleReport

type Counted = tuple[tuple[Item, ...], int]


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
        return _counted(self._readable())

    def __post_init__(self) -> None:
        self.is_ranked = bool(self._query.sort or self._query.top)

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

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        if self.is_ranked:
            return islice(self, rows)
        best = keep_top(self.records.as_records(), Query(top=rows), rows, self.min_count, self.window.size)[0]
        return replace(self, records=best)

    def highest_count(self) -> int:
        """The count of the most frequent itemset of the wanted sizes and items, whatever the threshold."""
        query = replace(self._query, support=None, min_count=None, top=1, target="all", algorithm="search")
        found, count = find_itemsets(self._transactions, query, Workers())
        return count if found.size else 0

    def rules(self, min_confidence: Share = 0.5, *, top: int | None = None, **others: Any) -> RuleReport:
        """The rules of these itemsets. `RuleQuery` describes the arguments, and `top` goes by `rank` or lift."""
        if top is not None:
            require_whole("`top`", top)
        budget = Budget.of(self._query, self._transactions, Workers())
        return self.derive(RuleQuery(min_confidence, **others), budget, top)

    def derive(self, wanted: RuleQuery, budget: Budget, top: int | None, subsets: Records | None = None) -> RuleReport:
        itemsets = self._readable().as_records()
        rules = derive_rules(itemsets, self._transactions, self._query, self.min_count, wanted, budget, top, subsets)
        is_ranked = bool(top or wanted.rank)
        return RuleReport(
            self.number, self.window, self.min_count, rules, None, wanted.significant, is_ranked=is_ranked
        )

    def to_pandas(self) -> DataFrame:
        """Columns `support`, `itemsets` (frozensets) and `count`, which mlxtend's `association_rules` takes."""
        require_extra("pandas")
        itemsets, counts = [], array("q")
        for items, count in self:
            itemsets.append(frozenset(items))
            counts.append(count)
        frame = pandas.DataFrame(
            {"itemsets": pandas.Series(itemsets, dtype=object), "count": pandas.Series(counts, dtype="int64")}
        )
        frame.insert(0, "support", frame["count"] / self.window.size)
        return frame


@dataclass(slots=True, repr=False, eq=False)
class ChangeReport(AnyReport):
    """The itemsets that `entered` or `left` since the last report, in item order, each with its count now."""

    columns = Report.columns.signed()

    def _leading(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return heapq.nlargest(rows, self, key=lambda change: change[2])

    @property
    def entered(self) -> list[Counted]:
        return [(items, count) for items, count in _counted(self._readable()) if count >= 0]

    @property
    def left(self) -> list[Counted]:
        return [(items, ~count) for items, count in _counted(self._readable()) if count < 0]

    def __iter__(self) -> Iterator[tuple[str, tuple[Item, ...], int]]:
        """Each change as `("+" or "-", items, count)`."""
        return (
            ("+", items, count) if count >= 0 else ("-", items, ~count) for items, count in _counted(self._readable())
        )


def _counted(records: Records | Selection) -> Iterator[Counted]:
    if isinstance(records, Selection):
        return zip(map(records.union.itemsets.__getitem__, records.rows), records.counts, strict=True)
    items = list(map(decode_item, records.names))
    return chain.from_iterable(as_tuples(page, items) for page in records.expanded())
