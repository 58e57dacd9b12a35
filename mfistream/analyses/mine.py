"""One snapshot and one query to one report."""

from __future__ import annotations

from dataclasses import replace

from mfistream.analyses.reports import Report, RuleReport
from mfistream.errors import TooManyResultsError
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import Prepared
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import NOTHING
from mfistream.mining.workers import Workers
from mfistream.model.items import decode_item
from mfistream.model.snapshot import Snapshot

_WORK_A_TOP_ITEMSET = 1000


def mine_itemsets(
    snapshot: Snapshot, query: Query, workers: Workers, number: int = 1, prepared: Prepared | None = None
) -> Report:
    return _itemsets(snapshot, query, Budget.of(query, snapshot.transactions, workers), number, prepared)


def mine(
    snapshot: Snapshot, query: Query, workers: Workers, number: int, prepared: Prepared | None
) -> Report | RuleReport:
    """A scheduled report: one that would be too large is withheld, so that the stream can go on."""
    try:
        if query.rules is None:
            return mine_itemsets(snapshot, query, workers, number, prepared)
        budget = Budget.of(query, snapshot.transactions, workers)
        if query.top and not query.has_threshold:
            report = _most_frequent_rules(snapshot, query, query.rules, query.top, budget, number)
        else:
            itemsets = _itemsets(snapshot, replace(query, top=None, sort=None), budget, number, prepared)
            report = itemsets.derive(query.rules, budget, query.top)
        return replace(report, records=report.records.sorted(query.sort, budget=budget)) if query.sort else report
    except TooManyResultsError as error:
        min_count = query.threshold(snapshot.extent.size)
        if query.rules:
            return RuleReport(number, snapshot.extent, min_count, NOTHING, error)
        return Report(number, snapshot.extent, min_count, NOTHING, error, snapshot.transactions, query)


def _itemsets(snapshot: Snapshot, query: Query, budget: Budget, number: int, prepared: Prepared | None) -> Report:
    found, min_count = find_within(budget, snapshot.transactions, query, prepared)
    found = found.sorted(query.sort, budget=budget) if query.sort else found
    return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)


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
        itemsets = _itemsets(snapshot, base, attempt, number, None)
        report = itemsets.derive(wanted, attempt, top, by_lift=False)
        if len(report) == top or len(itemsets) < tried:
            return report
        budget.work = attempt.work
        tried *= 4
        budget.spend(_WORK_A_TOP_ITEMSET * tried)  # in advance, as sorting them cannot be cut short
    raise TooManyResultsError(query.max_itemsets)
