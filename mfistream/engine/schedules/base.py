"""What every schedule is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mfistream.model.batch import Batch
from mfistream.model.snapshot import Slides
from mfistream.windows.time import NEVER, TimeWindow
from mfistream.windows.window import Window


class Schedule:
    """No report until one is asked for, so transactions may come in any order."""

    needs_time = False

    def __init__(self, window: Window) -> None:
        self.window = window

    def advance(self, batch: Batch) -> Iterator[Slides]:
        """Admit a staged batch, yielding each time that reports are due."""
        self.window.admit(self.window.staged)
        yield from ()

    def pass_over(self, batch: Batch) -> Iterator[Slides]:
        """The batch has been admitted, and records that gave no transaction have moved time on after it."""
        if isinstance(self.window, TimeWindow):
            self.window.reach(batch.watermark_at(-1))
        yield from ()

    def tick(self, moment: int) -> Iterator[Slides]:
        """Time has reached `moment` with no transaction."""
        if isinstance(self.window, TimeWindow) and self.window.now is not None:
            self.window.advance(moment)
        yield from ()

    def close(self) -> Iterator[Slides]:
        """No more input will come, so yield what was held back for it."""
        yield from ()

    def progress(self) -> dict[str, Any]:
        return {}

    def resume(self, progress: dict[str, Any]) -> None:
        pass

    def patience(self) -> tuple[int, int]:
        """No report is due before so many more transactions, or one at this second."""
        return NEVER, NEVER

    def outlook(self) -> str:
        """When the next report comes, in words."""
        return "at the end of input"

    def _now(self) -> Slides:
        return Slides(self.window.snapshot())
