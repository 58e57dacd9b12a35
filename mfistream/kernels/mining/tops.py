"""Scans of a span's windows for the few in which something happens to the top K, so that only those need a look."""

import cython
from cython import Py_ssize_t as Index, bint, int as Int, longlong as Long, schar as Small, uchar as Byte
from cython import cclass, cfunc, declare, exceptval, final, inline

from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.histories import PLACES_A_BLOCK

BLOCK = declare(Index, PLACES_A_BLOCK)
HIGHEST = declare(cython.const[Long], 1 << 62)


@final
@cclass
class TopScanner:
    """Reads a union's rows straight from the blocks of a `CountWriter`. A row competes where it reaches the `floor`."""

    large: Int[::1]
    small: Small[::1]
    firsts: Long[::1]  # where each row's count in window 0 is
    is_large: Byte[::1]
    floor: Int

    def __init__(self, cells: memoryview, blocks: Int[::1], windows: Index, histories: Int[::1], floor: Int) -> None:
        self.large, self.small, self.floor = cells, cells.cast("B").cast("b"), floor
        self.firsts, self.is_large = zeros("q", len(histories)), zeros("B", len(histories))
        for row in range(len(histories)):
            block: Index = histories[row] // BLOCK
            first: Long = blocks[block]
            self.is_large[row] = blocks[block + 1] - first == BLOCK * windows
            self.firsts[row] = (first if self.is_large[row] else 4 * first) + histories[row] % BLOCK

    def first_short_of(self, top: Index, thresholds: Int[::1]) -> int:
        """The first window whose top may reach below the floor, or else one past the last."""
        for window in range(len(thresholds)):
            missing: Index = top if self.floor > thresholds[window] else 0
            row: Index = 0
            while missing and row < len(self.firsts):
                missing -= self.count(row, window) >= self.floor
                row += 1
            if missing:
                return window
        return len(thresholds)

    def first_unlike(self, leaders: Int[::1], top: Index, start: Index, stop: Index) -> int:
        """The first window from `start` whose top is not the rows that are `leaders`, or else `stop`."""
        is_leader: Byte[::1] = zeros("B", len(self.firsts))
        for at in range(len(leaders)):
            is_leader[leaders[at]] = 1
        has_room: bint = len(leaders) < top
        for window in range(start, stop):
            worst_leader: Long = HIGHEST
            best_other: Long = 0
            for row in range(len(is_leader)):
                count: Long = self.count(row, window)
                standing: Long = (count + 1) * len(is_leader) - row if count >= self.floor else 0  # ties: the earlier
                if is_leader[row]:
                    worst_leader = min(worst_leader, standing)
                else:
                    best_other = max(best_other, standing)
            if not worst_leader or best_other > (0 if has_room else worst_leader):
                return window
        return stop

    @cfunc
    @inline
    @exceptval(check=False)
    def count(self, row: Index, window: Index) -> Int:
        at: Index = self.firsts[row] + window * BLOCK
        return self.large[at] if self.is_large[row] else self.small[at]
