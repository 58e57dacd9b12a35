"""The one loop beneath the command and the library: input to reports, minding hooks and checkpoints."""

from collections.abc import Iterator
from contextlib import suppress

from mfistream.engine.engine import Engine
from mfistream.engine.hooks import Hooks
from mfistream.errors import InputError
from mfistream.inputs.events import Events, Mark
from mfistream.mining.workers import CalledOffError, give_up_if_overdue
from mfistream.model.batch import Batch
from mfistream.results.base import Reports
lazy from mfistream.engine.checkpointer import Checkpointer


class Run:
    """Iterating gives the reports. A save happens only once those before it have been taken and more are asked for.

    A report holds the store that it was mined from, so each is let go before the next is mined.
    """

    def __init__(self, events: Events, engine: Engine, hooks: Hooks, checkpointer: Checkpointer | None = None) -> None:
        self._source, self._engine, self._hooks, self._checkpointer = events, engine, hooks, checkpointer
        self._events = iter(events)

    def __iter__(self) -> Iterator[Reports]:
        source, engine = self._source, self._engine
        try:
            for reports in self._reports():
                yield reports
                engine.note_delivered(reports)
                del reports
                give_up_if_overdue()
        except (MemoryError, CalledOffError, GeneratorExit) as error:
            # Files can be read again for the reports that were lost; what came through a pipe cannot.
            none_lost = source.at_checkpoint and not (engine.owes_reports or isinstance(error, GeneratorExit))
            if self._checkpointer and (none_lost or not source.can_be_read_again):
                self._salvage()
            raise
        finally:
            engine.close()

    def _reports(self) -> Iterator[Reports]:
        engine, hooks = self._engine, self._hooks
        try:
            yield from self._read()
            yield from self._take_held_groups()
            yield from engine.drain()
            hooks.before_final()
            yield from engine.finish(resumable=bool(self._checkpointer))
        except InputError:
            yield from engine.drain()
            if self._source.at_checkpoint:
                self._save()
            raise
        self._save()
        hooks.end()
        for advice in self._source.advice(has_given=engine.window.total > 0):
            hooks.advise(advice)
        if skipped := self._source.skipped():
            hooks.warn(skipped)

    def _read(self) -> Iterator[Reports]:
        engine, hooks = self._engine, self._hooks
        for event in self._events:
            if isinstance(event, Batch):
                for reports in engine.feed(event):
                    yield reports
                    del reports
                    if not self._checkpointer and hooks.should_stop():  # a save would need the whole block
                        engine.skip_ahead()
                        return
                continue
            if hooks.should_stop():
                return
            if hooks.wants_report():
                yield from self._take_held_groups()
                yield from engine.pause()
                yield from engine.report()
            yield from engine.pause() if event is Mark.IDLE else engine.tick()
            hooks.update()
            is_full = not (engine.window.adapts or hooks.leaves_room_for(engine.window.footprint()))
            if is_full or (self._checkpointer and self._checkpointer.is_due()):
                yield from engine.drain()
                self._save()
            if is_full:
                raise MemoryError(f"--max-memory is reached with {len(engine.window):,} transactions in the window")

    def _take_held_groups(self) -> Iterator[Reports]:
        for batch in self._source.release():
            yield from self._engine.feed(batch)

    def _salvage(self) -> None:
        """No more reports can be given, so take in the rest of the block without them, and save."""
        self._hooks.before_final()
        self._engine.skip_ahead()
        if self._engine.has_dropped_input:
            return
        with suppress(InputError, MemoryError):
            while not self._source.at_checkpoint and (event := next(self._events, None)):
                if isinstance(event, Batch):
                    self._engine.window.feed(event)
            if self._source.at_checkpoint:
                self._save()

    def _save(self) -> None:
        if self._checkpointer:
            self._checkpointer.save(self._hooks.before_save())
            self._hooks.after_save()
