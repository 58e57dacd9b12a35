"""RA-FIG (Chandrika and Kumar): a window of k basic windows whose size follows load and memory."""

import math
import time
from collections.abc import Callable
from typing import Self

from mfistream.errors import SettingError
from mfistream.kernels.buffers import zeros
from mfistream.model.batch import Batch
from mfistream.model.quantities import require_whole
from mfistream.model.snapshot import Reach, Snapshot
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Segment, WindowState
lazy from mfistream.checkpoint.file import Contents

_GAIN = 0.5
_TOLERANCE = 0.15  # of the target: within it the size is left alone
_SMOOTHING = 0.5
_SHORTEST_MEASUREMENT = 0.02  # seconds; the load over less than this is mostly noise
_SATURATED = 0.95
_TRIAL_SHRINK = 0.5
_WORTHWHILE = 0.9
_READING_BYTES = 6 << 20


class Controller:
    """Turns readings of time, work and memory into the adaptation factor and a change of size.

    AF = seconds a transaction x arrivals a second + sin(memory), the first term being the share of time spent
    working, and memory running from 0 to 90 degrees over its budget.

    :param waited: Seconds spent waiting for input so far, or None while input has no arrival rate (a file).
    :param memory: The share of the memory budget in use, from 0 to 1.
    """

    def __init__(
        self,
        target: float = 0.4,
        *,
        clock: Callable[[], float] = time.monotonic,
        waited: Callable[[], float | None] = lambda: None,
        memory: Callable[[], float] = lambda: 0.0,
    ) -> None:
        if not 0 < target < 2:
            raise SettingError(f"`adaptive_target` lies between 0 and 2, not {target}")
        self.target = target
        self.factor = 0.0
        self._clock, self._waited, self._memory = clock, waited, memory
        self._load: float | None = None
        self._cost = 0.0
        self._mark = (clock(), waited() or 0.0, 0)
        self._trial: tuple[int, float] | None = None  # the size and cost at which saturation began
        self._futile = self._is_saturated = False

    def memory_term(self) -> float:
        return math.sin(math.pi / 2 * min(1.0, max(0.0, self._memory())))

    def forget_load(self, total: int) -> None:
        self._load, self._mark = None, (self._clock(), self._waited() or 0.0, total)

    def next_size(self, size: int, total: int) -> int:
        """The size for a window that now holds `size`, `total` transactions into the stream."""
        measured = self._measure(total)
        memory = self.memory_term()
        self.factor = (self._load or 0.0) + memory
        if not measured and memory <= self.target:
            return size
        if measured and self._load and (restored := self._judge_saturation(size)):
            return restored
        pressure = memory if self._futile else self.factor
        error = (pressure - self.target) / self.target
        if abs(error) <= _TOLERANCE:
            return size
        ratio = (self.target / pressure) ** _GAIN if error > 0 else 1 - _GAIN * error / 2
        if self._load and error > 0:  # or the load of the old size, fading slowly, would shrink it too far
            self._load *= ratio
        return math.floor(size * ratio) if error > 0 else math.ceil(size * ratio)

    def _measure(self, total: int) -> bool:
        now, waited = self._clock(), self._waited()
        then, waited_then, total_then = self._mark
        if waited is None:
            self._load, self._mark = None, (now, waited_then, total)
            return True
        if now - then < _SHORTEST_MEASUREMENT or total == total_then:
            return False
        working = max(0.0, now - then - (waited - waited_then))
        load, cost = working / (now - then), working / (total - total_then)
        self._is_saturated = load >= _SATURATED
        weight = 1.0 if self._load is None else _SMOOTHING
        self._load = weight * load + (1 - weight) * (self._load or 0.0)
        self._cost = weight * cost + (1 - weight) * self._cost
        self._mark = (now, waited, total)
        return True

    def _judge_saturation(self, size: int) -> int | None:
        """A faster producer keeps any window busy. If halving did not cut the cost, undo it and stop shrinking."""
        if not self._is_saturated:
            self._trial, self._futile = None, False
        elif self._trial is None:
            self._trial = (size, self._cost)
        elif not self._futile and size <= self._trial[0] * _TRIAL_SHRINK:
            if self._cost > self._trial[1] * _WORTHWHILE:
                self._futile = True
                return self._trial[0]
            self._trial = (size, self._cost)
        return None


