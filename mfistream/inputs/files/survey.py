"""The files that a log has on disk at one moment."""

import os
import stat
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any

from mfistream.compression import split_compression
from mfistream.errors import InputError
from mfistream.inputs.files.cursors import MARK_BYTES, Fingerprint, Signature, digest
from mfistream.inputs.files.names import is_kin, is_rotation, scheme_of
from mfistream.inputs.files.sources import Source

_SETTLING_SECONDS = 0.25


class ChangedError(Exception):
    """A file is no longer the one that was surveyed, so whatever was decided about it is void."""


@dataclass(eq=False)
class File:
    """A file of a `log`, found beside `home`: the log's own path, or one that it has through a link or an archive."""

    path: str
    log: str
    home: str
    signature: Signature

    @property
    def is_current(self) -> bool:
        return self.path == self.log

    @property
    def is_temporary(self) -> bool:
        """logrotate's `renamecopy` keeps the old log so while it copies it. Others write the next version there."""
        return self.path.endswith(".tmp")

    @contextmanager
    def opened(self) -> Iterator[Source]:
        try:
            source = Source(self.path)
        except InputError:
            if signature_of(self.path) == self.signature:
                raise
            raise ChangedError from None
        with closing(source):
            if source.status().st_ino != self.signature.inode:
                raise ChangedError
            yield source

    def read_at(self, start: int, size: int) -> bytes:
        """Nothing, if the file is unreadable. That is an error only once it is to be read."""
        with suppress(InputError), self.opened() as source:
            return source.read_at(start, size)
        return b""

    @cached_property
    def head(self) -> bytes:
        """Read once, so that all decisions rest on the same bytes, which reading then checks."""
        return self.read_at(0, MARK_BYTES)

    def fingerprint(self, length: int) -> Fingerprint:
        start = max(0, length - MARK_BYTES)
        return Fingerprint.of(length, self.head[:length], self.read_at(start, length - start))

    def holds(self, known: Fingerprint) -> bool:
        return known.begins(self.head) and (
            known.length <= MARK_BYTES or self.fingerprint(known.length).tail == known.tail
        )

    def stops_short_of(self, known: Fingerprint) -> bool:
        """Whether this is a copy that was made before all of those bytes were written."""
        head = self.head
        if len(head) == MARK_BYTES:
            return digest(head) == known.head and not self.read_at(known.length - 1, 1)
        shared = min(len(head), len(known.beginning))
        return shared > 0 and len(head) < known.length and head[:shared] == known.beginning[:shared]

    def is_start_of(self, other: File) -> bool:
        if not other.head.startswith(self.head):
            return False
        return len(self.head) < MARK_BYTES or other.holds(self.fingerprint(self._length))

    def wait_until_settled(self) -> None:
        """Raise `ChangedError` if a writer is in the middle of this file."""
        quiet = time.time() - self.signature.modified / 1e9
        time.sleep(_SETTLING_SECONDS - min(_SETTLING_SECONDS, max(0.0, quiet)))
        if signature_of(self.path) != self.signature:
            raise ChangedError

    @cached_property
    def _length(self) -> int:
        if not split_compression(self.path)[1]:
            return self.signature.size
        length = 0
        with suppress(InputError), self.opened() as source:
            for chunk in source.chunks():
                length += len(chunk or b"")
        return length


def signature_of(path: str) -> Signature | None:
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return Signature(status.st_ino, status.st_size, status.st_mtime_ns)
    return None


def survey(homes: Mapping[str, Sequence[str]]) -> list[File]:
    """Each log's own file, and its kin beside each of its homes. No file is given to two logs, or under two names."""
    listing = cache(_listing)
    own = [(log, log, log) for log in homes]
    kin = [
        (path, log, home)
        for log in homes
        for home in homes[log]
        for path in _kin(log, home, listing(os.path.dirname(home)))
    ]
    files: dict[str, File] = {}
    for path, log, home in chain(own, sorted(kin, key=lambda found: not is_rotation(found[2], found[0]))):
        if (signature := signature_of(path)) and (real := os.path.realpath(path)) not in files:
            files[real] = File(path, log, home, signature)
    return list(files.values())


def _listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _kin(log: str, home: str, listing: list[str]) -> Iterator[str]:
    folder, name = os.path.split(home)
    if name == os.path.basename(log):
        stem = os.path.splitext(name)[0]
        names = [
            other
            for other in listing[bisect_left(listing, stem) : bisect_left(listing, stem + "\U0010ffff")]
            if is_kin(name, other)
        ]
    else:  # the target of a link, which may move on from one dated file to the next
        names = [other for other in listing if is_kin(name, other) or scheme_of(other) == scheme_of(name)]
    return (os.path.join(folder, other) for other in names)


def without_twins(files: list[File]) -> list[File]:
    """While a file is being compressed it is there twice, and only the plain one is sure to be whole."""
    by_path = {file.path: file for file in files}

    def is_twin(file: File) -> bool:
        plain = by_path.get(split_compression(file.path)[0], file)
        return plain is not file and plain.head.startswith(file.head)

    return [file for file in files if not is_twin(file)]


def by_log(members: Iterable[Any]) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for member in members:
        grouped[member.log].append(member)
    return grouped
