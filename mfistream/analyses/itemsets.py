"""A window's frequent itemsets."""

from collections.abc import Iterator

from mfistream.analyses.sharing.findings import Findings, Miner, OneReport
from mfistream.analyses.sharing.pipeline import Pipeline
from mfistream.analyses.sharing.series import Series
from mfistream.errors import TooManyResultsError
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING
from mfistream.mining.sliding import Counts, as_if_shared, count_in_each, load_of_one
from mfistream.model.snapshot import Slides, Snapshot
from mfistream.model.span import Span
from mfistream.results.base import Reports
from mfistream.results.itemsets import Report


class Itemsets(Pipeline, Miner):
    noun = "itemset"

    def miner_for(self, lane: bytes) -> Miner:
        return self

    def mine_alone(self, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        try:
            if may_share:
                return OneReport(*mine_one_of_many(snapshot, self.query, budget))
            return OneReport(mine_itemsets(snapshot, self.query, budget))
        except TooManyResultsError as error:
            min_count, cause = self.query.threshold(snapshot.extent.size), error.with_traceback(None)
            rows = snapshot.transactions
            return OneReport(Report(1, snapshot.extent, min_count, NOTHING, cause, rows, self.query, too_much=rows))

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        return shared_itemsets(series, windows, self.query, budget)


class SharedItemsets(Findings):
    def __init__(self, span: Span, counts: Counts, query: Query) -> None:
        self.span, self.counts, self._query = span, counts, query
        self.size, self.load, self.itemsets = counts.size, counts.load, counts.union.size

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        for index in range(slides.reports):
            yield [self.report(window + index, slides.at(index), first_number + index)]

    def report(self, window: int, snapshot: Snapshot, number: int) -> Report:
        query = self._query
        selection, min_count = self.counts.select(window, query)
        found = selection.as_records().sorted(query.sort) if query.top and query.sort else selection
        return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)


def shared_itemsets(series: Series, windows: range, query: Query, budget: Budget) -> SharedItemsets | None:
    if len(windows) == 1:
        return None
    span = series.span(windows.start, windows.stop)
    counts = count_in_each(span, query, budget)
    return SharedItemsets(span, counts, query) if counts.size else None


def mine_itemsets(snapshot: Snapshot, query: Query, budget: Budget) -> Report:
    found, min_count = find_within(budget, snapshot.transactions, query)
    found = found.sorted(query.sort, budget=budget) if query.sort else found
    return Report(1, snapshot.extent, min_count, found, None, snapshot.transactions, query)


def mine_one_of_many(snapshot: Snapshot, query: Query, budget: Budget) -> tuple[Report, float]:
    """The report of a window that might have been mined with others, and the load that it would have put on that."""
    report = mine_itemsets(snapshot, query, budget)
    if not (query.sort or query.top):
        if (in_order := as_if_shared(report.records.as_records(), query, budget)) is None:
            return report, 1
        report.records = in_order
    return report, load_of_one(len(report))
