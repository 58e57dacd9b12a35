"""A run's inputs, one after another, as batches."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any
from warnings import warn

from mfistream.errors import InputError
from mfistream.extras import require_extra
from mfistream.inputs.events import Events, Mark
from mfistream.inputs.files.sources import STDIN, Chunks, Source, can_be_read_again, display_name, is_regular
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.catalogue import WHOLE_FILES, format_of
from mfistream.inputs.reading import Reading
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.questions import DoubtError, Question
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch
from mfistream.model.snapshot import Reach
lazy from mfistream.inputs.scouting import at_hand, scout
lazy from mfistream.inputs.tables.parquet import ParquetReading
lazy from mfistream.inputs.tables.workbook import SheetReading


class Feed(Events):
    """Reads each of `paths` once, whole. `"-"` is stdin.

    For input with one row an item, `reach` is how long an id stays in the window, and `merge` lets the rows of
    one id lie anywhere.
    """

    def __init__(
        self,
        paths: Sequence[str],
        settings: InputSettings,
        *,
        reach: Reach | None = None,
        merge: bool = False,
        notify: Callable[[str], None] = warn,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.paths, self.settings = paths, settings
        self.formats = {path: format_of(path, settings) for path in paths}
        self.shaper = Shaper(settings, reach or Reach(), merge, notify, clock)
        for name in WHOLE_FILES.intersection(self.formats.values()):
            require_extra(name)
        self.bad_lines = BadLines(skip=settings.on_error == "skip")
        self.source: Source | None = None
        self.reading: Reading | None = None  # the latest that is read whole
        self.can_be_read_again = all(map(can_be_read_again, paths))
        self.is_timeless = False  # whether a file may turn out to have no times
        self.bytes_read = 0
        self._chunks: Chunks = iter(())  # the rest of the source
        self._waited, self._has_read = 0.0, False

    def __iter__(self) -> Iterator[Batch | Mark]:
        for path in self.paths:
            is_regular(path)  # a missing file stops the run before any is read
        self.shaper.may_use_the_clock = self.is_timeless or not all(map(is_regular, self.paths))
        for path in self.paths:
            with closing(Source(path)) as source:
                self.reading = self.new_reading(path)
                yield from self.read(self.reading, source, self.reading.chunks(source), complete=True)
        yield from self.close_group()

    @property
    def waited(self) -> float | None:
        """Seconds spent waiting for input; None while it comes from a file, which has no arrival rate."""
        if self.source and self.source.regular:
            return None
        return self._waited + (self.source.waited if self.source else 0.0)

    def total_bytes(self) -> int:
        """The size of all the input on disk, or 0 if that cannot be known."""
        files = [0 if path == STDIN else path for path in self.paths]
        return sum(map(os.path.getsize, files)) if all(map(os.path.isfile, files)) else 0

    def advice(self, has_given: bool) -> Iterator[str]:
        yield from self.shaper.advice()
        if waiting := self.waiting():
            yield waiting
        elif self.settings.where and self._has_read and not has_given:
            yield "no record passed `where`; text must match in full and in letter case, unless `ignore_case`"

    def skipped(self) -> str | None:
        return self.bad_lines.summary()

    def waiting(self) -> str | None:
        """What has been read but does not count yet, in words."""
        groups = self.shaper.groups
        return "the last id's rows are left out, as more of them may have come" if groups and groups.is_open else None

    def new_reading(self, path: str, input_format: str | None = None) -> Reading:
        return _reading(path, input_format or self.formats[path], self.shaper, self.bad_lines)

    def read(self, reading: Reading, source: Source, chunks: Chunks, complete: bool) -> Iterator[Batch | Mark]:
        """The rest of a source. If it is `complete`, a last line needs no newline."""
        self.source, self._chunks, before = source, chunks, self.bytes_read
        for chunk in chunks:
            if chunk is None:
                if self.shaper.is_past_its_group:
                    yield from self.close_group()
                yield Mark.IDLE
            else:
                self.bytes_read = before + source.position
                yield from self.push(reading, chunk)
        self._waited += source.waited
        self.source = None
        if complete:
            yield from self.complete(reading)

    def complete(self, reading: Reading) -> Iterator[Batch | Mark]:
        yield from self.push(reading, b"", last=True)
        if self.shaper.groups:
            self.shaper.groups.file_has_ended = True

    def push(self, reading: Reading, chunk: Any, last: bool = False) -> Iterator[Batch | Mark]:
        self._has_read |= bool(chunk)
        while True:
            self.at_checkpoint = False
            try:
                yield from reading.push(chunk, last)
                if last:
                    reading.reader.check()
                break
            except DoubtError as doubt:
                question = doubt.question
            except InputError as error:
                self.at_checkpoint = error.line is not None
                raise
            taken: list[bytes] = []
            yield from self._look_ahead(question, reading, taken)
            chunk = b"".join(taken)
        self.at_checkpoint = True
        yield Mark.CHECKPOINT

    def close_group(self) -> Iterator[Batch]:
        if self.shaper.groups:
            self.shaper.groups.close()
            yield from self.release()

    def release(self) -> Iterator[Batch]:
        if self.shaper.groups:
            yield from self.shaper.finished(self.shaper.groups.release(display_name(self.paths[-1])))

    def ahead(self, reading: Reading, taken: list[bytes]) -> Chunks:
        """The chunks that follow, for a scout. Those that cannot be read twice are kept in `taken`."""
        is_file = self.source and self.source.regular
        return (
            reading.chunks(self.source, reading.lines.offset)
            if self.source and is_file
            else at_hand(self._chunks, taken)
        )

    def _look_ahead(self, question: Question, reading: Reading, taken: list[bytes]) -> Iterator[Mark]:
        ahead, later = self.ahead(reading, taken), partial(self._files_after, reading.reader.source)
        for _ in scout(question, self.shaper, reading, ahead, later):
            if not taken:
                self.at_checkpoint = True
                yield Mark.CHECKPOINT

    def _files_after(self, name: str, shaper: Shaper, bad_lines: BadLines) -> Iterator[tuple[Reading, Chunks]]:
        names = list(map(display_name, self.paths))
        for path in filter(can_be_read_again, self.paths[names.index(name) + 1 if name in names else 0 :]):
            with closing(Source(path)) as source:
                reading = _reading(path, self.formats[path], shaper, bad_lines)
                yield reading, reading.chunks(source)


def _reading(path: str, name: str, shaper: Shaper, bad_lines: BadLines) -> Reading:
    kind = Reading
    if name == "parquet":
        kind = ParquetReading
    elif name == "xlsx":
        kind = SheetReading
    return kind(display_name(path), name, shaper, bad_lines)
