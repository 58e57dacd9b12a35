"""Room for the histories that the threads of one search write."""

from __future__ import annotations

import threading

from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import is_memory_short, reserved
from mfistream.kernels.mining.histories import ChangeWriter, CountWriter, HistoryWriter

_CACHE_LINE = 16  # in cells
_MOST_CELLS = 12_000_000
_MOST_CELLS_IF_SHORT = 1_000_000  # a bound on memory counts what is reserved, not just what is used


class Sheet:
    """As it stands, for a single window, whose records hold their counts themselves."""

    only_changes = False

    def writer(self) -> HistoryWriter:
        return HistoryWriter()


class _Bounded(Sheet):
    def __init__(self, places: int, cells_a_place: int) -> None:
        self.cells = reserved(places * cells_a_place)
        self._places, self._cells_a_place, self._claimed = places, cells_a_place, 0
        self._lock = threading.Lock()

    @property
    def used(self) -> int:
        return self._claimed * self._cells_a_place

    def claim(self, places: int) -> int:
        with self._lock:
            self._claimed += places
            if self._claimed > self._places:
                raise TooManyResultsError(self._places)
            return self._claimed - places


class CountSheet(_Bounded):
    """Each itemset's count in each window."""

    def __init__(self, windows: int) -> None:
        # With rows of an odd number of cache lines, one itemset's cells do not compete for a place in the cache.
        super().__init__((_most_cells() // windows // _CACHE_LINE | 1) * _CACHE_LINE, windows)

    def writer(self) -> HistoryWriter:
        return CountWriter(self.cells, self._cells_a_place, self.claim)

    def window(self, index: int) -> memoryview:
        return self.cells[index * self._places : (index + 1) * self._places]


class ChangeSheet(_Bounded):
    """The windows in which each itemset enters or leaves. One that does neither is left out of the result."""

    only_changes = True

    def __init__(self) -> None:
        super().__init__(_most_cells(), 1)

    def writer(self) -> HistoryWriter:
        return ChangeWriter(self.cells, self.claim)


def _most_cells() -> int:
    return _MOST_CELLS_IF_SHORT if is_memory_short() else _MOST_CELLS
