"""The verdict on a log's files that no cursor has read in: new data, a copy, an edit, or none of our business."""

import math
from dataclasses import dataclass, field

from mfistream.errors import InputError
from mfistream.inputs.files.cursors import Cursor, is_distinctive
from mfistream.inputs.files.edits import holds_part_of, where_it_ends_now
from mfistream.inputs.files.matching import Pairs
from mfistream.inputs.files.names import is_rotation, scheme_of
from mfistream.inputs.files.ordering import oldest_first
from mfistream.inputs.files.survey import File

_IGNORED_BYTES = 1 << 16  # how much of a file that is never read goes into its fingerprint


@dataclass
class Plan:
    """`reads` lists each log's files from the oldest, and `pairs` gives each its cursor."""

    pairs: Pairs
    reads: dict[str, list[File]] = field(default_factory=dict)
    lost: list[Cursor] = field(default_factory=list)
    edited: dict[File, tuple[int, int]] = field(default_factory=dict)  # where reading goes on: an offset and a line


class Family:
    """`watched` are the homes that the last look at this log took in, or None if there has been none."""

    def __init__(
        self, log: str, files: list[File], cursors: list[Cursor], watched: list[str] | None, plan: Plan
    ) -> None:
        self._log, self._files, self._watched, self._plan = log, files, watched, plan
        self._cursors = [cursor for cursor in cursors if not cursor.is_ignored]
        self._current = next((file for file in files if file.is_current), None)
        rank = {cursor: place for place, cursor in enumerate(self._cursors)}
        paired = {file: plan.pairs[file] for file in files if file in plan.pairs}
        begun = [file for file, cursor in paired.items() if cursor.fingerprint.length and not cursor.is_ignored]
        self._goes_on = self._current in begun  # so no rotation has come between
        self._older = sorted(
            (file for file in begun if not file.is_current), key=lambda file: rank.get(paired[file], -1)
        )

    def decide(self, named: set[str]) -> None:
        pairs, current = self._plan.pairs, self._current
        if current and not self._goes_on:
            self._look_for_edits(current)
        unread = oldest_first(self._unread(named), self._older[-1] if self._older else None, current)
        reads = self._plan.reads[self._log] = [*self._older, *unread, *([current] if current else [])]
        for file in reads:
            if file not in pairs or pairs[file].is_ignored:
                pairs[file] = Cursor(file.path, self._log, file.signature)
            if not pairs[file].fingerprint.length:
                file.head  # noqa: B018  # fixed now, for reading to check
        found = {pairs[file] for file in reads}
        for cursor in self._cursors:
            is_out_of_sight = cursor.is_current and not current  # perhaps only for a moment
            if not (cursor in found or cursor.is_lost or is_out_of_sight or cursor in pairs.values()):
                self._plan.lost.append(cursor)

    def _unread(self, named: set[str]) -> list[File]:
        pairs, known, unread = self._plan.pairs, {self._current, *self._older}, list[File]()
        for file in self._files:
            if file in known or (file in pairs and pairs[file].is_ignored and file.path not in named):
                continue
            if not (file.path in named or self._was_the_log_since(file)):
                self._ignore(file)
            elif file.head and self._is_copy(file):
                pairs.pop(file, None)
            elif file.head and self._is_edit_of_an_older_file(file):
                self._older.append(file)
            else:
                self._refuse_if_repeated(file, [*self._older, *unread])
                unread.append(file)
        return unread

    def _was_the_log_since(self, file: File) -> bool:
        """Whether this was the log at the last look, while still empty, or for a time after it."""
        if any(
            not cursor.fingerprint.length and cursor.signature.inode == file.signature.inode for cursor in self._cursors
        ):
            return True
        if self._watched is None or self._goes_on:
            return False
        if file.is_temporary and self._current and file.signature.modified > self._current.signature.modified:
            return False
        schemes = {scheme_of(older.path) for older in self._older}
        is_alike = "#" in scheme_of(file.path) and scheme_of(file.path) in schemes
        if not (is_rotation(file.home, file.path) or is_alike or file.path == file.home):
            return False
        return file.home in self._watched or file.signature.modified > self._last_written()

    def _last_written(self) -> float:
        """When the newest thing that has been read was written."""
        times = [cursor.signature.modified for cursor in self._cursors[-1:]]
        times += [file.signature.modified for file in self._older[-1:]]
        return min(filter(None, times), default=math.inf)

    def _ignore(self, file: File) -> None:
        may_be_rotated = is_rotation(file.home, file.path) or "#" in scheme_of(file.path) or file.path == file.home
        if may_be_rotated and not file.is_temporary and file.head:
            fingerprint = file.fingerprint(len(file.read_at(0, _IGNORED_BYTES)))
            cursor = Cursor(file.path, self._log, file.signature, fingerprint, is_read_through=True, is_ignored=True)
            self._plan.pairs[file] = cursor

    def _is_copy(self, file: File) -> bool:
        """Whether a rotator copied this from the log, and all of it has been or will be read there."""
        current, distinctive = self._current, is_distinctive(file.head)
        if any(other.is_temporary and other is not file and file.is_start_of(other) for other in self._files):
            return True
        if current and file.is_start_of(current):
            # A rotator that copies leaves the log its inode. One that renames makes a new log, which may begin alike.
            return distinctive or not self._cursors or self._cursors[-1].signature.inode == current.signature.inode
        truncated = (cursor for cursor in self._cursors if cursor.is_current and not self._goes_on)
        return distinctive and any(file.stops_short_of(cursor.fingerprint) for cursor in truncated)

    def _refuse_if_repeated(self, file: File, others: list[File]) -> None:
        for other in others:
            for part, whole in ((file, other), (other, file)):
                if part.is_start_of(whole) and is_distinctive(part.head.partition(b"\n")[2]):  # below any header
                    file.wait_until_settled()
                    raise InputError(
                        f"{file.path} repeats the lines of {other.path}, which would count twice. "
                        "If it is a copy, move it away; if it is new data, move it away and pipe it in"
                    )

    def _look_for_edits(self, current: File) -> None:
        last = next((cursor for cursor in reversed(self._cursors) if cursor.fingerprint.length), None)
        if not (last and last.is_current):
            return
        backup = next((file for file, cursor in self._plan.pairs.items() if cursor is last), None)
        if backup and backup.holds(last.fingerprint):
            was_rotated = backup.log != self._log or is_rotation(backup.home, backup.path)
            if was_rotated or current.holds(last.fingerprint):
                return
        self._goes_on = self._is_edit(current, last)
        if self._goes_on and backup:
            del self._plan.pairs[backup]
            self._older = [file for file in self._older if file is not backup]

    def _is_edit_of_an_older_file(self, file: File) -> bool:
        paired = set(self._plan.pairs.values())
        strays = [
            cursor for cursor in self._cursors if cursor.fingerprint.length and not (cursor.is_lost or cursor in paired)
        ]
        return any(self._is_edit(file, cursor) for cursor in strays)

    def _is_edit(self, file: File, cursor: Cursor) -> bool:
        """If so, reading is to go on where the cursor's last lines now are. If they are not there, nothing is read."""
        if place := where_it_ends_now(cursor.fingerprint, file):
            self._plan.pairs[file], self._plan.edited[file] = cursor, place
        elif holds_part_of(cursor.fingerprint, file, is_same_path=cursor.path == file.path):
            file.wait_until_settled()
            raise InputError(
                f"{file.path} was edited after it was read, and its lines would count twice. "
                "Undo the edit, or remove the state file to count afresh"
            )
        return place is not None
