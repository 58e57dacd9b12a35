"""Finding the other folders that a log's older files go to."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
lazy import glob

from mfistream.inputs.files.cursors import Cursor
from mfistream.inputs.files.names import is_rotation
from mfistream.inputs.files.survey import File, survey

_MOST_FOLDERS = 1000
_COPYING_NANOSECONDS = 10**8  # by which a copy may be older than the last line that was read


class Neighbourhood:
    """What is in the folders near the logs' own, listed once for all the logs of one look."""

    def __init__(self) -> None:
        self._entries_near = cache(_entries_near)

    def archive_of(self, cursor: Cursor, homes: list[str]) -> str | None:
        """A home for the log in a folder nearby, if the cursor's file has gone there, as by logrotate's `olddir`."""
        for folder, name in map(os.path.split, homes):
            entries, stem = self._entries_near(folder), os.path.splitext(name)[0]
            alike = entries[bisect_left(entries, (stem,)) : bisect_left(entries, (stem + "\U0010ffff",))]
            for home in dict.fromkeys(os.path.join(other, name) for _, other in alike):
                is_taken = home in homes or os.path.lexists(home)  # by another log of the same name
                if not is_taken and any(_shows_rotation(cursor, file) for file in survey({home: [home]})):
                    return home
        return None


def _entries_near(folder: str) -> list[tuple[str, str]]:
    """Each name, with its folder, in order."""
    parent, entries = os.path.dirname(folder), []
    for other in {*_folders_below(folder), parent, *_folders_below(parent)} - {folder}:
        with suppress(OSError):
            entries += [(name, other) for name in os.listdir(other)]
    return sorted(entries)


def _shows_rotation(cursor: Cursor, file: File) -> bool:
    known, later_by = cursor.fingerprint, file.signature.modified - cursor.signature.modified
    if known.is_slight:  # so it is times that tell
        return (
            later_by >= (not known.length)
            and is_rotation(file.home, file.path)
            and (file.holds(known) or file.stops_short_of(known))
        )
    is_below = file.path.startswith(os.path.join(os.path.dirname(cursor.log), ""))
    return (is_below or later_by > -_COPYING_NANOSECONDS) and (file.holds(known) or file.stops_short_of(known))


def in_later_folders(homes: list[str]) -> list[str]:
    """The homes that a rotator which makes a folder for each day or month has made after these."""
    later = []
    for folder, name in map(os.path.split, homes):
        pattern = re.sub(r"(?<=/)\d[\d._-]*(?=/|$)", lambda date: re.sub(r"\d", "[0-9]", date[0]), glob.escape(folder))
        later += [os.path.join(other, name) for other in sorted(glob.glob(pattern)) if other > folder]
    return list(dict.fromkeys(later))


def _folders_below(folder: str) -> list[str]:
    """The folders one and two levels down, the nearer first."""
    nearer = list(islice(_subfolders(folder), _MOST_FOLDERS))
    return list(islice(chain(nearer, *map(_subfolders, nearer)), _MOST_FOLDERS))


def _subfolders(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from sorted(entry.path for entry in entries if entry.is_dir())
