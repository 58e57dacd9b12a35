"""One snapshot and one query to one report."""

from __future__ import annotations

from dataclasses import replace

from mfistream.errors import TooManyResultsError
from mfistream.mining.itemsets import find_itemsets
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING
from mfistream.mining.reports import Report, RuleReport
from mfistream.mining.workers import Workers
from mfistream.snapshot import Snapshot


def mine_itemsets(snapshot: Snapshot, query: Query, workers: Workers, number: int = 1) -> Report:
    found, min_count = find_itemsets(snapshot.transactions, query, workers)
    found = found.sorted(query.sort) if query.sort else found
    return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)


def mine(snapshot: Snapshot, query: Query, workers: Workers, number: int) -> Report | RuleReport:
    """A scheduled report: one that would be too large is withheld, so that the stream can go on."""
    try:
        if query.rules is None:
            return mine_itemsets(snapshot, query, workers, number)
        by_lift = query.top if query.has_threshold else None
        base = replace(query, top=None) if by_lift else query
        if base.top and base.sizes.stop > 2:
            base = replace(base, min_size=max(2, base.min_size))  # single items make no rules
        itemsets = mine_itemsets(snapshot, replace(base, sort=None), workers, number)
        return itemsets.derive(query.rules, by_lift, query.sort, workers)
    except TooManyResultsError as error:
        min_count = query.threshold(snapshot.extent.size)
        if query.rules:
            return RuleReport(number, snapshot.extent, min_count, NOTHING, error)
        return Report(number, snapshot.extent, min_count, NOTHING, error, snapshot.transactions, query)
