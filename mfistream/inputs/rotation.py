"""Which file on disk is which file read before, after any number of rotations."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from mfistream.errors import InputError
from mfistream.files import split_compression
from mfistream.inputs.place import MARK_BYTES, Place, signature
from mfistream.inputs.sources import Source, reading

_ROTATED = re.compile(r"[._-](?:(\d{1,5})|\d[\d._T:-]*|old)")
_BACKUP = re.compile(r"~|\.(bak|orig|swp|tmp)")


class File(NamedTuple):
    """A file that goes by a `log`'s name, or by one that starts with it."""

    path: str
    log: str  # an absolute path
    signature: list[int]
    age: tuple[int, str] | None = None  # sorts the oldest first; None unless it is named as rotated files are

    @property
    def is_current(self) -> bool:
        return os.path.abspath(self.path) == self.log


def suffix_after(log: str, path: str) -> str | None:
    """What a name adds to the log's, apart from a compressor's extension."""
    name, other = os.path.basename(log), os.path.basename(path)
    return split_compression(other)[0].removeprefix(name) if other.startswith(name) and other != name else None


def is_rotation(log: str, path: str) -> bool:
    return bool(_ROTATED.fullmatch(suffix_after(log, path) or ""))


def survey(logs: list[str]) -> dict[str, list[File]]:
    """For each log, its siblings from the oldest, and last the file under its own name."""
    listings: dict[str, list[str]] = {}
    for folder in set(map(os.path.dirname, logs)):
        with reading(folder or "."):
            listings[folder] = sorted(os.listdir(folder or "."))
    return {log: list(_family(log, listings[os.path.dirname(log)])) for log in logs}


def _family(log: str, listing: list[str]) -> Iterator[File]:
    folder, name = os.path.split(log)
    siblings = []
    for other in listing[bisect_right(listing, name) : bisect_right(listing, name + "\U0010ffff")]:
        suffix, (stem, compressor) = suffix_after(log, other) or "", split_compression(other)
        is_half_compressed = compressor and stem in listing
        if not (_BACKUP.fullmatch(suffix) or is_half_compressed):
            rotated = _ROTATED.fullmatch(suffix)
            siblings.append((os.path.join(folder, other), (-int(rotated[1] or 0), suffix) if rotated else None))
    for path, age in (*sorted(siblings, key=lambda sibling: sibling[1] or (1, "")), (log, None)):
        with suppress(OSError):
            if os.path.isfile(path):
                yield File(path, os.path.abspath(log), signature(os.stat(path)), age)


def match(places: Iterable[Place], files: list[File]) -> dict[str, Place]:
    """Pair places with the files that they are the start of, by path: the untouched files, then the rest."""
    untouched = {tuple(file.signature): file for file in files}
    found, moved = {}, []
    for place in places:
        if file := untouched.pop(tuple(place.read_through or ()), None):
            found[file.path] = place
        else:
            moved.append(place)
    # The further a place has got, the less likely is a match by chance.
    for place in sorted(moved, key=lambda place: (place.is_ignored, -place.lines.offset)):
        free = [file for file in files if file.path not in found and _may_be(place, file) and _holds(place, file)]
        if free:
            found[_likeliest(place, free).path] = place
    return found


def _may_be(place: Place, file: File) -> bool:
    if file.log == place.log:
        return not file.is_current or place.is_current
    if file.signature[0] == place.inode and place.lines.offset >= MARK_BYTES:
        return True
    same_name = os.path.basename(split_compression(file.path)[0]) == os.path.basename(place.log)
    is_kin = same_name or is_rotation(place.log, file.path)
    return is_kin and not _holds(place, File(place.path, place.log, []))


def _likeliest(place: Place, files: list[File]) -> File:
    """A new log can begin as the old one did, so a sibling is preferred, unless it is a mere copy of the log."""
    siblings = [file for file in files if not file.is_current]
    renamed = [file for file in siblings if file.signature[0] == place.inode and not split_compression(file.path)[1]]
    if len(siblings) < len(files) and not renamed:
        current = next(file for file in files if file.is_current)
        siblings = [file for file in siblings if file.age and not is_copy(file, current)] or [current]
    return (renamed or siblings)[0]


def _holds(place: Place, file: File) -> bool:
    try:
        with closing(Source(file.path)) as source:
            return place.is_start_of(source)
    except InputError:  # gone, unreadable or cut off
        return False


def is_copy(copy: File, original: File) -> bool:
    position = 0
    with suppress(InputError), closing(Source(copy.path)) as one, closing(Source(original.path)) as other:
        while chunk := one.read_at(position, 1 << 20):
            if other.read_at(position, len(chunk)) != chunk:
                return False
            position += len(chunk)
    return True
