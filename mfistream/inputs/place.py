"""One input being read: its reader, how far it has got, and the marks by which its file is known again."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from typing import Any

from mfistream.batch import Batch
from mfistream.errors import BadLineError, InputError
from mfistream.inputs.lines import Fault, Lines
from mfistream.inputs.reader import Context, reader_for
from mfistream.inputs.sources import Source, display_name

MARK_BYTES = 4096
_RECHECKED_BYTES = 256


def digest(content: bytes) -> str:
    return f"{len(content)}:{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


def signature(status: os.stat_result) -> list[int]:
    return [status.st_ino, status.st_size, status.st_mtime_ns]


class Place:
    """A file is known by its content: the first bytes read from it, and the last."""

    def __init__(self, path: str, input_format: str, context: Context) -> None:
        self.path, self.format, self._context = path, input_format, context
        self.lines = Lines(context.settings.encoding)
        self.reader = reader_for(input_format, context, display_name(path))
        self.inode = 0
        self.read_through: list[int] | None = None  # the file's signature when it was last read to its end
        self.log = path  # the name that this file is, or is a rotation of
        self.is_ignored = False
        self._marks = [digest(b""), digest(b"")]
        self._head: bytes | None = None  # None while the file is not open
        self._recent = bytearray()

    @property
    def is_current(self) -> bool:
        return self.path == self.log

    def is_start_of(self, source: Source) -> bool:
        """Whether the file holds, from its start, what has been read."""
        head, recent = self._ends_in(source)
        return self.marks() == [digest(head), digest(recent[-MARK_BYTES:])]

    def still_ends_in(self, source: Source) -> bool:
        """Whether the last bytes read are still where they were: a file can be truncated and refilled at any time."""
        if self._head is None or source.compressed:
            return True
        last = bytes(self._recent[-_RECHECKED_BYTES:])
        return source.peek_at(self.lines.offset - len(last), len(last)) == last

    def ignore(self, source: Source) -> None:
        """Know a file by its beginning, without reading it."""
        self.is_ignored, self.inode = True, source.status.st_ino
        beginning = source.read_at(0, MARK_BYTES)
        self.lines.offset, self._marks = len(beginning), [digest(beginning)] * 2
        self.read_through = signature(source.status)

    def attach(self, source: Source) -> None:
        """Go on reading in a file that this place is the start of."""
        self._head, recent = self._ends_in(source)
        self._recent = bytearray(recent)
        self.inode, self.read_through = source.status.st_ino, None
        self.reader.source = source.path

    def detach(self) -> None:
        """Keep only the marks: a run may know thousands of files."""
        self._marks, self._head, self._recent = self.marks(), None, bytearray()
        self.lines.forget_cut()

    def push(self, chunk: bytes, last: bool = False) -> Iterator[Batch]:
        if self._head is not None:
            self._head += chunk[: MARK_BYTES - len(self._head)]
            del self._recent[: -MARK_BYTES - 4 * len(self.lines.waiting)]  # enough to rewind over what waits
            self._recent += chunk
        try:
            yield from self._read(chunk, last)
        except BadLineError as error:
            if self._head is None:  # there is no file to go back in, so the line waits
                self.lines.hold_from(error.line, b"")
                raise
            self.read_through, offset = None, self.lines.offset
            self.lines.rewind_to(error.line)
            del self._recent[max(0, len(self._recent) - (offset - self.lines.offset)) :]
            self._head = self._head[: self.lines.offset]
            raise

    def marks(self) -> list[str]:
        if self._head is None:
            return self._marks
        return [digest(self._head), digest(bytes(self._recent[-MARK_BYTES:]))]

    def progress(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "format": self.format,
            "inode": self.inode,
            "read_through": self.read_through,
            "log": self.log,
            "ignored": self.is_ignored,
            "marks": self.marks(),
            "lines": self.lines.progress(),
            "reader": self.reader.progress(),
        }

    @classmethod
    def resumed(cls, progress: dict[str, Any], context: Context) -> Place:
        place = cls(progress["path"], progress["format"], context)
        place.inode, place.read_through = progress["inode"], progress["read_through"]
        place.log, place.is_ignored, place._marks = progress["log"], progress["ignored"], progress["marks"]
        place.lines.resume(progress["lines"])
        place.reader.resume(progress["reader"])
        return place

    def _ends_in(self, source: Source) -> tuple[bytes, bytes]:
        offset = self.lines.offset
        size = min(offset, MARK_BYTES)
        head = source.read_at(0, size)
        if self._head is None and digest(head) != self._marks[0]:  # spare decompressing a file that is another
            return head, b""
        earlier = min(offset, MARK_BYTES + 4 * len(self.lines.waiting))
        return head, source.read_at(offset - earlier, earlier)

    def _read(self, chunk: bytes, last: bool) -> Iterator[Batch]:
        reader, piece = self.reader, None
        try:
            for piece in self.lines.push(chunk, last):
                if isinstance(piece, Fault):
                    reader.reject(reader.unfinished or piece.line, piece.cause)
                else:
                    yield from map(self._context.named, reader.read(piece))
        except UnicodeError as error:
            encoding = self._context.settings.encoding
            raise InputError(f"{reader.source}: it is not {encoding} text ({error}); check --encoding") from None
        if piece and reader.unfinished:
            self.lines.hold_from(reader.unfinished, b'"')
