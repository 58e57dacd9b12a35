"""The state file. docs/reference/state.md gives the format; loading one runs no code."""

import io
import json
import os
import struct
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

from mfistream.checkpoint import patches, version1
from mfistream.checkpoint.patches import Patch, Tree
from mfistream.checkpoint.sections import Section
from mfistream.errors import MfistreamError, StateError
from mfistream.files import replacing
from mfistream.kernels.buffers import zeros

VERSION = 2

_MAGIC = b"mfistream state\n"
_PREFACE = struct.Struct("<16sIQ")  # the magic, the version, and where the last whole frame ends
_WORD = struct.Struct("<I")
_FRAMES_START = _PREFACE.size + _WORD.size
_SMALLEST_TO_ADD_TO = 1 << 16
_MOST_FRAMES = 256


class Contents(NamedTuple):
    """`frame_ends` are empty for a file that cannot be added to."""

    name: str
    version: int
    tree: Tree
    sections: dict[str, memoryview]
    frame_ends: list[int]


@contextmanager
def trusting(name: str) -> Iterator[None]:
    """Whatever does not fit together, in what is made of a state here, means that it is damaged."""
    try:
        yield
    except StateError:
        raise
    except struct.error, ValueError, LookupError, TypeError, OverflowError, RecursionError, MfistreamError:
        raise StateError(
            f"{name} is damaged, and is left as it is; restore a copy, or remove it to start afresh"
        ) from None


def read(path: str) -> Contents:
    try:
        with open(path, "rb", buffering=0) as file:
            preface = file.read(_FRAMES_START)
            if not preface.startswith(_MAGIC):
                raise StateError(f"{path} is not an mfistream state file, and is left as it is; check the name")
            # The size is taken second, so that it covers the preface's frames even if a run is adding one.
            content = zeros("B", os.fstat(file.fileno()).st_size)
            content[: len(preface)] = preface
            io.BufferedReader(file).readinto(content[len(preface) :])
    except OSError as error:
        raise StateError(f"{path}: {error.strerror}; check its name and permissions") from None
    return parse(content, path)


def parse(content: memoryview, name: str) -> Contents:
    with trusting(name):
        _, version, end = _PREFACE.unpack_from(content)
        if version == 1:
            return Contents(name, version, *version1.read(content), [])
        if version > VERSION:
            raise StateError(f"{name} has format version {version}, which needs a newer mfistream; upgrade to read it")
        contents, at = Contents(name, version, {}, {}, []), _checked(content, 0, _PREFACE.size)
        while at < end:
            at = _read_frame(content, at, contents)
            contents.frame_ends.append(at)
        return contents


def _read_frame(content: memoryview, start: int, into: Contents) -> int:
    at = start + _WORD.size + _WORD.unpack_from(content, start)[0]
    header = json.loads(bytes(content[start + _WORD.size : at]))
    patches.apply(into.tree, header["tree"])
    for name in header["dropped"]:
        del into.sections[name]
    for name, length in header["sections"].items():
        into.sections[name] = content[at : (at := at + length)]
    return _checked(content, start, at)


def _checked(content: memoryview, start: int, stop: int) -> int:
    """Return where the checksum of these bytes ends."""
    if zlib.crc32(content[start:stop]) != _WORD.unpack_from(content, stop)[0]:
        raise ValueError("a checksum is wrong")
    return stop + _WORD.size


def as_bytes(tree: Tree, sections: Mapping[str, Section]) -> bytes:
    with io.BytesIO() as file:
        _write_whole(file, tree, sections)
        return file.getvalue()


class StateFile:
    """A save adds a frame with what has changed. Once those outweigh the first, the file is written anew."""

    def __init__(self, path: str, contents: Contents | None = None, *, is_locked: bool = False) -> None:
        self._path, self._is_locked = path, is_locked
        self._tree = _copied(contents.tree) if contents else {}
        self._frame_ends = contents.frame_ends if contents else []
        self._identity = self._identify()

    @property
    def can_be_added_to(self) -> bool:
        ends = self._frame_ends
        is_worth_it = 0 < len(ends) < _MOST_FRAMES and _SMALLEST_TO_ADD_TO <= ends[-1] < 2 * ends[0]
        return is_worth_it and self._identity == self._identify()

    def holds(self, tree: Tree) -> bool:
        return self._identity == self._identify() and self._tree == _copied(tree)

    def write(self, tree: Tree, sections: Mapping[str, Section]) -> None:
        with self._saving(), replacing(self._path, mode=0o600, durable=True, exclusive=self._is_locked) as file:
            end = _write_whole(file, tree, sections)  # for its owner only, as it holds users' data
        self._tree, self._frame_ends, self._identity = _copied(tree), [end], self._identify()

    def add(self, tree: Tree, sections: Mapping[str, Section], dropped: Collection[str]) -> None:
        """The frame counts only once the preface says so, and that is one small write."""
        tree = _copied(tree)
        with self._saving(), open(self._path, "r+b") as file:
            file.truncate(file.seek(self._frame_ends[-1]))
            end = _write_frame(file, patches.difference(self._tree, tree), sections, dropped)
            file.flush()
            os.fsync(file.fileno())
            os.pwrite(file.fileno(), _preface(end), 0)
            os.fsync(file.fileno())
        self._tree, self._frame_ends, self._identity = tree, [*self._frame_ends, end], self._identify()

    def _identify(self) -> tuple[int, int] | None:
        """Someone may remove or replace the file while a run goes on."""
        with suppress(OSError):
            status = os.stat(self._path)
            return status.st_ino, status.st_mtime_ns
        return None

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StateError(
                f"{self._path}: cannot save the state ({error.strerror}); the last saved one is intact"
            ) from None


def _copied(tree: Tree) -> Any:
    return json.loads(json.dumps(tree))


def _preface(end: int) -> bytes:
    fields = _PREFACE.pack(_MAGIC, VERSION, end)
    return fields + _WORD.pack(zlib.crc32(fields))


def _write_whole(file: BinaryIO, tree: Tree, sections: Mapping[str, Section]) -> int:
    file.seek(_FRAMES_START)
    end = _write_frame(file, {"set": tree}, sections, ())
    file.seek(0)
    file.write(_preface(end))
    return end


def _write_frame(file: BinaryIO, patch: Patch, sections: Mapping[str, Section], dropped: Collection[str]) -> int:
    lengths = {name: sum(map(len, parts)) for name, parts in sections.items()}
    header = json.dumps({"tree": patch, "sections": lengths, "dropped": list(dropped)}, separators=(",", ":")).encode()
    checksum = 0
    for part in (_WORD.pack(len(header)), header, *(part for parts in sections.values() for part in parts)):
        checksum = zlib.crc32(part, checksum)
        file.write(part)
    file.write(_WORD.pack(checksum))
    return file.tell()
