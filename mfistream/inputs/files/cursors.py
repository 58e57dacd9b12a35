"""How far a file has been read, and the fingerprint by which it is known again under any name."""

import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

MARK_BYTES = 4096
PREAMBLE_LINES = 10  # that every file of a log may start with
_SAMPLE_BYTES = 1024
_DISTINCTIVE_BYTES = 64  # after compression


class Signature(NamedTuple):
    inode: int
    size: int
    modified: int


def digest(content: bytes) -> str:
    return f"{len(content)}:{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


def is_distinctive(content: bytes) -> bool:
    """Whether two files that share this are one file. A few short lines, or one line over and over, recur by chance."""
    return len(zlib.compress(content)) > _DISTINCTIVE_BYTES


class Fingerprint(NamedTuple):
    """The first `length` bytes of a file, known by digests of the 4 KiB at either end.

    The samples serve where the digests cannot: for a copy that stops short, and for a file that was edited.
    """

    length: int = 0
    head: str = digest(b"")
    tail: str = digest(b"")
    beginning: bytes = b""
    ending: bytes = b""

    @classmethod
    def of(cls, length: int, head: bytes, tail: bytes) -> Fingerprint:
        return cls(length, digest(head), digest(tail), head[:_SAMPLE_BYTES], tail[-_SAMPLE_BYTES:])

    @property
    def is_distinctive(self) -> bool:
        return is_distinctive(self.beginning + self.ending) if self.beginning else self.length >= MARK_BYTES

    @property
    def is_slight(self) -> bool:
        """Whether this may be no more than a header, with which the log's next file will begin too."""
        return not self.is_distinctive or (self.length < MARK_BYTES and self.ending.count(b"\n") <= PREAMBLE_LINES)

    def begins(self, head: bytes) -> bool:
        """Whether a file with this head may hold these bytes."""
        return head.startswith(self.beginning) and digest(head[: self.length]) == self.head


class CursorState(TypedDict):
    path: str
    log: str
    signature: tuple[int, int, int]
    read_through: bool
    ignored: bool
    lost: bool
    length: int
    marks: list[str]
    samples: list[str]
    reading: Any


@dataclass(eq=False)
class Cursor:
    """Paths are absolute. `log` is the name that the file has, or is a rotation of."""

    path: str
    log: str
    signature: Signature  # of the file when it was last seen
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009  # immutable
    is_read_through: bool = False
    is_ignored: bool = False  # the file is known, so that it is never read
    is_lost: bool = False  # the file was not found, but may still turn up
    reading: Any = None  # the state of its reader, which this layer only keeps

    @property
    def is_current(self) -> bool:
        return self.path == self.log

    def has_read_all_of(self, signature: Signature) -> bool:
        return self.is_read_through and signature == self.signature

    def checkpoint(self) -> CursorState:
        length, head, tail, *samples = self.fingerprint
        return {
            "path": self.path,
            "log": self.log,
            "signature": self.signature,
            "read_through": self.is_read_through,
            "ignored": self.is_ignored,
            "lost": self.is_lost,
            "length": length,
            "marks": [head, tail],
            "samples": [sample.decode("latin-1") for sample in samples],
            "reading": self.reading,
        }

    @classmethod
    def restored(cls, saved: CursorState) -> Cursor:
        head, tail = saved["marks"]
        beginning, ending = (sample.encode("latin-1") for sample in saved["samples"])
        fingerprint = Fingerprint(saved["length"], head, tail, beginning, ending)
        flags = saved["read_through"], saved["ignored"], saved["lost"]
        return cls(saved["path"], saved["log"], Signature(*saved["signature"]), fingerprint, *flags, saved["reading"])
