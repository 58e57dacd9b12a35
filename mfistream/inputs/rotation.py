"""Which files hold what is new under a log's name, after any number of rotations."""

from __future__ import annotations

import os
import re
from contextlib import closing
from typing import NamedTuple

from mfistream.errors import InputError
from mfistream.files import split_compression
from mfistream.inputs.place import MARK_BYTES, Place, digest
from mfistream.inputs.sources import Source

_ROTATED = re.compile(r"[._-](?:(\d{1,5})|\d[\d._T:-]*|old)")
_BACKUP = re.compile(r"~|\.(bak|orig|swp|tmp)")


class Sibling(NamedTuple):
    """A file whose name starts with the log's."""

    path: str
    inode: int
    beginning: str
    age: tuple[int, str] | None  # sorts the oldest first; None if its name is not a rotation's


def siblings_of(path: str) -> list[Sibling]:
    folder, name = os.path.split(path)
    found = []
    for other in sorted(os.listdir(folder or ".")):
        suffix = split_compression(other)[0].removeprefix(name)
        other_path = os.path.join(folder, other)
        if not other.startswith(name) or other == name or _BACKUP.fullmatch(suffix) or not os.path.isfile(other_path):
            continue
        try:
            with closing(Source(other_path)) as source:
                beginning = digest(source.read_at(0, MARK_BYTES))
        except InputError:  # unreadable, or still being compressed
            continue
        rotated = _ROTATED.fullmatch(suffix)
        age = (-int(rotated[1] or 0), suffix) if rotated else None
        found.append(Sibling(other_path, source.status.st_ino, beginning, age))
    return found


def successor(place: Place, current: Source | None, siblings: list[Sibling]) -> Sibling | Source | None:
    """Where the file that `place` was read from is now: under its own name, under a sibling's, or gone."""
    continues = current is not None and place.is_start_of(current)
    likeliest_first = sorted(
        siblings,
        key=lambda sibling: (sibling.inode != place.inode, sibling.beginning in place.siblings, sibling.age or (1, "")),
    )
    for sibling in likeliest_first:
        renamed = sibling.inode == place.inode and not split_compression(sibling.path)[1]
        is_new = sibling.beginning not in place.siblings and sibling.age is not None
        if (continues or not place.lines.offset) and not (
            is_new or (renamed and current and current.status.st_ino != place.inode)
        ):
            continue
        with closing(Source(sibling.path)) as source:
            # A new file can begin as the old one did, so only a sibling that is no mere copy of it shows a rotation.
            if _holds(place, source) and not (current and continues and not renamed and _is_copy(source, current)):
                return sibling
    return current if continues else None


def missed(place: Place, siblings: list[Sibling], rotated: Sibling | None) -> list[Sibling]:
    """The files that were begun and rotated away between two runs, oldest first."""
    passed = {*place.siblings, rotated and rotated.beginning}
    unseen: dict[tuple[int, str], Sibling] = {}
    for sibling in siblings:
        if (
            sibling.age
            and sibling.beginning not in passed
            and not (rotated and rotated.age and sibling.age <= rotated.age)
        ):
            unseen.setdefault(sibling.age, sibling)  # a file and its compressed copy are one
    return [unseen[age] for age in sorted(unseen)]


def _holds(place: Place, source: Source) -> bool:
    try:
        return place.is_start_of(source)
    except InputError:
        return False


def _is_copy(copy: Source, original: Source) -> bool:
    position = 0
    while chunk := copy.read_at(position, 1 << 20):
        if original.read_at(position, len(chunk)) != chunk:
            return False
        position += len(chunk)
    return True
