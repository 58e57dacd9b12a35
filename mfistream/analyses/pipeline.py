"""Full reports, mined side by side while input is still being read, and handed on in order."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mfistream.analyses.analysis import Analysis, Burst
from mfistream.analyses.reports import AnyReport
from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import keep_freed_memory
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import Prepared, prepare_slides
from mfistream.mining.query import Query
from mfistream.mining.workers import WORTH_A_THREAD, Workers
from mfistream.model.snapshot import Slides, Snapshot

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_MOST_AT_ONCE = 4
_WAITING = 5  # enough to keep the threads busy while the next block is read
# A window with more item occurrences is mined alone, on all threads, to bound memory.
_LARGEST_TO_OVERLAP = 2_000_000
_WORTH_SPLITTING_TOO = 250_000


class _Task(NamedTuple):
    report: Future[AnyReport]
    workers: Workers


class Pipeline(Analysis):
    """An analysis whose reports each depend on one window only."""

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        super().__init__(query, threads, overlap)
        self._at_once = min(threads, _MOST_AT_ONCE) if overlap else 1
        self._tasks: deque[_Task] = deque()
        self._pool: ThreadPoolExecutor | None = None

    @abstractmethod
    def mine(self, snapshot: Snapshot, budget: Budget, number: int, prepared: Prepared | None) -> AnyReport: ...

    @abstractmethod
    def withheld(self, snapshot: Snapshot, number: int, min_count: int, error: TooManyResultsError) -> AnyReport: ...

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def submit(self, slides: Slides, first_number: int, wait: bool = False) -> Iterator[Burst]:
        for number, (snapshot, prepared) in enumerate(prepare_slides(slides, self.query), first_number):
            occurrences = snapshot.transactions.occurrences
            if wait or self._at_once == 1 or not WORTH_A_THREAD <= occurrences <= _LARGEST_TO_OVERLAP:
                yield from self.drain()
                yield [self._report(snapshot, Workers(self.threads), number, prepared)]
                continue
            threads = self.threads
            if self._tasks or slides.reports > 1:
                threads = threads // self._at_once if occurrences >= _WORTH_SPLITTING_TOO else 1
            workers = Workers(threads)
            self._tasks.append(
                _Task(self._executor().submit(self._report, snapshot, workers, number, prepared), workers)
            )
            yield from self.drain(leaving=self._at_once + _WAITING)

    def drain(self, leaving: int = 0) -> Iterator[Burst]:
        """The reports that are done, waiting for more until only `leaving` remain."""
        while self._tasks and (len(self._tasks) > leaving or self._tasks[0].report.done()):
            report = self._tasks[0].report.result()
            self._tasks.popleft()
            yield [report]

    def close(self) -> None:
        for task in self._tasks:
            task.workers.call_off()
        self._tasks.clear()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _report(self, snapshot: Snapshot, workers: Workers, number: int, prepared: Prepared | None) -> AnyReport:
        try:
            return self.mine(snapshot, Budget.of(self.query, snapshot.transactions, workers), number, prepared)
        except TooManyResultsError as error:
            return self.withheld(
                snapshot, number, self.query.threshold(snapshot.extent.size), error.with_traceback(None)
            )

    def _executor(self) -> ThreadPoolExecutor:
        from concurrent.futures import ThreadPoolExecutor

        if not self._pool:
            keep_freed_memory()
            self._pool = ThreadPoolExecutor(self._at_once)
        return self._pool
