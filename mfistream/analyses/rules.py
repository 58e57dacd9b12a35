"""A window's association rules."""

from __future__ import annotations

from dataclasses import replace

from mfistream.analyses.itemsets import mine_itemsets
from mfistream.analyses.pipeline import Pipeline
from mfistream.analyses.reports import RuleReport
from mfistream.errors import TooManyResultsError
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import Prepared
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import NOTHING
from mfistream.model.items import decode_item
from mfistream.model.snapshot import Snapshot

_WORK_A_TOP_ITEMSET = 1000


class Rules(Pipeline):
    columns = RuleReport.columns

    def mine(self, snapshot: Snapshot, budget: Budget, number: int, prepared: Prepared | None) -> RuleReport:
        query = self.query
        assert query.rules
        if query.top and not query.has_threshold:
            report = _most_frequent_rules(snapshot, query, query.rules, query.top, budget, number)
        else:
            itemsets = mine_itemsets(snapshot, replace(query, top=None, sort=None), budget, number, prepared)
            report = itemsets.derive(query.rules, budget, query.top)
        return replace(report, records=report.records.sorted(query.sort, budget=budget)) if query.sort else report

    def withheld(self, snapshot: Snapshot, number: int, min_count: int, error: TooManyResultsError) -> RuleReport:
        return RuleReport(number, snapshot.extent, min_count, NOTHING, error)


def _most_frequent_rules(
    snapshot: Snapshot, query: Query, wanted: RuleQuery, top: int, budget: Budget, number: int
) -> RuleReport:
    """Take more and more of the top itemsets, until enough of their rules pass."""
    min_size = max(query.min_size, min(2, query.sizes.stop - 1))  # single items make no rules
    containing = [decode_item(name) for name in (*query.required_names, *wanted.consequent_names)]
    tried = top
    while tried <= query.limit:
        base = replace(query, top=tried, min_size=min_size, containing=containing, sort=None)
        attempt = budget.share()  # its memory is free again afterwards
        itemsets = mine_itemsets(snapshot, base, attempt, number)
        report = itemsets.derive(wanted, attempt, top, by_lift=False)
        if len(report) == top or len(itemsets) < tried:
            return report
        budget.work = attempt.work
        tried *= 4
        budget.spend(_WORK_A_TOP_ITEMSET * tried)  # in advance, as sorting them cannot be cut short
    raise TooManyResultsError(query.max_itemsets)
