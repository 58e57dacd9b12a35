"""A run's inputs, one after another, as batches."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple
from warnings import warn

from mfistream.batch import Batch
from mfistream.errors import BadLineError
from mfistream.inputs.place import Place
from mfistream.inputs.reader import Context, format_of
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.sources import STDIN, Source, display_name, is_regular

if TYPE_CHECKING:
    from mfistream.inputs.groups import Groups


class Mark(Enum):
    """Between batches. At either mark, all that has been taken from the input has been yielded or waits."""

    CHECKPOINT = "more input is at hand"
    IDLE = "no input is at hand"


class Reach(NamedTuple):
    """How long an id stays in the window: so many transactions, so many seconds, or with neither for ever."""

    transactions: int | None = None
    seconds: int | None = None


class Feed:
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
        self.paths = paths
        self.formats = {path: format_of(path, settings) for path in paths}
        self.context = Context(settings, _groups(settings, reach, merge, clock), notify, clock)
        if settings.time_column:
            self.context.times  # noqa: B018  # a bad format is a usage error, to be raised before any input is read
        self.source: Source | None = None
        self.at_checkpoint = True
        self.bytes_read = 0
        self._waited = 0.0

    def __iter__(self) -> Iterator[Batch | Mark]:
        for path in self.paths:
            is_regular(path)  # a missing file stops the run before any is read
        for path in self.paths:
            with closing(Source(path)) as source:
                yield from self.read(Place(path, self.formats[path], self.context), source, complete=True)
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

    def waiting(self) -> str | None:
        """What has been read but does not count yet, in words."""
        groups = self.context.groups
        return "the last id's rows are left out, as more of them may have come" if groups and groups.is_open else None

    def read(self, place: Place, source: Source, complete: bool) -> Iterator[Batch | Mark]:
        """The rest of a source. If it is `complete`, a last line needs no newline."""
        self.source, before = source, self.bytes_read
        for chunk in source.chunks():
            if chunk is None:
                yield Mark.IDLE
            else:
                self.bytes_read = before + source.position if source.regular else self.bytes_read + len(chunk)
                yield from self.push(place, chunk)
        self._waited += source.waited
        self.source = None
        if complete:
            yield from self.complete(place)

    def complete(self, place: Place) -> Iterator[Batch | Mark]:
        yield from self.push(place, b"", last=True)
        if self.context.groups:
            self.context.groups.file_has_ended = True

    def push(self, place: Place, chunk: bytes, last: bool = False) -> Iterator[Batch | Mark]:
        self.at_checkpoint = False
        try:
            yield from place.push(chunk, last)
            if last:
                place.reader.check()
        except BadLineError:
            self.at_checkpoint = True
            raise
        self.at_checkpoint = True
        yield Mark.CHECKPOINT

    def close_group(self) -> Iterator[Batch]:
        if self.context.groups:
            self.context.groups.close()
            yield from self.release()

    def release(self) -> Iterator[Batch]:
        """The transactions held back for merging, which a report now needs."""
        if self.context.groups:
            yield from map(self.context.named, self.context.groups.release(display_name(self.paths[-1])))


def _groups(settings: InputSettings, reach: Reach | None, merge: bool, clock: Callable[[], float]) -> Groups | None:
    if not settings.id_column:
        return None
    from mfistream.inputs.groups import Groups

    return Groups(reach or Reach(), merge, settings.keep_empty, clock)


def read(*paths: str | os.PathLike[str], **settings: Any) -> Iterator[Batch]:
    """The transactions in files, in batches for `Window.feed` or `reports`.

    `settings` are the command's input options, as `InputSettings` lists them. Rows that share an id are one
    transaction wherever they lie.
    """
    feed = Feed([os.fspath(path) for path in paths], InputSettings(**settings), merge=True)
    return (event for event in feed if isinstance(event, Batch))
