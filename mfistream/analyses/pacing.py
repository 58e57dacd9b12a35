"""How many windows to search together. That changes only the time and the memory that they take."""

from __future__ import annotations

_MOST_WINDOWS = 1 << 15
_SHARE_OF_WORK_WANTED = 0.5
_LONGEST_REST = 256


class Pace:
    """It starts with one window, and then goes by what the last search took."""

    def __init__(self) -> None:
        self.windows = 1
        self.is_known = False
        self.sharers = 1  # the series whose findings may have to be held at once
        self._rest = self._next_rest = 0  # searches to wait before more windows are tried again

    def part_of(self, windows: int) -> int:
        """A series that was planned at another pace is cut only if it is far too long."""
        return windows if windows <= 2 * self.windows else self.windows

    def note_success(self, windows: int, memory: float, share_of_work: float) -> None:
        load = max(windows / _MOST_WINDOWS, self.sharers * memory, share_of_work / _SHARE_OF_WORK_WANTED)
        fitting, self.is_known = max(1, int(windows / load)), True
        if self._rest:
            self._rest -= 1
            self.windows = min(self.windows, fitting)
        else:
            self._next_rest //= 2 if windows > 1 else 1
            self.windows = fitting

    def note_failure(self, windows: int) -> None:
        """The union of so many was too large, although each of them may be small."""
        self.windows = max(1, windows // 4)
        self._rest = self._next_rest = min(_LONGEST_REST, 2 * self._next_rest + 2)
