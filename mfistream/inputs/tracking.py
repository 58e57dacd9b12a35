"""A feed that remembers its place in each file, for `--state` and `--follow`."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

from mfistream.batch import Batch
from mfistream.inputs.feed import Feed, Mark
from mfistream.inputs.place import Place, signature
from mfistream.inputs.rotation import Sibling, missed, siblings_of, successor
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.sources import PATIENCE, STDIN, Source, is_regular, reading

_MOST_FORGOTTEN = 200


class TrackingFeed(Feed):
    """Reads only what is new in each file, through rotation and truncation.

    The last line of the last file waits for its newline, and its last group for another id, unless the files
    are `complete`. With `follow`, the feed never ends.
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
        self._places: dict[str, Place] = {}  # by the name that each file was given under
        self._retired: list[Place] = []  # files that have been rotated away or replaced
        self._open: Place | None = None  # the place in which a line or a group may be waiting
        self._caught_up = False

    def __iter__(self) -> Iterator[Batch | Mark]:
        for path in self.paths:
            if os.path.abspath(path) not in self._places and not self._follow:
                is_regular(path)
        for path in self.paths:
            yield from self._read_new(path, self._complete or (not self._follow and path is not self.paths[-1]))
        yield from self._close_finished_group()
        while self._follow and (files := [path for path in self.paths if self._is_tracked(path)]):
            self._caught_up = True
            yield Mark.IDLE
            time.sleep(PATIENCE)
            self._waited += PATIENCE
            for path in files:
                yield from self._read_new(path, False)
            yield from self._close_finished_group()

    @property
    def waited(self) -> float | None:
        return self._waited if self._caught_up else super().waited

    def total_bytes(self) -> int:
        return 0 if self._follow else super().total_bytes()

    def waiting(self) -> str | None:
        groups = self.context.groups
        if self._open and (self._open.lines.waiting.strip() or (groups and groups.is_open)):
            what = "line has no newline" if self._open.lines.waiting.strip() else "transaction may get more rows"
            return f"{self._open.reader.source}: the last {what}, so it waits; --complete counts it now"
        return None

    def progress(self) -> dict[str, Any]:
        present = {path: place for path, place in self._places.items() if place is self._open or os.path.exists(path)}
        gone = [place for path, place in self._places.items() if path not in present]
        return {
            "places": [place.progress() for place in (*gone[-_MOST_FORGOTTEN:], *present.values())],
            "retired": [place.progress() for place in self._retired[-_MOST_FORGOTTEN:]],
            "open": self._open and self._open.path,
            "times": self.context.times.progress() if self.context.settings.time_column else None,
            "groups": self.context.groups and self.context.groups.progress(),
        }

    def resume(self, progress: dict[str, Any]) -> None:
        self._places = {place["path"]: Place.resumed(place, self.context) for place in progress["places"]}
        self._retired = [Place.resumed(place, self.context) for place in progress["retired"]]
        self._open = self._places.get(progress["open"])
        if progress["times"]:
            self.context.times.resume(progress["times"])
        if self.context.groups:
            self.context.groups.resume(progress["groups"])

    def _is_tracked(self, path: str) -> bool:
        return path != STDIN and (not os.path.exists(path) or is_regular(path))

    def _read_new(self, path: str, complete: bool) -> Iterator[Batch | Mark]:
        if not self._is_tracked(path):
            yield from self._move_on()
            with closing(Source(path)) as source:
                yield from self.read(Place(path, self.formats[path], self.context), source, complete=True)
            return
        current = Source(path) if os.path.exists(path) else None
        try:
            place = self._places.get(os.path.abspath(path))
            if place and current and self._caught_up and _has_only_grown(place, current):
                yield from self._read_rest(place, current, complete)
                return
            if not (place or current):
                return
            with reading(path):
                siblings = siblings_of(path)
            unread = yield from self._read_stragglers(siblings)
            if place:
                place = yield from self._read_rotated(place, path, current, unread)
                place.siblings = [sibling.beginning for sibling in siblings]
            if current:
                if not (place and place.lines.offset):
                    place = self._known_as(current) or place or Place(path, self.formats[path], self.context)
                place.path, place.siblings = (os.path.abspath(path), [sibling.beginning for sibling in siblings])
                self._places[place.path] = place
                yield from self._read_rest(place, current, complete)
        finally:
            if current:
                current.close()

    def _read_rotated(
        self, place: Place, path: str, current: Source | None, siblings: list[Sibling]
    ) -> Generator[Batch | Mark, None, Place]:
        """Finish the files that went by this name before the current one; return the current one's place."""
        found = successor(place, current, siblings)
        if found is not None and found is current:
            return place
        if isinstance(found, Sibling):
            with closing(Source(found.path)) as source:
                yield from self._read_rest(place, source, complete=True)
        else:
            if place.lines.offset:
                self._warn(
                    f"{path} was replaced or truncated, and what it held before is not beside it: "
                    f"there may be a gap after its line {place.lines.line - 1:,}"
                )
            yield from self.complete(place)
        # From here on a fresh place stands for the name, so a run that stops midway still knows what is unread.
        fresh = self._places[place.path] = Place(place.path, place.format, self.context)
        fresh.siblings = [*place.siblings, *([found.beginning] if isinstance(found, Sibling) else [])]
        self._retire(place)
        if later := missed(fresh, siblings, found if isinstance(found, Sibling) else None):
            with closing(Source(later[0].path)) as source:
                if known := self._known_as(source):
                    known.path, known.siblings = fresh.path, fresh.siblings
                    fresh = self._places[fresh.path] = known
            fresh.inode = later[0].inode
            return (yield from self._read_rotated(fresh, path, current, later))
        return fresh

    def _read_stragglers(self, siblings: list[Sibling]) -> Generator[Batch | Mark, None, list[Sibling]]:
        """A writer may go on with a renamed file until it is told to reopen. Return the other siblings."""
        retired, others = {place.inode: place for place in self._retired if place.lines.offset}, []
        for sibling in siblings:
            if place := retired.get(sibling.inode):
                with closing(Source(sibling.path)) as source:
                    if place.is_start_of(source):
                        yield from self._read_rest(place, source, complete=True)
                        continue
            others.append(sibling)
        return others

    def _known_as(self, source: Source) -> Place | None:
        """The place of this very file, if it was read under another name."""
        for place in [*self._places.values(), *reversed(self._retired)]:
            same_file = place.inode == source.status.st_ino
            if place.path == os.path.abspath(source.path):
                continue
            if (
                place.lines.offset
                and (same_file or (source.compressed and self._has_moved(place)))
                and place.is_start_of(source)
            ):
                return self._release_name(place)
        return None

    def _has_moved(self, place: Place) -> bool:
        return place in self._retired or not os.path.exists(place.path) or os.stat(place.path).st_ino != place.inode

    def _release_name(self, place: Place) -> Place:
        if place in self._retired:
            self._retired.remove(place)
        else:
            del self._places[place.path]
        return place

    def _retire(self, place: Place) -> None:
        self._retired = [*self._retired[-_MOST_FORGOTTEN:], place]
        self._open = None if self._open is place else self._open

    def _read_rest(self, place: Place, source: Source, complete: bool) -> Iterator[Batch | Mark]:
        complete = complete or source.compressed
        if place.read_through != signature(source):
            if place is not self._open:
                yield from self._move_on(place)
            for other in self._retired:
                if other is not place and other.inode == source.status.st_ino:
                    other.inode = 0  # its file is gone, and the inode has been reused
            place.attach(source)
            self._open = place
            yield from self.read(place, source, complete=False)
            if not complete and not self._caught_up:
                self.at_checkpoint = False
                place.reader.check()
                self.at_checkpoint = True
            place.read_through = signature(source)
        if complete and (place is self._open or place.lines.waiting):
            yield from self.complete(place)
        place.detach()

    def _move_on(self, following: Place | None = None) -> Iterator[Batch | Mark]:
        """What waited in a file that this run was not given will not be added to."""
        given = {os.path.abspath(path) for path in self.paths}
        if self._open and self._open.path not in given and not (following and following in self._retired):
            yield from self.complete(self._open)
            self._open = None

    def _close_finished_group(self) -> Iterator[Batch | Mark]:
        if self.context.groups and self.context.groups.file_has_ended:
            yield from self.close_group()
            yield Mark.CHECKPOINT


def _has_only_grown(place: Place, source: Source) -> bool:
    return bool(place.lines.offset) and place.inode == source.status.st_ino and place.is_start_of(source)
