"""An id that comes back after other ids: a new transaction under an old number, or rows that are out of order."""

from collections.abc import Callable

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.shaping.naming import shown
from mfistream.kernels.inputs.collect import Collector
from mfistream.kernels.inputs.grouping import WITHIN

_MOST_WATCHED = 1 << 15  # in rows that are sorted by something else, one of the first ids is soon back
_TELLING_GROUPS = 20


class FirstIds(dict[str, int | None]):
    """The first ids of the run, each with its time."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._groups = self._rows = 0
        self._items: dict[bytes, None] | None = {}  # in the order met, until one comes back after another
        self._has_noticed = False

    def watch(self, name: str, moment: int | None, group: Collector) -> bool:
        """This group is about to close. Return whether more are wanted."""
        self[name] = moment
        self._groups, self._rows = self._groups + 1, self._rows + group.open_size
        if self._items is not None:
            self._watch_order(group.open_names(), self._items)
        return self._groups < _MOST_WATCHED

    def judge(self, name: str, moment: int | None) -> None:
        """One of them is back, after leaving the window."""
        if self._has_noticed if moment is None else moment != self[name]:
            return
        is_by_item = self._items is not None and len(self._items) < self._rows
        are_single = self._groups >= _TELLING_GROUPS and self._rows < 1.2 * self._groups
        if moment is not None or is_by_item or are_single:
            raise MisreadError(
                f"{_named(name)} comes back after other ids, so its rows would be split; {_sorting(name)}"
            )
        self._notify(
            f"{_named(name)} comes back after leaving the window, and counts anew; if that is wrong, {_sorting(name)}"
        )
        self._has_noticed = True

    @staticmethod
    def still_in_the_window(name: str) -> InputError:
        return InputError(f"{_named(name)} comes back after other ids, while still in the window ({_sorting(name)})")

    def _watch_order(self, names: list[bytes], items: dict[bytes, None]) -> None:
        for name in names:
            if name in items and name != next(reversed(items)):
                self._items = None
            items[name] = None


def _named(name: str) -> str:
    return f"id {shown(name.partition(WITHIN)[0])}"


def _sorting(name: str) -> str:
    return "sort the rows by id" + " and then by key" * (WITHIN in name)
