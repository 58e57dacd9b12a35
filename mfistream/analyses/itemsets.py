"""A window's frequent itemsets."""

from __future__ import annotations

from mfistream.analyses.pipeline import Pipeline
from mfistream.analyses.reports import Report
from mfistream.errors import TooManyResultsError
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import Prepared
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING
from mfistream.model.snapshot import Snapshot


class Itemsets(Pipeline):
    columns = Report.columns

    def mine(self, snapshot: Snapshot, budget: Budget, number: int, prepared: Prepared | None) -> Report:
        return mine_itemsets(snapshot, self.query, budget, number, prepared)

    def withheld(self, snapshot: Snapshot, number: int, min_count: int, error: TooManyResultsError) -> Report:
        return Report(number, snapshot.extent, min_count, NOTHING, error, snapshot.transactions, self.query)


def mine_itemsets(
    snapshot: Snapshot, query: Query, budget: Budget, number: int = 1, prepared: Prepared | None = None
) -> Report:
    found, min_count = find_within(budget, snapshot.transactions, query, prepared)
    found = found.sorted(query.sort, budget=budget) if query.sort else found
    return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)
