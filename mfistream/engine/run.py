"""The loop of `mine`: input to reports to their destination, minding signals, state and memory."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from mfistream.analyses.pipeline import Burst
from mfistream.cli.signals import Signals
from mfistream.cli.status import Status
from mfistream.cli.terminal.display import Display
from mfistream.engine.engine import Stream
from mfistream.errors import InputError, OutputError
from mfistream.inputs.feed import Feed, Mark
from mfistream.inputs.files.sources import can_be_read_again
from mfistream.mining.workers import CalledOffError, give_up_if_overdue
from mfistream.model.batch import Batch
from mfistream.outputs.destinations import Destination

if TYPE_CHECKING:
    from mfistream.cli.memory import MemoryBound
    from mfistream.engine.checkpointer import Keeper


class Run:
    def __init__(
        self,
        feed: Feed,
        stream: Stream,
        destination: Destination,
        display: Display,
        signals: Signals,
        keeper: Keeper | None,
        memory: MemoryBound | None,
    ) -> None:
        self._feed, self._stream, self._destination = feed, stream, destination
        self._display, self._signals, self._keeper, self._memory = display, signals, keeper, memory
        self._events = iter(feed)
        self._delivered = stream.number
        self._withheld = False

    def to_the_end(self, repeat: bool) -> Status:
        """`repeat` says whether a window that the last run ended on is reported again."""
        is_final = False
        try:
            self._read()
            self._take_held_groups()
            self._deliver(self._stream.drain())
            is_final = True
            self._signals.allow_final_report()
            self._deliver(self._stream.finish(resumable=bool(self._keeper), repeat=repeat))
            self._display.deliver_held(self._destination)
        except InputError:
            self._deliver(self._stream.drain())
            if self._feed.at_checkpoint:
                self._save()
            raise
        except (MemoryError, CalledOffError, OutputError, BrokenPipeError) as error:
            # Files can be read again for the reports that were lost; what came through a pipe cannot.
            none_lost = self._feed.at_checkpoint and (is_final or self._delivered == self._stream.number)
            only_files = all(map(can_be_read_again, self._feed.paths))
            if self._keeper and ((isinstance(error, MemoryError | CalledOffError) and none_lost) or not only_files):
                self._salvage()
            if not (isinstance(error, CalledOffError) and self._signals.stop):
                raise
            self._display.warn("stopped in the middle of a report, which is left out")
            return self._signals.stop
        self._save()
        self._display.sum_up()
        return self._signals.stop or (Status.WITHHELD if self._withheld else Status.DONE)

    def _read(self) -> None:
        stream = self._stream
        for event in self._events:
            if isinstance(event, Batch):
                if not self._deliver(stream.feed(event), may_stop=not self._keeper):
                    stream.skip_ahead(self._delivered)
                    return
                continue
            if self._signals.stop:
                return
            if self._signals.take_report_request():
                self._take_held_groups()
                self._deliver(stream.report())
            self._deliver(stream.pause() if event is Mark.IDLE else stream.tick())
            self._display.update()
            if self._memory and not self._memory.leaves_room_for(stream.window.footprint()):
                self._deliver(stream.drain())
                self._save()
                raise MemoryError(f"--max-memory is reached with {len(stream.window):,} transactions in the window")
            if self._keeper and self._keeper.is_due():
                self._deliver(stream.drain())
                self._save()

    def _take_held_groups(self) -> None:
        for batch in self._feed.release():
            self._deliver(self._stream.feed(batch))

    def _deliver(self, bursts: Iterable[Burst], may_stop: bool = False) -> bool:
        """Write reports as they come. Return False if a signal cut that short."""
        for reports in bursts:
            self._display.deliver(reports, self._destination)
            self._delivered = reports[-1].number
            self._withheld |= reports[-1].withheld is not None
            give_up_if_overdue()
            if may_stop and self._signals.stop:
                return False
        return True

    def _salvage(self) -> None:
        """No more reports can be given, so take in the rest of the block without them, and save."""
        self._signals.allow_final_report()
        self._stream.skip_ahead(self._delivered)
        if self._stream.has_dropped_input:
            return
        with suppress(InputError, MemoryError):
            while not self._feed.at_checkpoint and (event := next(self._events, None)):
                if isinstance(event, Batch):
                    self._stream.window.feed(event)
            if self._feed.at_checkpoint:
                self._save()

    def _save(self) -> None:
        if self._keeper:
            self._destination.before_save(self._stream.number)
            self._keeper.save()
            self._destination.after_save()
