"""The threads that mine while the main one reads and prints."""

lazy from concurrent.futures import Executor, ThreadPoolExecutor

from mfistream.kernels.buffers import keep_freed_memory
from mfistream.mining.workers import WORTH_A_THREAD

_MOST_SIDE_BY_SIDE = 4
_LARGEST_TO_OVERLAP = 2_000_000  # item occurrences; more are mined with nothing else under way, to bound memory


class Background:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pools: dict[int, Executor] = {}

    def pool_for(self, occurrences: int, side_by_side: bool = False) -> Executor | None:
        """Where work of this size should go, if anywhere. Work that is not `side_by_side` is done in turn."""
        if self._threads == 1 or not WORTH_A_THREAD <= occurrences <= _LARGEST_TO_OVERLAP:
            return None
        width = min(self._threads, _MOST_SIDE_BY_SIDE) if side_by_side else 1
        if width not in self._pools:
            keep_freed_memory()
            self._pools[width] = ThreadPoolExecutor(width)
        return self._pools[width]

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(cancel_futures=True)
