"""What every schedule is."""

from collections.abc import Iterator
from typing import TypedDict

from mfistream.model.batch import Batch
from mfistream.model.snapshot import Slides
from mfistream.model.watermark import NEVER, Watermark
from mfistream.windows.window import Window


class ScheduleState(TypedDict, total=False):
    """Any schedule takes any other's state, since a later run may have another."""

    origin: int | None  # the first record's time
    every: str
    due: int
    reported: int | None
    was_empty: bool
    earliest: int
    settled: int


class Schedule:
    """No report until one is asked for, so transactions may come in any order."""

    needs_time = has_grid = False
    overlaps = False  # whether a report's window may keep half of the last one's. Only the settings may decide that

    def __init__(self, window: Window, watermark: Watermark) -> None:
        self.window, self.watermark = window, watermark

    def advance(self, batch: Batch) -> Iterator[Slides]:
        """Admit a staged batch, yielding each time that reports are due."""
        self.window.admit(self.window.staged)
        yield from ()

    def pass_over(self, batch: Batch) -> Iterator[Slides]:
        """The batch has been admitted, and time moves to the end of its records, kept or not."""
        self.watermark.reach(max([*batch.times_or(0)[-1:], batch.watermark_at(-1)]))
        yield from ()

    def tick(self, moment: int) -> Iterator[Slides]:
        """Time has reached `moment` with no transaction."""
        if self.watermark.has_begun:
            self.watermark.reach(moment)
        yield from ()

    def close(self) -> Iterator[Slides]:
        """No more input will come, so yield what was held back for it."""
        yield from ()

    def checkpoint(self) -> ScheduleState:
        return {}

    def restore(self, state: ScheduleState) -> None:
        pass

    def patience(self) -> tuple[int, int]:
        """No report is due before so many more transactions, or one at this second."""
        return NEVER, NEVER

    def outlook(self) -> str:
        """When the next report comes, in words."""
        return "at the end of input"

    def _run_of(self, step: int) -> Iterator[Slides]:
        """The report that is due, and as many more as the window can foresee. It then stands at the last."""
        window = self.window
        slides = window.latest(step)
        last = window.total + (slides.reports - 1) * step
        yield slides
        if last > window.total:
            window.admit(last - window.total)

    def _now(self) -> Slides:
        return Slides(self.window.snapshot())
