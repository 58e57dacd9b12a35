"""An engine with a lane for each key."""

from collections.abc import Iterator
from typing import Any

from mfistream.engine.engine import Engine
from mfistream.errors import InputError
from mfistream.mining.query import Query
from mfistream.model.batch import Batch
from mfistream.model.keys import key_order
from mfistream.model.snapshot import Extent, Slides
from mfistream.results.base import Reports
from mfistream.windows.keyed import Keyed

MOST_LIVE_KEYS = 1_000_000
# Quiet keys that no report has dealt with are forgotten together. That happens at fixed points of the stream, so
# that no numbering depends on how it was chunked.
_MOST_QUIET_KEYS = 50_000
_SWEEP_EVERY = 1 << 16


class KeyedEngine(Engine):
    """A key has a lane from its first report until its window has been reported empty on the grid."""

    window: Keyed

    def __init__(self, window: Keyed, query: Query, *, partial: bool = False, **options: Any) -> None:
        super().__init__(window, query, partial=partial, **options)
        self._least_size = 0 if partial else window.reach.transactions or 0

    def feed(self, batch: Batch) -> Iterator[Reports]:
        window, start, size = self.window, 0, batch.transactions.size
        while True:
            stop = min(size, start + _SWEEP_EVERY - window.total % _SWEEP_EVERY)
            yield from super().feed(batch.between(start, stop))
            if window.known > MOST_LIVE_KEYS and window.count_live() > MOST_LIVE_KEYS:
                raise InputError(
                    f"{batch.source}: more than {MOST_LIVE_KEYS:,} keys are live. Is {', '.join(window.by)} an id? "
                    "To make one transaction of the rows that share it, give it as `id_column`, not `by`"
                )
            if stop > start and window.total % _SWEEP_EVERY == 0:
                yield from self._sweep()
            if (start := stop) == size:
                return

    def _in_lanes(self, slides: Slides, is_scheduled: bool) -> Iterator[Slides]:
        if slides.lane:
            yield slides
            return
        whole = slides.first.extent
        for name in sorted({*self.window.names_in(whole), *self.lanes}, key=key_order):
            own, lane = self.window.slides_of(name, whole), self.lanes.get(name)
            if own.first.extent.size:
                if not is_scheduled or whole.end or self._has_moved(name, own.first.extent):
                    yield own
            elif is_scheduled and whole.start and self.window.is_quiet(name, int(whole.start.timestamp())):
                yield from [own] if lane else []
                self._forget(name)
            elif lane and not lane.was_empty:
                yield own

    def _has_moved(self, name: bytes, extent: Extent) -> bool:
        """A window of transactions is reported on the grid once it has filled, and not again until it moves."""
        lane = self.lanes.get(name)
        return extent.size >= self._least_size and not (lane and lane.scheduled_last == extent.last)

    def _sweep(self) -> Iterator[Reports]:
        window = self.window
        if window.known - window.count_live() <= _MOST_QUIET_KEYS:
            return
        if not self.schedule.has_grid:  # which would report them empty in its own time
            whole = window.snapshot().extent
            for name in sorted(filter(window.is_quiet, self.lanes), key=key_order):
                if not self.lanes[name].was_empty:
                    yield from self._report([window.slides_of(name, whole)])
                self._forget(name)
        window.forget_quiet()

    def _forget(self, name: bytes) -> None:
        self.lanes.forget(name)
        self.analysis.forget(name)
        self.window.forget(name)