class AdaptiveWindow(TransactionWindow):
    """A transaction window, of `basic_windows` equal parts, that its controller resizes after each part.

    No incoming transaction is dropped: shrinking only lets old ones expire sooner.
    """

    kind, adapts = "adaptive", True

    def __init__(
        self,
        size: int,
        controller: Controller | None = None,
        *,
        min_size: int | None = None,
        max_size: int | None = None,
        basic_windows: int = 10,
    ) -> None:
        super().__init__(size)
        self.controller = controller or Controller()
        self.requested = self.capacity = size = require_whole("`window`", size)
        self.basic_windows = require_whole("`basic_windows`", basic_windows)
        self.min_size = max(1, size // 10) if min_size is None else require_whole("`min_window`", min_size)
        self.max_size = size if max_size is None else require_whole("`max_window`", max_size)
        if not 1 <= self.min_size <= size <= self.max_size:
            raise SettingError("`window` must lie between `min_window` and `max_window`")
        # The default gives way to memory, since staying alive is what this window is for.
        self._smallest, self._is_min_size_given = self.min_size, min_size is not None
        self._filled = self._has_shrunk = False
        self._until_slide = self.basic_size

    @property
    def has_filled(self) -> bool:
        return self._filled

    @property
    def basic_size(self) -> int:
        return max(1, self.capacity // self.basic_windows)

    @property
    def until_slide(self) -> int:
        """How many more transactions complete the current basic window."""
        return self._until_slide or self.basic_size

    @property
    def has_just_slid(self) -> bool:
        return not self._until_slide

    @property
    def reach(self) -> Reach:
        return Reach(transactions=self.max_size)

    def checkpoint(self) -> WindowState:
        bounds = {"min_size": self.min_size, "max_size": self.max_size, "basic_windows": self.basic_windows}
        return super().checkpoint() | {
            "settings": {"size": self.requested, **bounds},
            "capacity": self.capacity,
            "until_slide": self._until_slide,
            "filled": self._filled,
            "target": float(self.controller.target),
        }

    @classmethod
    def saved_in(cls, contents: Contents) -> Self:
        """A job that restores a window brings its own controller. This one gets a new one, with the saved target."""
        window = super().saved_in(contents)
        window.controller.target = contents.tree["window"].get("target", window.controller.target)
        return window

    def _admit(self, count: int) -> None:
        while count:
            if self.has_just_slid:
                self._adapt()
                self._until_slide = self.basic_size
            step = min(count, self._until_slide)
            super()._admit(step)
            self._until_slide -= step
            self._filled |= self._stop - self._start >= self.capacity
            count -= step

    def _take(self, step: Callable[[Batch], None], batch: Batch) -> None:
        self.unstage()
        if self.controller.memory_term() > self.controller.target:  # too pressing to wait for the next slide
            self._all_or_nothing(self._adapt)
        while True:
            try:
                if self._has_shrunk and self.controller.memory_term():  # so that the next reading sees the relief
                    self._prune()
                self._has_shrunk = False
                if self.controller.memory_term():  # reading and mining must find room too, and cannot start again
                    zeros("B", _READING_BYTES + self.footprint() // 2)
                return super()._take(step, batch)
            except MemoryError:
                if not self.give_way():
                    raise

    def give_way(self) -> bool:
        """Memory has run out, so let the oldest third go. Return False if the window is as small as it may be."""
        held = self._stop - self._start
        size = max(held * 2 // 3, self.min_size if self._is_min_size_given else 1)
        if size >= held:
            return False
        self._smallest = min(self._smallest, size)
        self._resize(size)
        return True

    def snapshot(self) -> Snapshot:
        snapshot = super().snapshot()
        extent = snapshot.extent._replace(capacity=self.capacity, factor=round(self.controller.factor, 3))
        return snapshot._replace(extent=extent)

    def _adapt(self) -> None:
        held = max(1, self._stop - self._start)
        if not self._filled:  # nothing is mined yet, so a smaller window would not lighten the load
            self.controller.forget_load(self._total)
        wanted = self.controller.next_size(held, self._total)
        if wanted == held or held < wanted <= self.capacity:
            return
        whole_parts = (math.floor if wanted < held else math.ceil)(wanted / self.basic_windows) * self.basic_windows
        self._resize(min(self.max_size, max(self._smallest, whole_parts)))

    def _resize(self, size: int) -> None:
        self._has_shrunk |= size < self._stop - self._start
        self.size = self.capacity = size
        self._until_slide = min(self._until_slide, self.basic_size)
        super()._admit(0)

    def _room_to_grow(self, live: int) -> int:
        return live // 4

    def _restore(self, state: WindowState, segments: list[Segment]) -> None:
        super()._restore(state, segments)
        self.size = self.capacity = state["capacity"]
        self._smallest = min(self._smallest, self.capacity)
        self._until_slide, self._filled = state["until_slide"], state["filled"]
        self.controller.forget_load(self._total)  # the time that loading took is no sign of load
