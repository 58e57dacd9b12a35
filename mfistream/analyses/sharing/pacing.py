"""How many windows to search together. That changes only the time and the memory that they take."""

import math

_MOST_WINDOWS = 1 << 15
_SHARE_OF_WORK_WANTED = 0.5
_LONGEST_REST = 256
_FIRST_GROWTH = 16  # times the last span; after a failure, twice
_WORK_TO_PREPARE = 10  # for each item occurrence
_TRIFLING_WORK = 3_000_000


class Pace:
    """It starts with one window, and then goes by what the last search took. At 0 `windows`, no span is tried."""

    def __init__(self) -> None:
        self.windows = 1
        self.is_known = False
        self.sharers = 1  # the series whose findings may have to be held at once
        self.itemsets = 0  # in the last findings
        self._work_alone = math.inf  # for each item occurrence
        self._growth = _FIRST_GROWTH
        self._rest = self._next_rest = 0  # searches to wait before more windows are tried again

    def part_of(self, windows: int) -> int:
        """A series that was planned at another pace is cut only if it is far too long."""
        return windows if windows <= 2 * self.windows else self.windows

    def work_worth(self, windows: int, occurrences: int) -> float:
        """Past this, such windows are better mined one by one. In dense data a span has far more closed itemsets."""
        return _TRIFLING_WORK + (3 + windows / 2) * self._work_alone * (occurrences + 1)

    def note_alone(self, work: float, occurrences: int) -> None:
        self._work_alone = _WORK_TO_PREPARE + work / (occurrences + 1)

    def note_success(self, windows: int, memory: float, share_of_work: float) -> None:
        load = max(windows / _MOST_WINDOWS, self.sharers * memory, share_of_work / _SHARE_OF_WORK_WANTED)
        fitting, self.is_known = max(1, int(windows / load)), True
        if self._rest:
            self._rest -= 1
            self.windows = min(self.windows, fitting)
        else:
            self._next_rest //= 2 if windows > 1 else 1
            self.windows = int(min(fitting, self._growth * max(windows, self.windows)))

    def note_failure(self, windows: int) -> None:
        """The span of so many was too much, although each of them may be little."""
        self.windows, self._growth = (windows + 2) // 4, 2
        self._rest = self._next_rest = min(_LONGEST_REST, 2 * self._next_rest + 2)
