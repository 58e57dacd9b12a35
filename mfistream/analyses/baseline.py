"""What a lane's next report of changes is compared with."""

from collections.abc import Iterator
from dataclasses import replace

from mfistream.analyses.sharing.findings import Findings, Miner
from mfistream.analyses.sharing.series import Series
from mfistream.errors import TooManyResultsError
from mfistream.kernels.mining.picking import growth
from mfistream.mining.changing import SpanChanges, changes_between
from mfistream.mining.difference import difference
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.workers import Workers
from mfistream.model.snapshot import Slides, Snapshot
from mfistream.results.base import Reports
from mfistream.results.itemsets import ChangeReport
from mfistream.results.packed_changes import PackedChanges


class Baseline(Miner):
    """The last report that was not withheld: its itemsets, or just its window until they are needed.

    It moves only as reports are delivered, so mining, which runs ahead, does not look at it.
    """

    def __init__(self, query: Query, threads: int, itemsets: Records) -> None:
        self.query, self._threads = query, threads
        self._known: Records | Snapshot = itemsets
        self.size = itemsets.size
        self.is_latest = True  # no report has been withheld since

    @property
    def itemsets(self) -> Records:
        """In item order."""
        if isinstance(self._known, Snapshot):
            query = replace(self.query, max_itemsets=0)  # it was reported, so no limit may hold it back now
            self._known = _in_item_order(self._known, query, self._budget_for(self._known, query))[0]
        return self._known

    def move_to(self, known: Records | Snapshot, size: int) -> None:
        self._known, self.size = known, size

    def mine_alone(self, snapshot: Snapshot, may_share: bool = False, budget: Budget | None = None) -> Findings:
        try:
            itemsets, min_count = _in_item_order(snapshot, self.query, budget or self._budget_for(snapshot, self.query))
        except TooManyResultsError as error:
            return _WholeWindow(self, error.with_traceback(None), self.query.threshold(snapshot.extent.size))
        return _WholeWindow(self, itemsets, min_count)

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        if not (windows.start or series.has_lead):
            return None
        found = changes_between(series.span(windows.start - 1, windows.stop), self.query, budget)
        return _Steps(self, found) if found.size else None

    def _budget_for(self, snapshot: Snapshot, query: Query) -> Budget:
        return Budget.of(query, snapshot.transactions, Workers(self._threads))


class _WholeWindow(Findings):
    """All of a window's itemsets, or why they are withheld."""

    def __init__(self, baseline: Baseline, itemsets: Records | TooManyResultsError, min_count: int) -> None:
        self._baseline, self._itemsets, self._min_count = baseline, itemsets, min_count
        self.itemsets = itemsets.size if isinstance(itemsets, Records) else 0

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        baseline, itemsets, snapshot = self._baseline, self._itemsets, slides.first
        baseline.is_latest = isinstance(itemsets, Records)
        if not isinstance(itemsets, Records):
            yield [
                ChangeReport(
                    first_number, snapshot.extent, self._min_count, NOTHING, itemsets, too_much=snapshot.transactions
                )
            ]
            return
        changes = difference(baseline.itemsets, itemsets, snapshot.transactions)
        if changes.size:  # otherwise the old one stays, which shows a checkpoint that it need not be saved again
            baseline.move_to(itemsets, itemsets.size)
            yield [ChangeReport(first_number, snapshot.extent, self._min_count, changes, None)]


class _Steps(Findings):
    """How each window differs from the one before, which serves as long as that one was reported."""

    def __init__(self, baseline: Baseline, found: SpanChanges) -> None:
        self._baseline, self._found = baseline, found
        self.size, self.load, self.itemsets = found.size, found.load, found.changes.union.size

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        baseline = self._baseline
        for index in range(slides.reports):
            rest = slides.part(index, slides.reports)
            found = self._found.between(window + index, window + slides.reports)
            most, net = growth(found.changes.counts, found.offsets)
            # The limit is on what a full report would hold.
            if baseline.is_latest and baseline.size + most <= baseline.query.limit:
                if packed := PackedChanges(found, rest, first_number + index):
                    baseline.move_to(rest.at(rest.reports - 1), baseline.size + net)
                    yield packed if len(packed) > 1 else packed[:]
                return
            yield from baseline.mine_alone(rest.first).reports(0, rest, first_number + index)


def _in_item_order(snapshot: Snapshot, query: Query, budget: Budget) -> tuple[Records, int]:
    found, min_count = find_within(budget, snapshot.transactions, query)
    budget.spend(values=sum(map(len, found.pages)))
    return found.sorted("items", budget=budget), min_count
