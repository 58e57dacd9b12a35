"""Reports after so many transactions."""

from collections.abc import Iterator

from mfistream.engine.schedules.base import Schedule
from mfistream.model.batch import Batch
from mfistream.model.snapshot import Slides
from mfistream.model.watermark import NEVER, Watermark
from mfistream.windows.window import Window
lazy from mfistream.windows.adaptive import AdaptiveWindow


class EveryCount(Schedule):
    """At w, w + N, w + 2N, ... transactions; with no w, at N, 2N, ..."""

    def __init__(self, window: Window, watermark: Watermark, every: int, partial: bool) -> None:
        super().__init__(window, watermark)
        self._every = every
        size = window.reach.transactions
        self.overlaps = size is None or 2 * every <= size
        self._first = (size or every) if not partial else ((size or 0) - 1) % every + 1

    def advance(self, batch: Batch) -> Iterator[Slides]:
        window = self.window
        while (wait := self.patience()[0]) <= window.staged:
            window.admit(wait)
            yield from self._run_of(self._every)
        yield from super().advance(batch)

    def patience(self) -> tuple[int, int]:
        return self.window.until_count(self._first, self._every), NEVER

    def outlook(self) -> str:
        return (
            f"every {self._every:,} transactions of a key"
            if self.window.by
            else f"after {self.patience()[0]:,} more transactions"
        )


class EverySlide(Schedule):
    """RA-FIG's own: after each basic window, or else every N transactions, once the window has filled."""

    window: AdaptiveWindow

    def __init__(self, window: AdaptiveWindow, watermark: Watermark, every: int | None, partial: bool) -> None:
        super().__init__(window, watermark)
        self._every, self._partial = every, partial

    def advance(self, batch: Batch) -> Iterator[Slides]:
        window = self.window
        while window.staged:
            window.admit(min(window.staged, self.patience()[0]))
            due = window.has_just_slid if self._every is None else (window.total - window.requested) % self._every == 0
            if due and (window.has_filled or self._partial):
                yield self._now()

    def patience(self) -> tuple[int, int]:
        window = self.window
        if self._every is None:
            return (
                1 if window.has_just_slid else window.until_slide,
                NEVER,
            )  # a new basic window's size is not yet set
        return (window.requested - window.total - 1) % self._every + 1, NEVER

    def outlook(self) -> str:
        return "once the window has filled"
