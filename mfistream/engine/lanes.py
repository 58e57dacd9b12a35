"""What the engine knows of each sequence of reports. There is one lane for each key, or just one."""

from collections.abc import Sequence
from typing import Any

from mfistream.model.snapshot import Extent

# A window's first and last transactions, its size, and its end in epoch seconds if it has one.
type Cover = list[Any]
type LaneState = Sequence[Any]  # the number of the last report, its cover, and `scheduled_last`


def cover_of(extent: Extent) -> Cover:
    return [extent.first, extent.last, extent.size, extent.end and extent.end.timestamp()]


class Lane:
    """Reports are numbered as they come due, which may be some time before they are `delivered`."""

    __slots__ = ("delivered", "is_inherited", "number", "reported", "scheduled_last")

    def __init__(self, state: LaneState) -> None:
        self.number: int = state[0]
        self.reported: Cover | None = state[1]
        self.scheduled_last: int | None = state[2]  # the last transaction of the last scheduled report
        self.delivered = self.number
        self.is_inherited = True  # the last report was an earlier run's

    @property
    def was_empty(self) -> bool:
        return self.reported is not None and not self.reported[2]

    def claim(self, reports: int, last: Extent) -> int:
        """Return the first of so many numbers."""
        self.number += reports
        self.reported, self.is_inherited = cover_of(last), False
        return self.number - reports + 1

    def has_inherited(self, extent: Extent) -> bool:
        """Whether an earlier run's last report was of this very window."""
        return self.is_inherited and self.reported == cover_of(extent)

    def wants_final(self, extent: Extent, repeat: bool) -> bool:
        """A window that an earlier run ended on is reported again, under the same number, if runs are to `repeat`."""
        cover = cover_of(extent)
        if not self.is_inherited:
            return cover != self.reported
        if self.reported and self.reported[:3] == cover[:3]:
            self.number -= repeat and self.reported == cover
            return repeat
        return True

    def give_up(self) -> None:
        """The reports that came due after the last one delivered will not be given."""
        if self.number != self.delivered:
            self.number, self.reported = self.delivered, None

    def checkpoint(self) -> LaneState:
        return self.number, self.reported, self.scheduled_last


class Lanes(dict[bytes, Lane]):
    """A lane is made when it is first asked for. If it `keeps_numbers`, a forgotten one's is kept as `retired`."""

    def __init__(self, keeps_numbers: bool) -> None:
        self._keeps_numbers = keeps_numbers
        self.retired: dict[str, int] = {}

    def __missing__(self, name: bytes) -> Lane:
        lane = self[name] = Lane((self.retired.pop(name.decode(), 0), None, None))
        return lane

    def forget(self, name: bytes) -> None:
        if (lane := self.pop(name, None)) and self._keeps_numbers:
            self.retired[name.decode()] = lane.number
