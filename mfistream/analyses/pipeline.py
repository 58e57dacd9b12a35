"""Full reports, mined side by side while input is still being read, and handed on in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mfistream.analyses.mine import mine
from mfistream.analyses.reports import AnyReport
from mfistream.kernels.buffers import keep_freed_memory
from mfistream.mining.preparing import prepare_slides
from mfistream.mining.query import Query
from mfistream.mining.workers import WORTH_A_THREAD, Workers
from mfistream.model.snapshot import Slides

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# Reports that are ready together, and may be flushed together.
Burst = Sequence[AnyReport]

_MOST_AT_ONCE = 4
_WAITING = 5  # enough to keep the threads busy while the next block is read
# A window with more item occurrences is mined alone, on all threads, to bound memory.
_LARGEST_TO_OVERLAP = 2_000_000
_WORTH_SPLITTING_TOO = 250_000


class _Job(NamedTuple):
    report: Future[AnyReport]
    workers: Workers


class Pipeline:
    def __init__(self, query: Query, threads: int, overlap: bool) -> None:
        self._query, self._threads = query, threads
        self._at_once = min(threads, _MOST_AT_ONCE) if overlap else 1
        self._jobs: deque[_Job] = deque()
        self._pool: ThreadPoolExecutor | None = None

    def submit(self, slides: Slides, first_number: int, wait: bool = False) -> Iterator[Burst]:
        for number, (snapshot, prepared) in enumerate(prepare_slides(slides, self._query), first_number):
            occurrences = snapshot.transactions.occurrences
            if wait or self._at_once == 1 or not WORTH_A_THREAD <= occurrences <= _LARGEST_TO_OVERLAP:
                yield from self.drain()
                yield [mine(snapshot, self._query, Workers(self._threads), number, prepared)]
                continue
            threads = self._threads
            if self._jobs or slides.reports > 1:
                threads = threads // self._at_once if occurrences >= _WORTH_SPLITTING_TOO else 1
            workers = Workers(threads)
            self._jobs.append(
                _Job(self._executor().submit(mine, snapshot, self._query, workers, number, prepared), workers)
            )
            yield from self.drain(leaving=self._at_once + _WAITING)

    def drain(self, leaving: int = 0) -> Iterator[Burst]:
        """The reports that are done, waiting for more until only `leaving` remain."""
        while self._jobs and (len(self._jobs) > leaving or self._jobs[0].report.done()):
            report = self._jobs[0].report.result()
            self._jobs.popleft()
            yield [report]

    def close(self) -> None:
        for job in self._jobs:
            job.workers.call_off()
        self._jobs.clear()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _executor(self) -> ThreadPoolExecutor:
        from concurrent.futures import ThreadPoolExecutor

        if not self._pool:
            keep_freed_memory()
            self._pool = ThreadPoolExecutor(self._at_once)
        return self._pool
