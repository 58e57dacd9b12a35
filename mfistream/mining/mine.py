"""One snapshot and one query to one report."""

from __future__ import annotations

from dataclasses import replace

from mfistream.errors import TooManyResultsError
from mfistream.items import decode_item
from mfistream.mining.itemsets import find_itemsets
from mfistream.mining.preparing import Prepared
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import NOTHING
from mfistream.mining.reports import Report, RuleReport
from mfistream.mining.workers import Workers
from mfistream.snapshot import Snapshot


def mine_itemsets(
    snapshot: Snapshot, query: Query, workers: Workers, number: int = 1, prepared: Prepared | None = None
) -> Report:
    found, min_count = find_itemsets(snapshot.transactions, query, workers, prepared)
    found = found.sorted(query.sort) if query.sort else found
    return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)


def mine(
    snapshot: Snapshot, query: Query, workers: Workers, number: int, prepared: Prepared | None
) -> Report | RuleReport:
    """A scheduled report: one that would be too large is withheld, so that the stream can go on."""
    try:
        if query.rules is None:
            return mine_itemsets(snapshot, query, workers, number, prepared)
        if query.top and not query.has_threshold:
            return _most_frequent_rules(snapshot, query, query.rules, query.top, workers, number)
        itemsets = mine_itemsets(snapshot, replace(query, top=None, sort=None), workers, number, prepared)
        return itemsets.derive(query.rules, query.top, query.sort, workers)
    except TooManyResultsError as error:
        min_count = query.threshold(snapshot.extent.size)
        if query.rules:
            return RuleReport(number, snapshot.extent, min_count, NOTHING, error)
        return Report(number, snapshot.extent, min_count, NOTHING, error, snapshot.transactions, query)


def _most_frequent_rules(
    snapshot: Snapshot, query: Query, wanted: RuleQuery, top: int, workers: Workers, number: int
) -> RuleReport:
    """Take more and more of the top itemsets, until enough of their rules pass."""
    min_size = max(query.min_size, min(2, query.sizes.stop - 1))  # single items make no rules
    containing = [decode_item(name) for name in (*query.required_names, *wanted.consequent_names)]
    tried = top
    while tried <= query.limit:
        base = replace(query, top=tried, min_size=min_size, containing=containing, sort=None)
        itemsets = mine_itemsets(snapshot, base, workers, number)
        report = itemsets.derive(wanted, None, None, workers)
        if len(report) >= top or len(itemsets) < tried:
            kept = report.records.sorted("count", keep=top)
            return replace(report, records=kept.sorted(query.sort) if query.sort else kept)
        tried *= 4
    raise TooManyResultsError(query.max_itemsets)
