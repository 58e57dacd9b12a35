"""A feed that keeps a cursor in each file, for `--state` and `--follow`."""

import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypedDict

from mfistream.compression import split_compression
from mfistream.errors import InputError, SettingError
from mfistream.inputs.events import Mark
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.cursors import Cursor
from mfistream.inputs.files.family import Plan
from mfistream.inputs.files.names import logs_among, original_of
from mfistream.inputs.files.rotation import Rotation, RotationState
from mfistream.inputs.files.sources import PATIENCE, Source, can_be_read_again, is_regular
from mfistream.inputs.files.survey import ChangedError, File
from mfistream.inputs.files.trail import Trail
from mfistream.inputs.formats.catalogue import WHOLE_FILES
from mfistream.inputs.reading import Reading
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.shaper import ShaperState
from mfistream.model.batch import Batch


class FeedState(TypedDict):
    files: RotationState
    shaper: ShaperState
    open: int | None  # the place of the cursor last read at


class TrackingFeed(Feed):
    """Reads only what is new in each file, through rotation and truncation.

    Each round pairs the files on disk with the cursors, and then reads the rest of each, oldest first.
    The last line of the last file waits for its newline, and its last group for another id, unless the files
    are `complete`. With `follow`, the rounds never end.
    """

    def __init__(
        self,
        paths: Sequence[str],
        settings: InputSettings,
        *,
        follow: bool = False,
        complete: bool = False,
        warn: Callable[[str], None] = warnings.warn,
        **options: Any,
    ) -> None:
        super().__init__(paths, settings, **options)
        if whole := sorted(WHOLE_FILES.intersection(self.formats.values())):
            raise SettingError(
                f"`state` and `follow` go on from a line, and {whole[0]} has none: drop them, or save it as CSV"
            )
        self._follow, self._complete, self._warn = follow, complete, warn
        self._given = {os.path.abspath(path): path for path in paths}
        for backup in [path for path in self._given if original_of(path) in self._given]:
            self.shaper.notify(f"{self._given.pop(backup)} is named as a backup of another input, so it is not read")
        self._rotation = Rotation()
        self._open: Cursor | None = None  # the cursor last read at, where a line or a group may be waiting
        self._reading: Reading | None = None  # its reading; the other cursors keep only their state
        self._trail: Trail | None = None  # while its file is open
        self._pipes_read: set[str] = set()
        self._caught_up = False
        self._pause = PATIENCE

    def __iter__(self) -> Iterator[Batch | Mark]:
        for log in logs_among(list(self._given)):
            if not self._follow and log not in self._rotation.homes:
                is_regular(self._given[log])  # a missing file stops the run before any is read
        while True:
            try:
                yield from self._read_round()
            except ChangedError:
                self.source = None
                yield Mark.CHECKPOINT
                continue
            self._caught_up = True
            if not self._follow or self._pipes_read >= set(self.paths):
                return
            yield Mark.IDLE
            time.sleep(self._pause)
            self._waited += self._pause

    @property
    def waited(self) -> float | None:
        return self._waited if self._caught_up else super().waited

    def total_bytes(self) -> int:
        return 0 if self._follow else super().total_bytes()

    def waiting(self) -> str | None:
        groups = self.shaper.groups
        has_half_line = bool(self._reading and self._reading.lines.waiting.strip())
        if self._caught_up and self._reading and (has_half_line or (groups and groups.is_open)):
            what = "line has no newline" if has_half_line else "transaction may get more rows"
            remedy = "" if self._follow else "; --complete counts it now"
            return f"{self._reading.reader.source}: the last {what}, so it waits{remedy}"
        return None

    def checkpoint(self) -> FeedState:
        self._note_place()
        files, cursors = self._rotation.checkpoint(), self._rotation.cursors
        return {
            "files": files,
            "shaper": self.shaper.checkpoint(),
            "open": cursors.index(self._open) if self._open in cursors else None,
        }

    def restore(self, state: FeedState) -> None:
        self._rotation.restore(state["files"])
        self.shaper.restore(state["shaper"])
        if state["open"] is not None:
            self._turn_to(self._rotation.cursors[state["open"]])

    def _read_round(self) -> Iterator[Batch | Mark]:
        started = time.thread_time()
        plan = self._rotation.plan([log for log, path in self._given.items() if can_be_read_again(path)])
        self._pause = min(1.0, max(PATIENCE, 50 * (time.thread_time() - started)))  # a crowded folder is slow to list
        for file, (offset, line) in plan.edited.items():
            self._go_on_after_edit(file, plan.pairs[file], offset, line)
        yield from self._let_go(plan)
        order = [(log, path) for log, path in self._given.items() if log in plan.reads or not can_be_read_again(path)]
        for log, path in order:
            moves_on = self._complete or (not self._follow and path != order[-1][1])
            for file in plan.reads.get(log, ()):
                yield from self._read_rest(plan.pairs[file], file, complete=moves_on or not file.is_current)
            if log not in plan.reads and path not in self._pipes_read:
                self._pipes_read.add(path)
                with closing(Source(path)) as source:
                    yield from self.read(self.new_reading(path), source, source.chunks(), complete=True)
        if self.shaper.groups and (self.shaper.groups.file_has_ended or self.shaper.is_past_its_group):
            yield from self.close_group()
            yield Mark.CHECKPOINT

    def _go_on_after_edit(self, file: File, cursor: Cursor, offset: int, line: int) -> None:
        lines = self._turn_to(cursor).lines
        lines.offset, lines.line = offset, line - lines.waiting.count(b"\n")
        cursor.fingerprint = file.fingerprint(offset)
        self._warn(f"{self._name_of(cursor)} was edited after it was read; its earlier lines stay counted as they were")

    def _let_go(self, plan: Plan) -> Iterator[Batch | Mark]:
        """Deal with the cursors that have no file to read in this round. What waits at them will not be added to."""
        for cursor in plan.lost:
            if cursor.is_current and cursor.fingerprint.length:
                last_line = self._turn_to(cursor).lines.line - 1
                self._warn(
                    f"{self._name_of(cursor)} was replaced or truncated, and what it held before is not near it: there "
                    f"may be a gap after its line {last_line:,}. If it was moved, name it too"
                )
        paired = set(plan.pairs.values())
        for cursor in [cursor for cursor in self._rotation.cursors if cursor not in paired]:
            if cursor.is_lost or cursor.log not in plan.reads:
                yield from self._finish(cursor)

    def _finish(self, cursor: Cursor) -> Iterator[Batch | Mark]:
        groups = self.shaper.groups
        if cursor is not self._open:
            is_waiting = bool(cursor.reading and cursor.reading["lines"]["waiting"])
        else:
            is_waiting = bool(
                self._turn_to(cursor).lines.waiting or (groups and groups.is_open and not self._caught_up)
            )
        if is_waiting:
            yield from self.complete(self._turn_to(cursor))

    def _read_rest(self, cursor: Cursor, file: File, complete: bool) -> Iterator[Batch | Mark]:
        known = cursor.fingerprint
        if not cursor.is_read_through and (file.is_current or not file.stops_short_of(known)):
            with file.opened() as source:
                trail = Trail(file, source, known.length)
                if trail.fingerprint()[:3] != known[:3]:
                    raise ChangedError
                yield from self._follow_trail(cursor, file, source, trail)
            if complete and not file.is_current and self._turn_to(cursor).lines.waiting:
                file.wait_until_settled()
        cursor.is_read_through = True
        if complete or split_compression(file.path)[1]:
            try:
                yield from self._finish(cursor)
            except InputError as error:
                with file.opened() as source:
                    self._go_back(cursor, file, source, error)
                raise

    def _follow_trail(self, cursor: Cursor, file: File, source: Source, trail: Trail) -> Iterator[Batch | Mark]:
        reading, self._trail = self._turn_to(cursor), trail
        try:
            yield from self.read(reading, source, trail.chunks(), complete=False)
        except InputError as error:
            self._go_back(cursor, file, source, error)
            raise
        finally:
            self._note_place()
            self._trail = None
        if not self._caught_up:
            self.at_checkpoint = False
            reading.reader.check()
            self.at_checkpoint = True

    def _go_back(self, cursor: Cursor, file: File, source: Source, error: InputError) -> None:
        """Stand just before a bad line, so that the next run finds it as it has been mended."""
        if error.line:
            lines = self._turn_to(cursor).lines
            lines.rewind()
            self._trail, cursor.is_read_through = None, False
            cursor.fingerprint = Trail(file, source, lines.offset).fingerprint()

    def _turn_to(self, cursor: Cursor) -> Reading:
        if cursor is not self._open or not self._reading:
            self._note_place()
            input_format = cursor.reading["format"] if cursor.reading else self._format_of(cursor)
            self._open, self._reading = cursor, self.new_reading(cursor.path, input_format)
            if cursor.reading:
                self._reading.restore(cursor.reading)
        self._reading.reader.source = self._name_of(cursor)
        return self._reading

    def _note_place(self) -> None:
        if self._open and self._reading:
            self._open.reading = self._reading.checkpoint()
            if self._trail:
                self._open.fingerprint = self._trail.fingerprint()

    def _format_of(self, cursor: Cursor) -> str:
        """That of the log: `sales.csv.1` does not tell its own."""
        return self.formats[self._given[cursor.log]]

    def _name_of(self, cursor: Cursor) -> str:
        given = self._given.get(cursor.log)
        return self._given.get(cursor.path) or (
            os.path.relpath(cursor.path) if given and not os.path.isabs(given) else cursor.path
        )
