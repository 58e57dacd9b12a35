"""Room for the histories that the threads of one search write."""

import threading
from array import array

from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import within_bound, zeros
from mfistream.kernels.mining.histories import PLACES_A_BLOCK, ChangeWriter, CountWriter, HistoryWriter, counts_in
lazy from mfistream.kernels.mining.tops import TopScanner

_MOST_CELLS = 16_000_000


class HistoryTable:
    """As it stands, for a single window, whose records hold their counts, or where no counts are wanted."""

    only_changes = False

    def writer(self) -> HistoryWriter:
        return HistoryWriter()


class _Cells(HistoryTable):
    def __init__(self) -> None:
        self.cells = zeros("i", within_bound(_MOST_CELLS, one_for_every=150))
        self.used = 0
        self._lock = threading.RLock()

    def claim(self, cells: int) -> int:
        with self._lock:
            self.used += cells
            if self.used > len(self.cells):
                raise TooManyResultsError(len(self.cells))
            return self.used - cells


class CountTable(_Cells):
    """Each itemset's count in each window."""

    def __init__(self, windows: int) -> None:
        super().__init__()
        self._windows, self._blocks = windows, array("i", [0])

    def writer(self) -> HistoryWriter:
        return CountWriter(self.cells, self._windows, self._claim_block)

    def window(self, index: int) -> memoryview:
        """The counts by place."""
        return counts_in(self.cells, memoryview(self._blocks), self._windows, index)

    def scanner(self, histories: memoryview, floor: int) -> TopScanner:
        return TopScanner(self.cells, memoryview(self._blocks), self._windows, histories, floor)

    def _claim_block(self, row_cells: int) -> tuple[int, int]:
        with self._lock:
            first = self.claim(row_cells * self._windows)
            self._blocks.append(self.used)
            return PLACES_A_BLOCK * (len(self._blocks) - 2), first


class ChangeTable(_Cells):
    """The windows in which each itemset enters or leaves. One that does neither is left out of the result."""

    only_changes = True

    def writer(self) -> HistoryWriter:
        return ChangeWriter(self.cells, self.claim)
