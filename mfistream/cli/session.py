"""One run of `mine` or `explain`: reports go to their destination, and hooks to signals and the terminal."""

import os
from contextlib import ExitStack, closing
from typing import Any

from mfistream.cli.messages import warn_if_uncompiled
from mfistream.cli.signals import Signals
from mfistream.cli.status import Status
from mfistream.cli.terminal.choosing import chosen_writer, display_for
from mfistream.engine.engine import Engine
from mfistream.engine.entry_points import ready_reports
from mfistream.engine.hooks import Hooks
from mfistream.engine.job import Job
from mfistream.errors import InputError, SettingError
from mfistream.files import is_special
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import STDIN
from mfistream.mining.workers import CalledOffError
from mfistream.outputs.catalogue import destination_for
from mfistream.outputs.destinations import Destination
lazy from mfistream.cli import memory
lazy from mfistream.cli.memory import MemoryBound

OWN_OPTIONS = ("output", "append", "format", "live", "stats", "quiet", "max_memory")


class Session(Hooks):
    _engine: Engine
    _destination: Destination

    def __init__(self, options: dict[str, Any], signals: Signals) -> None:
        warn_if_uncompiled()
        output, append, name, live, stats, quiet, max_memory = map(options.pop, OWN_OPTIONS)
        job = self._job = Job.of(*options.pop("files"), **options)
        self._output, self._append, self._signals = None if output == "-" else output, append, signals
        self._taken = job.real_paths | ({os.path.realpath(job.state)} if job.state else set())
        if self._output and not is_special(self._output) and os.path.realpath(self._output) in self._taken:
            raise SettingError("-o, `state` and the input must be different files, or one would overwrite another")
        if live and job.files == (STDIN,) and os.isatty(0):
            raise SettingError("`live` needs a file or a pipe to read")
        self._display = display_for(live, quiet, stats, shares_terminal=not self._output and os.isatty(1))
        self._writer = chosen_writer(name, self._output, job.query)
        signals.before_sudden_exit = self._display.restore_terminal
        self._memory: MemoryBound | None = None
        if max_memory is not None:
            self._memory = memory.MemoryBound(max_memory)
            self.most_threads = self._memory.most_threads
        self.samples_the_window, self.repeats_reports = live, not append
        self.keeps_numbers = "{report}" in (output or "")  # or a file would be overwritten
        self._saved_output: dict[str, str] = {}
        self._open = ExitStack()

    def run(self) -> Status:
        with self._open, closing(ready_reports(self._job, self)) as all_ready:
            try:
                for reports in all_ready:
                    self._display.deliver(reports, self._destination)
                    del reports  # they hold a store that the window may leave
            except CalledOffError:
                self.warn("stopped in the middle of a report, which is left out")
            except InputError as error:
                if not self._signals.stop:
                    raise
                self.warn(str(error))
                return self._signals.stop
            self._display.sum_up()
        return self._signals.stop or (Status.WITHHELD if self._display.withheld else Status.DONE)

    def start(self, engine: Engine, feed: Feed) -> None:
        is_durable, is_keyed = bool(self._job.state), bool(engine.window.by)
        destination = destination_for(self._output, self._append, self._writer, is_durable, is_keyed, self._taken)
        destination.restore(self._saved_output)
        self._engine, self._destination = engine, self._open.enter_context(closing(destination))
        self._open.callback(destination.flush)
        if self._job.state:
            engine.skip_numbers_to(destination.join(self._job.state, engine.given, feed.can_be_read_again))
        self._open.enter_context(closing(self._display)).watch(feed, engine)

    def update(self) -> None:
        self._destination.flush(at_once=False)
        self._display.update()

    def end(self) -> None:
        self._display.deliver_held(self._destination)
        self._destination.finish()
        self._display.close()

    def advise(self, message: str) -> None:
        self._display.advise(message)

    def warn(self, message: str) -> None:
        self._display.warn(message)

    def should_stop(self) -> bool:
        return self._signals.stop is not None

    def wants_report(self) -> bool:
        return self._signals.take_report_request()

    def before_final(self) -> None:
        self._signals.allow_final_report()

    def memory_used(self) -> float:
        return self._memory.share_used() if self._memory else 0.0

    def leaves_room_for(self, footprint: int) -> bool:
        return not self._memory or self._memory.leaves_room_for(footprint)

    def before_save(self) -> dict[str, str]:
        self._destination.flush()
        self._destination.before_save(self._engine.given)
        return self._destination.checkpoint()

    def restore(self, saved: dict[str, str]) -> None:
        self._saved_output = saved

    def after_save(self) -> None:
        self._destination.after_save()
