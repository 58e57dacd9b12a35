"""Windows that are due wait for those that follow them, are mined while more is read, and are delivered in order."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from mfistream.analyses.analysis import Analysis
from mfistream.analyses.sharing.background import Background
from mfistream.analyses.sharing.findings import Miner
from mfistream.analyses.sharing.pacing import Pace
from mfistream.analyses.sharing.series import Series
from mfistream.analyses.sharing.tasks import Task
from mfistream.kernels.buffers import within_bound
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.workers import Workers, give_up_if_overdue
from mfistream.model.snapshot import Slides
from mfistream.results.base import Reports

_AHEAD = 6  # single windows may be mined so far ahead of the one that is delivered; a series of more, just one
_LONGEST_WAIT = 1  # seconds for which a report waits for others, if input never pauses
# In item occurrences, of four bytes.
_WORTH_SPLITTING = 250_000  # smaller single windows get a thread each
_MOST_WAITING = 10_000_000
_WEIGHT_OF_A_SERIES = 20_000
_WEIGHT_OF_AN_ITEMSET = 25
_WEIGHT_OF_A_PART = 500


class _Part(NamedTuple):
    """Reports that came due together, from a series' `window` on."""

    task: Task
    window: int
    slides: Slides
    first_number: int


class Pipeline(Analysis):
    """Each lane has at most one series that is still growing. Nothing waits once it is drained."""

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        super().__init__(query, threads, overlap)
        self._pace = Pace()
        self._growing: dict[bytes, Task] = {}
        self._parts: deque[_Part] = deque()
        self._weight = self._in_background = 0
        self._most_waiting = within_bound(_MOST_WAITING, one_for_every=50)
        self.background = Background(threads if overlap else 1)

    @property
    def is_busy(self) -> bool:
        return bool(self._parts)

    def submit(self, slides: Slides, first_number: int, wait: bool = False) -> Iterator[Reports]:
        if not (self._parts or self.may_share(slides)) and slides.reports == 1 and self._is_for_now(slides, wait):
            budget = Budget.of(self.query, slides.first.transactions, Workers(self.threads))
            yield from (
                self.miner_for(slides.lane).mine_alone(slides.first, False, budget).reports(0, slides, first_number)
            )
            return
        done = 0
        while done < slides.reports:
            done += self._add_to_series(slides.part(done, slides.reports), first_number + done, wait)
            yield from self._deliver_finished()
        if wait or not self.overlap:
            yield from self.drain()

    def ready(self) -> Iterator[Reports]:
        if self._parts and not (task := self._parts[0].task).is_complete and task.age > _LONGEST_WAIT:
            self._complete(task)
        return self._deliver_finished()

    def drain(self) -> Iterator[Reports]:
        for task in list(self._growing.values()):
            self._complete(task, at_once=task is self._parts[0].task)
        while self._parts:
            yield from self._deliver_first()

    def close(self) -> None:
        for part in self._parts:
            part.task.call_off()
        self._parts.clear()
        self._growing.clear()
        self._weight = self._in_background = 0
        self.background.close()

    def forget(self, lane: bytes) -> None:
        super().forget(lane)
        if task := self._growing.get(lane):
            self._complete(task)

    @abstractmethod
    def miner_for(self, lane: bytes) -> Miner: ...

    def may_share(self, slides: Slides) -> bool:
        return slides.is_sliding and self.query.algorithm == "search"

    def begin_series(self, slides: Slides) -> Series:
        return Series(self.query, slides.first)

    def note_extended(self, task: Task) -> None:
        pass

    def most_windows(self, series: Series) -> int:
        return self._pace.windows

    def _is_for_now(self, slides: Slides, wait: bool) -> bool:
        return wait or not self.background.pool_for(slides.first.transactions.occurrences)

    def _add_to_series(self, slides: Slides, first_number: int, wait: bool) -> int:
        """Put the first few of the slides into a series, and return how many."""
        task, may_share = self._growing.get(slides.lane), self.may_share(slides)
        if task and not (may_share and task.series.room_for(slides)):
            self._complete(task)
            task = None
        weight_before = task.series.weight if task else 0
        task = task or Task(self.begin_series(slides), slides, self.miner_for(slides.lane), self._pace, may_share)
        self._growing[slides.lane] = task
        series, window = task.series, task.series.size
        most = self.most_windows(series) if task.may_share else 1
        taken = slides.part(0, max(1, min(series.room_for(slides), most - window)))
        series.extend(taken)
        self.note_extended(task)
        weight = series.weight - weight_before + _WEIGHT_OF_A_PART
        if not window:  # its findings will be held from its first part to its last
            weight += _WEIGHT_OF_A_SERIES + _WEIGHT_OF_AN_ITEMSET * self._pace.itemsets
        task.weight += weight
        self._weight += weight
        self._parts.append(_Part(task, window, taken.without_rows(), first_number))
        self._pace.sharers = len(self._growing)
        if series.size >= most or wait or taken.reports < slides.reports:
            self._complete(task, at_once=wait or (task.may_share and not self._pace.is_known))
        return taken.reports

    def _complete(self, task: Task, at_once: bool = False) -> None:
        """Start on a series in the background, unless it is needed `at_once`."""
        del self._growing[task.lane]
        weight = task.series.weight
        is_small = task.series.size == 1 and weight < _WORTH_SPLITTING and self._in_background > 0
        pool = None if at_once else self.background.pool_for(weight, side_by_side=is_small)
        task.complete(1 if pool and is_small else self.threads, pool)
        self._in_background += _places_ahead(task) if pool else 0

    def _deliver_finished(self) -> Iterator[Reports]:
        while self._parts and self._is_finished_or_in_the_way(self._parts[0].task):
            yield from self._deliver_first()

    def _is_finished_or_in_the_way(self, task: Task) -> bool:
        is_the_only_one = not task.is_complete and len(self._growing) == 1 and self._parts[-1].task is task
        is_crowded = self._in_background > _AHEAD or (self._weight > self._most_waiting and not is_the_only_one)
        return task.is_ready or is_crowded

    def _deliver_first(self) -> Iterator[Reports]:
        give_up_if_overdue()
        task, window, slides, first_number = self._parts[0]
        if not task.is_complete:
            self._complete(task, at_once=True)
        yield from task.reports(window, slides, first_number)
        self._parts.popleft()
        if window + slides.reports == task.series.size:
            self._weight -= task.weight
            self._in_background -= _places_ahead(task) if task.is_in_background else 0


def _places_ahead(task: Task) -> int:
    return 1 if task.series.size == 1 else _AHEAD
