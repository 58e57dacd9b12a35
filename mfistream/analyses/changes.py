"""What entered and left since the last report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mfistream.analyses.analysis import Burst
from mfistream.analyses.bursts import ChangeBurst
from mfistream.analyses.pipeline import Pipeline
from mfistream.analyses.reports import ChangeReport
from mfistream.analyses.series import Series, added_by
from mfistream.analyses.tasks import Findings, Task
from mfistream.errors import SettingError, TooManyResultsError
from mfistream.kernels.mining.picking import growth
from mfistream.mining.difference import difference
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.sliding import SpanChanges, changes_between
from mfistream.mining.workers import Workers
from mfistream.model.snapshot import Slides, Snapshot

_MOST_LEADS = 1000  # any further keys are compared with their baselines, which takes less memory


class Baseline:
    """A lane's last report that was not withheld: its itemsets, or just its window until they are needed."""

    def __init__(self, query: Query, threads: int, itemsets: Records) -> None:
        self._query, self._threads = query, threads
        self._known: Records | Snapshot = itemsets
        self.size = itemsets.size
        self.is_latest = True  # no report has been withheld since

    @property
    def itemsets(self) -> Records:
        """In item order."""
        if isinstance(self._known, Snapshot):
            query = replace(self._query, max_itemsets=0)  # it was reported, so no limit may hold it back now
            self._known = _in_item_order(self._known, query, self.budget_for(self._known, query))[0]
        return self._known

    def budget_for(self, snapshot: Snapshot, query: Query) -> Budget:
        return Budget.of(query, snapshot.transactions, Workers(self._threads))

    def move_to(self, known: Records | Snapshot, size: int) -> None:
        self._known, self.size = known, size


class Changes(Pipeline):
    columns = ChangeReport.columns

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        if query.rules:
            raise SettingError("`changes` follows itemsets, not rules: drop one of `changes` and `rules`")
        if query.sort not in (None, "items"):
            raise SettingError("changes are always in item order: drop `sort`")
        super().__init__(query, threads, overlap)
        self._lanes: dict[bytes, Baseline] = {}
        self._leads: dict[bytes, Snapshot] = {}  # the window that came due last in each lane

    def baselines(self) -> dict[bytes, Records]:
        return {lane: baseline.itemsets for lane, baseline in self._lanes.items()}

    def restore(self, baselines: dict[bytes, Records]) -> None:
        self._lanes = {lane: Baseline(self.query, self.threads, itemsets) for lane, itemsets in baselines.items()}

    def forget(self, lane: bytes) -> None:
        super().forget(lane)
        self._lanes.pop(lane, None)
        self._leads.pop(lane, None)

    def close(self) -> None:
        super().close()
        self._leads.clear()

    def begin_series(self, slides: Slides) -> Series:
        if slides.lane not in self._lanes:
            self._lanes[slides.lane] = Baseline(self.query, self.threads, NOTHING)
        lead = self._leads.pop(slides.lane, None)
        if lead and added_by(lead, slides.first) is None:
            lead = None
        return _ComparedSeries(self.query, slides.first, lead, self._lanes[slides.lane])

    def note_enlisted(self, task: Task) -> None:
        if len(self._leads) < _MOST_LEADS or task.lane in self._leads:
            self._leads[task.lane] = task.series.last

    def may_share(self, slides: Slides) -> bool:
        return self.query.algorithm == "search"

    def most_windows(self, series: Series) -> int:
        return super().most_windows(series) if series.has_lead else 1

    def mine_alone(self, series: Series, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        assert isinstance(series, _ComparedSeries)
        return _WholeWindow(snapshot, self.query, series.baseline, budget)

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        assert isinstance(series, _ComparedSeries)
        if not (windows.start or series.has_lead):
            return None
        found = changes_between(series.span(windows.start - 1, windows.stop), self.query, budget)
        return _Steps(found, self.query, series.baseline) if found.size else None


class _ComparedSeries(Series):
    """It keeps its lane's baseline, as the lane may be forgotten before the series' last report is handed on."""

    def __init__(self, query: Query, first: Snapshot, lead: Snapshot | None, baseline: Baseline) -> None:
        super().__init__(query, first, lead)
        self.baseline = baseline


class _WholeWindow(Findings):
    """All of a window's itemsets, to compare with the baseline."""

    def __init__(self, snapshot: Snapshot, query: Query, baseline: Baseline, budget: Budget) -> None:
        self._baseline, self._withheld = baseline, None
        try:
            self._itemsets, self._min_count = _in_item_order(snapshot, query, budget)
        except TooManyResultsError as error:
            self._withheld, self._min_count = error.with_traceback(None), query.threshold(snapshot.extent.size)

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Burst]:
        baseline, snapshot = self._baseline, slides.first
        baseline.is_latest = not self._withheld
        if self._withheld:
            yield [ChangeReport(first_number, snapshot.extent, self._min_count, NOTHING, self._withheld)]
            return
        changes = difference(baseline.itemsets, self._itemsets, snapshot.transactions)
        if changes.size:  # otherwise the old one stays, which shows a checkpoint that it need not be saved again
            baseline.move_to(self._itemsets, self._itemsets.size)
            yield [ChangeReport(first_number, snapshot.extent, self._min_count, changes, None)]


class _Steps(Findings):
    """How each window differs from the one before, which serves as long as that one was reported."""

    def __init__(self, found: SpanChanges, query: Query, baseline: Baseline) -> None:
        self._found, self._query, self._baseline = found, query, baseline
        self.size, self.load = found.size, found.load

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Burst]:
        baseline, query = self._baseline, self._query
        for index in range(slides.reports):
            found, rest = (
                self._found.between(window + index, window + slides.reports),
                slides.part(index, slides.reports),
            )
            most, net = growth(found.changes.counts, found.offsets)
            # The limit is on what a full report would hold.
            if baseline.is_latest and baseline.size + most <= query.limit:
                if burst := ChangeBurst(found, rest, first_number + index):
                    baseline.move_to(rest.at(rest.reports - 1), baseline.size + net)
                    yield burst if len(burst) > 1 else burst[:]
                return
            whole = _WholeWindow(rest.first, query, baseline, baseline.budget_for(rest.first, query))
            yield from whole.reports(0, rest, first_number + index)


def _in_item_order(snapshot: Snapshot, query: Query, budget: Budget) -> tuple[Records, int]:
    found, min_count = find_within(budget, snapshot.transactions, query)
    budget.spend(values=sum(map(len, found.pages)))
    return found.sorted("items", budget=budget), min_count
