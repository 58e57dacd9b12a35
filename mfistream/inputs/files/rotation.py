"""What to read next in each log, after any number of rotations."""

import os
from collections.abc import Iterable
from typing import TypedDict

from mfistream.inputs.files.archives import Neighbourhood, in_later_folders
from mfistream.inputs.files.cursors import Cursor, CursorState
from mfistream.inputs.files.family import Family, Plan
from mfistream.inputs.files.matching import Pairs, match
from mfistream.inputs.files.names import is_rotation, logs_among
from mfistream.inputs.files.survey import ChangedError, File, by_log, survey, without_twins

_MOST_LOST = 200
_MOST_HOMES = 8


class RotationState(TypedDict):
    cursors: dict[str, CursorState]  # by their places in the order, so that a save holds only those that moved
    homes: dict[str, list[str]]


class Rotation:
    """Holds the cursors, in the order of reading, and the homes in which each log's older files are looked for."""

    def __init__(self) -> None:
        self.cursors: list[Cursor] = []
        self.homes: dict[str, list[str]] = {}

    def checkpoint(self) -> RotationState:
        self._forget(cursor for cursor in self.cursors if cursor.is_lost or not os.path.exists(cursor.path))
        in_use = {cursor.log for cursor in self.cursors}.union(list(self.homes)[-_MOST_LOST:])
        homes = {log: homes for log, homes in self.homes.items() if log in in_use}
        return {
            "cursors": {str(place): cursor.checkpoint() for place, cursor in enumerate(self.cursors)},
            "homes": homes,
        }

    def restore(self, state: RotationState) -> None:
        self.cursors = [Cursor.restored(state["cursors"][str(place)]) for place in range(len(state["cursors"]))]
        self.homes = state["homes"]

    def plan(self, named: list[str]) -> Plan:
        """Decide on the files as they are now. If they move meanwhile, raise `ChangedError` and remember nothing."""
        homes, nearby = self._homes_of(named), Neighbourhood()
        while True:
            surveyed = survey(homes)
            files = without_twins(surveyed)
            pairs = match(self.cursors, files)
            if not self._find_archives(homes, pairs, nearby):
                break
        plan, given = Plan(pairs), set(named)
        families, cursors = by_log(files), by_log(self.cursors)
        for log in homes:
            Family(log, families[log], cursors[log], self.homes.get(log), plan).decide(given)
        if plan.lost or not all(cursor.has_read_all_of(file.signature) for file, cursor in pairs.items()):
            _confirm(surveyed, survey(homes), pairs)
        self._adopt(plan, homes)
        return plan

    def _homes_of(self, named: list[str]) -> dict[str, list[str]]:
        homes = {}
        for log, rotations in logs_among(named).items():
            archives = [os.path.join(os.path.dirname(path), os.path.basename(log)) for path in rotations]
            target = [os.path.realpath(log)] if os.path.islink(log) else []
            homes[log] = list(dict.fromkeys([log, *self.homes.get(log, [])[-_MOST_HOMES:], *archives, *target]))
        return homes

    def _find_archives(self, homes: dict[str, list[str]], pairs: Pairs, nearby: Neighbourhood) -> bool:
        """Add homes for the logs that may have been rotated. Return whether there are any new ones."""
        file_of, before = {cursor: file for file, cursor in pairs.items()}, sum(map(len, homes.values()))
        for cursor in self.cursors:
            if cursor.is_lost or not (cursor.is_current and cursor.log in homes):
                continue
            file, known = file_of.get(cursor), homes[cursor.log]
            has_changed = not file or file.signature != cursor.signature
            is_sought = not file or (file.is_current and has_changed and cursor.fingerprint.is_slight)
            if is_sought and (home := nearby.archive_of(cursor, known)):
                known.append(home)
            if not (file and file.is_current):
                known += [home for home in in_later_folders(known[1:]) if home not in known]
        return sum(map(len, homes.values())) > before

    def _adopt(self, plan: Plan, homes: dict[str, list[str]]) -> None:
        self.homes |= homes
        for file, cursor in plan.pairs.items():
            cursor.is_read_through = cursor.has_read_all_of(file.signature)
            cursor.path, cursor.log, cursor.signature, cursor.is_lost = file.path, file.log, file.signature, False
        for cursor in plan.lost:
            cursor.is_lost = True

        def may_turn_up(cursor: Cursor) -> bool:
            if cursor.log not in homes:
                return True
            # One that has read nothing has nothing to count twice.
            return not cursor.is_ignored and (cursor.fingerprint.length > 0 or not cursor.is_lost)

        to_read = [plan.pairs[file] for files in plan.reads.values() for file in files]
        paired = dict.fromkeys([*to_read, *plan.pairs.values()])
        self.cursors = [*(cursor for cursor in self.cursors if cursor not in paired and may_turn_up(cursor)), *paired]
        self._forget(cursor for cursor in self.cursors if cursor.is_lost)

    def _forget(self, gone: Iterable[Cursor]) -> None:
        if forgotten := set(list(gone)[:-_MOST_LOST]):
            self.cursors = [cursor for cursor in self.cursors if cursor not in forgotten]


def _confirm(before: list[File], after: list[File], pairs: Pairs) -> None:
    """The decisions stand only if no file has been renamed, and no copy has grown, since they were begun."""

    def is_being_read(file: File) -> bool:
        return (
            file in pairs and pairs[file].signature.inode == file.signature.inode and pairs[file].fingerprint.length > 0
        )

    if [(file.path, file.signature.inode) for file in before] != [(file.path, file.signature.inode) for file in after]:
        raise ChangedError
    for old, new in zip(before, after, strict=True):
        if old.signature != new.signature and is_rotation(old.home, old.path) and not is_being_read(old):
            raise ChangedError
