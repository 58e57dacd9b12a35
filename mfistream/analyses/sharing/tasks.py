"""Mining a series of windows: together where that can be done, and in smaller parts where their union is too large."""

import time
from collections.abc import Iterator
lazy from concurrent.futures import Executor, Future

from mfistream.analyses.sharing.findings import Findings, Miner
from mfistream.analyses.sharing.pacing import Pace
from mfistream.analyses.sharing.series import Series
from mfistream.errors import TooManyResultsError
from mfistream.mining.limits import Budget
from mfistream.mining.workers import Core, Workers
from mfistream.model.snapshot import Slides
from mfistream.results.base import Reports

_LOAD_IF_CUT_SHORT = 0.5  # so that the next span is at most twice what was of use in this one


class Task:
    """It `is_complete` once no more windows can join its series, and only then can it be mined."""

    def __init__(self, series: Series, opening: Slides, miner: Miner, pace: Pace, may_share: bool) -> None:
        self.series, self.lane, self.may_share = series, opening.lane, may_share
        self.is_complete = False
        self._opening, self._miner, self._pace = opening.without_rows(), miner, pace
        self._workers = Workers(1)
        self._core: Core | None = None
        self._future: Future[Findings] | None = None
        self._findings: Findings | None = None
        self._begun = time.monotonic()
        self.weight = 0  # what it counts for among all that wait
        self._first = 0  # the window that the findings start with

    @property
    def age(self) -> float:
        return time.monotonic() - self._begun

    @property
    def is_in_background(self) -> bool:
        return self._core is not None

    @property
    def is_ready(self) -> bool:
        """Whether its reports could be had without waiting for another thread."""
        return self.is_complete and not (self._future and not self._future.done())

    def complete(self, threads: int, pool: Executor | None) -> None:
        """With a `pool` it starts there, and leaves a core to this thread until its reports are asked for."""
        self.is_complete = True
        self._core = Core() if pool else None
        self._workers = Workers(threads, self._core)
        self._future = pool.submit(self._mine, 0, self._opening) if pool else None

    def call_off(self) -> None:
        self._workers.call_off()

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        """The reports of `slides`, which start with this window of the series."""
        if self._future and self._core:
            self._core.free()
            self._findings, self._future = self._future.result(), None
        while True:
            if not (self._findings and window < self._first + self._findings.size):
                self._findings = None
                self._findings, self._first = self._mine(window, slides), window
            covered = min(slides.reports, self._first + self._findings.size - window)
            mined = slides._replace(first=self.series.snapshot(window, slides.first.extent), reports=covered)
            yield from self._findings.reports(window - self._first, mined, first_number)
            if covered == slides.reports:
                return
            slides = slides.part(covered, slides.reports)
            window, first_number = window + covered, first_number + covered

    def _mine(self, window: int, slides: Slides) -> Findings:
        if self.may_share and (findings := self._mine_together(window)):
            return findings
        snapshot = self.series.snapshot(window, slides.first.extent)
        budget = Budget.of(self._miner.query, snapshot.transactions, self._workers.beneath())
        findings = self._miner.mine_alone(snapshot, self.may_share, budget)
        if self.may_share:
            self._pace.note_alone(budget.spent, snapshot.transactions.occurrences)
            self._note(findings, findings.load, budget.share_spent)
        return findings

    def _mine_together(self, window: int) -> Findings | None:
        size = self._pace.part_of(self.series.size - window)
        while size:
            budget = Budget.of_span(self._miner.query, self.series.transactions, self._workers.beneath())
            allowed = budget.work
            budget.work = min(allowed, self._pace.work_worth(size, self.series.occurrences_in(window + size - 1)))
            try:
                findings = self._miner.mine_together(self.series, range(window, window + size), budget)
            except TooManyResultsError, MemoryError:
                self._pace.note_failure(size)
                size = min(size - 1, self._pace.windows)
                continue
            if findings:
                load = findings.load if findings.size == size else max(findings.load, _LOAD_IF_CUT_SHORT)
                self._note(findings, load, budget.spent / allowed)
            return findings
        return None

    def _note(self, findings: Findings, load: float, share_of_work: float) -> None:
        self._pace.note_success(findings.size, load, share_of_work)
        self._pace.itemsets = findings.itemsets
