"""What lets an appended file and a state agree after a kill: a note of where the file stood at each save."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

_NOTE_BYTES = 512  # one sector, which a disk writes whole or not at all


class Point(NamedTuple):
    """The file is `length` bytes long once the reports up to `number` are in it."""

    number: int
    length: int


class Journal:
    """Exists only while a run appends, so one that is found was left by a run that did not end well.

    If that run's input `can_be_read_again`, its unsaved reports are cut off, to be given again. Otherwise those
    that are whole stay, as nothing could bring them back.
    """

    def __init__(self, path: str, output: int, saved_number: int, can_be_read_again: bool) -> None:
        self._path, self._output = path, output
        self.number = self._recover(saved_number, can_be_read_again)
        self._length = os.fstat(output).st_size  # where our last write ended
        self._whole = Point(self.number, self._length)
        self._saves = [Point(saved_number, self._length)]
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        self._note(self._whole)
        os.fsync(self._descriptor)

    def before_write(self, size: int, completes: int | None) -> None:
        """`completes` is the number of the report that these bytes end, if they end one."""
        if (length := os.fstat(self._output).st_size) != self._length:
            # Another program has written too, or emptied the file. Its bytes must never be cut off.
            self._saves = [Point(number, length) for number, _ in self._saves]
            self._whole = Point(self._whole.number, length)
        self._length = length + size
        self._note(Point(completes or 0, self._length))
        if completes:
            self._whole = Point(completes, self._length)

    def before_save(self, number: int) -> None:
        """A kill may leave the old state or the new one, so both of their points are kept."""
        self._saves = [*self._saves[-1:], Point(number, self._length)]
        self._note(self._whole)
        os.fsync(self._descriptor)

    def close(self, is_saved: bool) -> None:
        os.close(self._descriptor)
        if is_saved:
            with suppress(FileNotFoundError):
                os.unlink(self._path)

    def _note(self, coming: Point) -> None:
        note = [os.fstat(self._output).st_ino, self._saves, self._whole, coming]
        os.pwrite(self._descriptor, json.dumps(note).encode().ljust(_NOTE_BYTES), 0)

    def _recover(self, saved_number: int, can_be_read_again: bool) -> int:
        """Return the number of the last report that the file now holds."""
        try:
            with open(self._path, "rb") as file:
                inode, saves, whole, coming = json.load(file)
        except FileNotFoundError, ValueError:  # an empty one is from a kill before the first write
            return saved_number
        status, coming = os.fstat(self._output), Point(*coming)
        if status.st_ino != inode or status.st_size > coming.length or saved_number not in dict(saves):
            return saved_number
        if can_be_read_again:
            kept = Point(saved_number, dict(saves)[saved_number])
        else:
            kept = coming if coming.number and status.st_size == coming.length else Point(*whole)
        if kept.length < status.st_size:
            os.ftruncate(self._output, kept.length)
        return max(saved_number, kept.number)
