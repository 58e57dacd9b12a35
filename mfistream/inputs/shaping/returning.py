"""An id that comes back after other ids: a new transaction under an old number, or rows that are out of order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.records import WITHIN
from mfistream.kernels.inputs.collect import Collector
from mfistream.model.snapshot import Reach

_FEWEST_TO_PRUNE = 1 << 14
_FIRST_IDS = 1 << 15  # in rows that are sorted by something else, one of the first ids is soon back
_TELLING_GROUPS = 20


class IdsState(TypedDict):
    seen: dict[str, int]
    positions: dict[str, int]


class ReturningIds:
    """Knows the ids that are still in the window, and the first ones of the run."""

    def __init__(self, reach: Reach, notify: Callable[[str], None], clock: Callable[[], float]) -> None:
        self._reach, self._notify, self._clock = reach, notify, clock
        self._seen: dict[str, int] = {}  # each closed id's number or time, as the reach needs
        self._positions: Counter[str] = Counter()  # the newest such time, or each key's newest number
        self._prune_at = _FEWEST_TO_PRUNE
        self._first_ids: dict[str, int | None] = {}  # each with its time
        self._groups = self._rows = 0  # among those
        self._items: dict[bytes, None] | None = {}  # in the order met, until one comes back after another
        self._has_noticed = False

    def remember(self, key: str, moment: int | None, group: Collector | None = None) -> None:
        if self._reach.seconds is None:
            self._positions[within := key.partition(WITHIN)[2]] += 1
            self._seen[key] = self._positions[within]
        else:
            self._seen[key] = int(self._clock()) if moment is None else moment
            self._positions[""] = max(self._positions[""], self._seen[key])
        if group is not None and self._groups < _FIRST_IDS:
            self._first_ids[key] = moment
            self._groups, self._rows = self._groups + 1, self._rows + group.open_size
            if self._items is not None:
                self._watch_order(group.open_names(), self._items)
        if len(self._seen) > self._prune_at:
            self._prune()

    def check(self, key: str, moment: int | None, open_moment: int | None, open_id: str | None) -> None:
        """A group is about to start, after one at `open_moment`."""
        if key in self._seen and self._seen[key] > self._oldest(key, open_moment, open_id):
            raise InputError(f"{_named(key)} comes back after other ids, while still in the window ({_sorting(key)})")
        if key not in self._first_ids or (self._has_noticed and moment is None):
            return
        if moment is not None and moment != self._first_ids[key]:
            return
        is_by_item = self._items is not None and len(self._items) < self._rows
        are_single = self._groups >= _TELLING_GROUPS and self._rows < 1.2 * self._groups
        if moment is not None or is_by_item or are_single:
            raise MisreadError(f"{_named(key)} comes back after other ids, so its rows would be split; {_sorting(key)}")
        self._notify(
            f"{_named(key)} comes back after leaving the window, and counts anew; if that is wrong, {_sorting(key)}"
        )
        self._has_noticed = True

    def checkpoint(self) -> IdsState:
        self._prune()
        return {"seen": self._seen, "positions": dict(self._positions)}

    def restore(self, state: IdsState) -> None:
        self._seen, self._positions = state["seen"], Counter(state["positions"])

    def _watch_order(self, names: list[bytes], items: dict[bytes, None]) -> None:
        for name in names:
            if name in items and name != next(reversed(items)):
                self._items = None
            items[name] = None

    def _oldest(self, key: str, open_moment: int | None, open_id: str | None) -> float:
        """The number or time that this id must be past to be in the window."""
        if self._reach.seconds is not None:
            return max(self._positions[""], self._clock() if open_moment is None else open_moment) - self._reach.seconds
        within = key.partition(WITHIN)[2]
        has_open = open_id is not None and open_id.partition(WITHIN)[2] == within
        return self._positions[within] + has_open - self._reach.transactions if self._reach.transactions else 0

    def _prune(self) -> None:
        if any(self._reach):
            newest = self._positions[""]
            self._seen = {key: place for key, place in self._seen.items() if place >= self._oldest(key, newest, None)}
        self._prune_at = max(_FEWEST_TO_PRUNE, 2 * len(self._seen))


def _named(key: str) -> str:
    return f"id {shown(key.partition(WITHIN)[0])}"


def _sorting(key: str) -> str:
    return "sort the rows by id" + " and then by key" * (WITHIN in key)
