"""MFI-TransSW's window: the latest N transactions."""

from array import array
from collections.abc import Iterable

from mfistream.kernels.inputs.collect import PENDING_ITEMS
from mfistream.model.items import Item
from mfistream.model.quantities import require_whole
from mfistream.model.rows import as_rows
from mfistream.model.snapshot import Extent, Reach, Slides, Snapshot
from mfistream.windows.window import Segment, Window, WindowState


class TransactionWindow(Window):
    """The latest `size` transactions (Li and Lee's MFI-TransSW), or all of them if `size` is None.

    Memory follows the window, never the stream. The paper's example:

    >>> window = TransactionWindow(3)
    >>> window.extend(["acd", "bce", "abce"])
    >>> window.add(["b", "e"])
    >>> window.bits("c")
    bitarray('110')
    >>> window.count("b", "e")
    3
    >>> len(window.mine(support=0.6))
    7
    """

    kind = "transaction"

    def __init__(self, size: int | None) -> None:
        super().__init__()
        self.size = None if size is None else require_whole("`window`", size)
        self._start = 0
        self._kept_from = 0  # the same, unless the previous window is kept

    def __repr__(self) -> str:
        return f"<TransactionWindow of {self.size}: {len(self):,} transactions>"

    @property
    def reach(self) -> Reach:
        return Reach(transactions=self.size)

    def checkpoint(self) -> WindowState:
        state = super().checkpoint() | {"settings": {"size": self.size}}
        return state | {"previous": self._start - self._kept_from} if self.keeps_previous else state

    def add(self, items: Iterable[Item]) -> None:
        """Add one transaction. An item repeated in it counts once."""
        if self._pending.add(items) > PENDING_ITEMS:
            self._flush()

    def extend(self, transactions: Iterable[Iterable[Item]]) -> None:
        """Add transactions in order."""
        remaining = iter(as_rows(transactions))
        while self._pending.add_until(remaining, PENDING_ITEMS):
            self._flush()

    def _admit(self, count: int) -> None:
        super()._admit(count)
        if self.size is not None:
            self._start = max(self._start, self._stop - self.size)
            self._kept_from = max(self._kept_from, self._start - self.size * self.keeps_previous)

    def snapshot(self) -> Snapshot:
        self._flush()
        size = self._stop - self._start
        extent = Extent(self._total - size + bool(size), self._total, size)
        return Snapshot(self._store.transactions(), self._start, self._stop, extent)

    def with_previous(self, snapshot: Snapshot) -> Snapshot | None:
        extent = snapshot.extent
        size = min(extent.size, snapshot.start - self._kept_from)
        # Just after an adaptive window has grown, the previous one is as long as it then was.
        if not size or (extent.first <= extent.size if self.adapts else size < extent.size):
            return None
        previous = Extent(extent.first - size, extent.first - 1, size)
        return Snapshot.of_both(snapshot.stored, snapshot.stop, previous, extent)

    def latest(self, step: int = 0) -> Slides:
        return Slides(self.snapshot(), 1 + self.staged // step, step, self.size)

    def _live_ranges(self) -> memoryview:
        return memoryview(array("q", [self._kept_from, self._stop]))

    def _moved(self, ranges: memoryview) -> None:
        self._start, self._kept_from = self._start - self._kept_from, 0

    def _restore(self, state: WindowState, segments: list[Segment]) -> None:
        self._kept_from = max(0, self._stop - state["held"])
        self._start = min(self._stop, self._kept_from + max(0, state.get("previous", 0)))
