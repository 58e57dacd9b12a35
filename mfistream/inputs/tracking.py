"""A feed that remembers its place in each file, for `--state` and `--follow`."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from mfistream.batch import Batch
from mfistream.errors import InputError
from mfistream.inputs.feed import Feed, Mark
from mfistream.inputs.place import Place, signature
from mfistream.inputs.rotation import File, is_copy, match, survey
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.sources import PATIENCE, Source, can_be_read_again, is_regular

_MOST_FORGOTTEN = 200


class _ChangedError(Exception):
    """A file was rotated or truncated between being recognised and being read."""


class TrackingFeed(Feed):
    """Reads only what is new in each file, through rotation and truncation.

    Each round pairs the files on disk with the places known, and then reads the rest of each, oldest first.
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
        self._follow, self._complete, self._warn = follow, complete, warn
        self._places: list[Place] = []
        self._known_logs: list[str] = []  # the names that have been looked at before
        self._open: Place | None = None  # the place last read in, where a line or a group may be waiting
        self._pipes_read: set[str] = set()
        self._caught_up = False
        self._pause = PATIENCE

    def __iter__(self) -> Iterator[Batch | Mark]:
        for path in self.paths:
            if not self._follow and os.path.abspath(path) not in self._known_logs:
                is_regular(path)  # a missing file stops the run before any is read
        while True:
            try:
                yield from self._read_round()
            except _ChangedError:
                self.source = None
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
        groups = self.context.groups
        if self._caught_up and self._open and (self._open.lines.waiting.strip() or (groups and groups.is_open)):
            what = "line has no newline" if self._open.lines.waiting.strip() else "transaction may get more rows"
            remedy = "" if self._follow else "; --complete counts it now"
            return f"{self._open.reader.source}: the last {what}, so it waits{remedy}"
        return None

    def progress(self) -> dict[str, Any]:
        gone = [place for place in self._places if place is not self._open and not os.path.exists(place.path)]
        forgotten = set(gone[:-_MOST_FORGOTTEN])
        places = [place for place in self._places if place not in forgotten]
        in_use = {*(place.log for place in places), *self._known_logs[-_MOST_FORGOTTEN - len(self.paths) :]}
        return {
            "places": [place.progress() for place in places],
            "logs": [log for log in self._known_logs if log in in_use],
            "open": places.index(self._open) if self._open in places else None,
            "times": self.context.times.progress() if self.context.settings.time_column else None,
            "groups": self.context.groups and self.context.groups.progress(),
        }

    def resume(self, progress: dict[str, Any]) -> None:
        self._places = [Place.resumed(place, self.context) for place in progress["places"]]
        self._known_logs = progress["logs"]
        self._open = None if progress["open"] is None else self._places[progress["open"]]
        if progress["times"]:
            self.context.times.resume(progress["times"])
        if self.context.groups:
            self.context.groups.resume(progress["groups"])

    def _read_round(self) -> Iterator[Batch | Mark]:
        started = time.thread_time()
        families = self._survey()
        self._pause = min(1.0, max(PATIENCE, 50 * (time.thread_time() - started)))  # a crowded folder is slow to list
        files = [file for family in families.values() for file in family]
        found = match([place for place in self._places if place.lines.offset], files)
        yield from self._let_go(set(found.values()), families)
        for path, family in families.items():
            self._take_note(path, family, found)
        order = [path for path in dict.fromkeys(self.paths) if path in families or not can_be_read_again(path)]
        for path in order:
            moves_on = self._complete or (not self._follow and path != order[-1])
            for file in families.get(path, ()):
                if (place := found.get(file.path)) and not place.is_ignored:
                    yield from self._read_rest(place, file, complete=moves_on or not file.is_current)
            if path not in families and path not in self._pipes_read:
                self._pipes_read.add(path)
                with closing(Source(path)) as source:
                    yield from self.read(Place(path, self.formats[path], self.context), source, complete=True)
        if self.context.groups and self.context.groups.file_has_ended:
            yield from self.close_group()
            yield Mark.CHECKPOINT

    def _survey(self) -> dict[str, list[File]]:
        """Each log's files. A given file that is a rotation of another belongs to that one, and no file to two."""
        logs = {os.path.abspath(path): path for path in self.paths if can_be_read_again(path)}
        families = survey(list(logs.values()))
        rotated = {os.path.abspath(file.path) for family in families.values() for file in family if file.age}
        families = {path: families[path] for log, path in logs.items() if log not in rotated}
        claimed = rotated | set(logs)
        return {
            path: [file for file in family if file.age or file.is_current or os.path.abspath(file.path) not in claimed]
            for path, family in families.items()
        }

    def _let_go(self, found: set[Place], families: dict[str, list[File]]) -> Iterator[Batch | Mark]:
        """Deal with the places that have no file in this round. What waits in them will not be added to."""
        logs = {os.path.abspath(path): family for path, family in families.items()}
        for place in [place for place in self._places if place not in found]:
            if place.log in logs and not any(file.is_current for file in logs[place.log]) and place.is_current:
                continue  # it may only be out of sight for a moment
            if place is self._open or place.lines.waiting:
                yield from self.complete(place)
                self._open = None if place is self._open else self._open
            if place.log in logs:
                self._places.remove(place)
                if place.is_current and place.lines.offset:
                    self._warn(
                        f"{place.path} was replaced or truncated, and what it held before is not beside it: "
                        f"there may be a gap after its line {place.lines.line - 1:,}"
                    )

    def _take_note(self, path: str, family: list[File], found: dict[str, Place]) -> None:
        """Give each file a place. Rotated files from before our time, and copies of the log, are ignored."""
        log, given = os.path.abspath(path), set(map(os.path.abspath, self.paths)) if len(family) > 1 else set()
        is_known = log in self._known_logs
        continuing = family[-1] if family and family[-1].is_current and family[-1].path in found else None
        for file in family:
            place, is_given = found.get(file.path), file.is_current or os.path.abspath(file.path) in given
            is_new = not place or (place.is_ignored and is_given)
            if is_new and (file.age or is_given):
                if place:
                    self._places.remove(place)
                place = found[file.path] = Place(
                    file.path, self.formats.get(file.path, self.formats[path]), self.context
                )
                self._places.append(place)
                place.lines.may_start_with_hole = is_known
                if not (is_known or is_given) or (continuing and is_copy(file, continuing)):
                    with suppress(InputError), closing(Source(file.path)) as source:
                        place.ignore(source)
            if place:
                place.path, place.log = os.path.abspath(file.path), log
        if not is_known:
            self._known_logs.append(log)

    def _read_rest(self, place: Place, file: File, complete: bool) -> Iterator[Batch | Mark]:
        if place.read_through != file.signature:
            if not os.path.exists(file.path):
                raise _ChangedError
            with closing(Source(file.path)) as source:
                if source.status.st_ino != file.signature[0] or not place.is_start_of(source):
                    raise _ChangedError
                place.attach(source)
                self._open = place
                yield from self.read(place, source, complete or source.compressed)
                if not self._caught_up:
                    self.at_checkpoint = False
                    place.reader.check()
                    self.at_checkpoint = True
                place.read_through = signature(source.status)
        elif complete and (place.lines.waiting or (place is self._open and not self._caught_up)):
            yield from self.complete(place)
        place.detach()

    def push(self, place: Place, chunk: bytes, last: bool = False) -> Iterator[Batch | Mark]:
        if self.source and not place.still_ends_in(self.source):
            place.detach()
            raise _ChangedError
        return super().push(place, chunk, last)
