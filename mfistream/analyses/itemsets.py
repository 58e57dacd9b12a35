"""A window's frequent itemsets."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from mfistream.analyses.analysis import Burst
from mfistream.analyses.pipeline import Pipeline
from mfistream.analyses.reports import AnyReport, Report
from mfistream.analyses.series import Series
from mfistream.analyses.tasks import Findings
from mfistream.errors import TooManyResultsError
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import SPAN_VALUES, Budget, TooCostlyError
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, SHORTEST_RECORD
from mfistream.mining.sliding import Counts, count_in_each
from mfistream.model.snapshot import Slides, Snapshot


class Itemsets(Pipeline):
    columns = Report.columns

    def mine_alone(self, series: Series, snapshot: Snapshot, is_sliding: bool, budget: Budget) -> Findings:
        try:
            return OneReport(mine_itemsets(snapshot, self.query, budget, is_sliding))
        except TooManyResultsError as error:
            min_count, cause = self.query.threshold(snapshot.extent.size), error.with_traceback(None)
            return OneReport(Report(1, snapshot.extent, min_count, NOTHING, cause, snapshot.transactions, self.query))

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        if len(windows) == 1:
            return None
        counts = count_in_each(series.span(windows.start, windows.stop), self.query, budget)
        return SharedItemsets(counts, self.query) if counts.size else None


class OneReport(Findings):
    def __init__(self, report: AnyReport) -> None:
        self._report = report
        self.values = SPAN_VALUES if report.withheld else report.records.size

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Burst]:
        self._report.number = first_number
        yield [self._report]


class SharedItemsets(Findings):
    def __init__(self, counts: Counts, query: Query) -> None:
        self._counts, self._query = counts, query
        self.size, self.values = counts.size, counts.values

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Burst]:
        for index in range(slides.reports):
            yield [self.report(window + index, slides.at(index), first_number + index)]

    def report(self, window: int, snapshot: Snapshot, number: int) -> Report:
        query = self._query
        selection, min_count = self._counts.select(window, query)
        found = selection.as_records().sorted(query.sort) if query.top and query.sort else selection
        return Report(number, snapshot.extent, min_count, found, None, snapshot.transactions, query)


def mine_itemsets(snapshot: Snapshot, query: Query, budget: Budget, is_sliding: bool = False) -> Report:
    found, min_count = find_within(budget, snapshot.transactions, query)
    if query.sort:
        found = found.sorted(query.sort, budget=budget)
    elif is_sliding and query.algorithm == "search" and not query.top and SHORTEST_RECORD * found.size <= SPAN_VALUES:
        # As it would be among others. A result that is too large for that is always mined alone, and may stay as it is.
        with suppress(TooCostlyError):
            found = found.sorted("items", budget=Budget(budget.workers, query.max_itemsets, budget.work, SPAN_VALUES))
    return Report(1, snapshot.extent, min_count, found, None, snapshot.transactions, query)
