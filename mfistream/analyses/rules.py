"""A window's association rules."""

from __future__ import annotations

from dataclasses import replace

from mfistream.analyses.itemsets import OneReport, mine_itemsets
from mfistream.analyses.pipeline import Pipeline
from mfistream.analyses.reports import RuleReport
from mfistream.analyses.series import Series
from mfistream.analyses.tasks import Findings
from mfistream.errors import TooManyResultsError
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import NOTHING
from mfistream.model.items import decode_item
from mfistream.model.snapshot import Snapshot

_WORK_A_TOP_ITEMSET = 1000


class Rules(Pipeline):
    columns = RuleReport.columns

    def mine_alone(self, series: Series, snapshot: Snapshot, is_sliding: bool, budget: Budget) -> Findings:
        query = self.query
        assert query.rules
        try:
            if query.top and not query.has_threshold:
                report = _most_frequent_rules(snapshot, query, query.rules, query.top, budget)
            else:
                itemsets = mine_itemsets(snapshot, replace(query, top=None, sort=None), budget, is_sliding)
                report = itemsets.derive(query.rules, budget, query.top)
            if query.sort:
                report.records = report.records.as_records().sorted(query.sort, budget=budget)
        except TooManyResultsError as error:
            min_count = query.threshold(snapshot.extent.size)
            report = RuleReport(1, snapshot.extent, min_count, NOTHING, error.with_traceback(None))
        return OneReport(report)

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        return None


def _most_frequent_rules(snapshot: Snapshot, query: Query, wanted: RuleQuery, top: int, budget: Budget) -> RuleReport:
    """Take more and more of the top itemsets, until enough of their rules pass."""
    min_size = max(query.min_size, min(2, query.sizes.stop - 1))  # single items make no rules
    containing = [decode_item(name) for name in (*query.required_names, *wanted.consequent_names)]
    tried = top
    while tried <= query.limit:
        base = replace(query, top=tried, min_size=min_size, containing=containing, sort=None)
        attempt = budget.share()  # its memory is free again afterwards
        itemsets = mine_itemsets(snapshot, base, attempt)
        report = itemsets.derive(wanted, attempt, top, by_lift=False)
        if len(report) == top or len(itemsets) < tried:
            return report
        budget.work = attempt.work
        tried *= 4
        budget.spend(_WORK_A_TOP_ITEMSET * tried)  # in advance, as sorting them cannot be cut short
    raise TooManyResultsError(query.max_itemsets)
