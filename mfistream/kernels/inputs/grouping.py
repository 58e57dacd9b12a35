"""One row for each item: what is done for every run of rows that share an id."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cython import Py_ssize_t as Index, bint
from cython import ccall, cclass, cfunc, declare, final, inline
from cython.cimports.mfistream.kernels.inputs.blanks import trim

from mfistream.errors import InputError
from mfistream.kernels.inputs.collect import NO_MORE, Collector
from mfistream.model.snapshot import Reach

WITHIN = "\0\1\0"  # with `by`, what stands between an id and its key
FEWEST_TO_PRUNE = declare(Index, 1 << 14)


@ccall
@inline
def key_in(name: str) -> str:
    return name.partition(WITHIN)[2] if "\1" in name else ""


@final
@cclass
class RecentIds:
    """The closed ids that may still be in the window.

    `seen` has each one's time, or else its number among its key's. `positions` has the newest of those.
    """

    seen = declare(dict, visibility="public")
    positions = declare(dict, visibility="public")
    transactions: Any
    seconds: Any
    clock: Any
    prune_at: Index

    def __init__(self, reach: Reach, clock: Callable[[], float]) -> None:
        self.transactions, self.seconds, self.clock = reach.transactions, reach.seconds, clock
        self.seen, self.positions, self.prune_at = {}, {}, FEWEST_TO_PRUNE

    @ccall
    def remember(self, name: str, moment: Any) -> None:
        if self.seconds is None:
            key: str = key_in(name)
            self.seen[name] = self.positions[key] = self.positions.get(key, 0) + 1
        else:
            self.seen[name] = moment = int(self.clock()) if moment is None else moment
            self.positions[""] = max(self.positions.get("", 0), moment)
        if len(self.seen) > self.prune_at:
            self.prune()

    @cfunc
    def oldest(self, name: str, open_moment: Any, open_id: str | None) -> Any:
        """The number or time that this id must be past to be in the window, once the open group has closed."""
        if self.seconds is not None:
            return max(self.positions.get("", 0), self.clock() if open_moment is None else open_moment) - self.seconds
        key: str = key_in(name)
        has_open: bint = open_id is not None and key_in(open_id) == key
        return self.positions.get(key, 0) + has_open - self.transactions if self.transactions else 0

    @ccall
    def prune(self) -> None:
        if self.transactions or self.seconds:
            newest = self.positions.get("", 0)
            self.seen = {name: place for name, place in self.seen.items() if place >= self.oldest(name, newest, None)}
        self.prune_at = max(FEWEST_TO_PRUNE, 2 * len(self.seen))


@cclass
class Grouper:
    """A group stays open until another id comes, and is then one transaction, at its first row's time.

    While `merging`, an id may return at any time, and those of the closed groups gather in `closed_ids`.
    Otherwise one that returns while it is among the `recent` is a bad line, and `first_ids` judges any other.
    """

    merging = declare(bint, visibility="public")
    keep_empty = declare(bint, visibility="readonly")
    timing = declare(object, visibility="public")
    keys = declare(object, visibility="readonly")
    collector = declare(object, visibility="readonly")
    recent = declare(RecentIds, visibility="readonly")
    closed_ids = declare(list, visibility="readonly")
    open_id = declare(object, visibility="public")
    open_moment = declare(object, visibility="public")
    open_line = declare(object, visibility="public")
    file_has_ended = declare(bint, visibility="public")
    first_ids: Any
    is_watching: bint

    def __init__(
        self, merging: bint, keep_empty: bint, timing: Any, keys: Any, recent: RecentIds, first_ids: Any
    ) -> None:
        self.merging, self.keep_empty, self.timing, self.keys = merging, keep_empty, timing, keys
        self.recent, self.first_ids, self.is_watching = recent, first_ids, True
        self.collector, self.closed_ids = Collector(str.encode, True, takes_names=True), []
        self.open_id, self.open_moment, self.open_line, self.file_has_ended = None, None, 0, False

    def take(
        self, records: Iterator[Any], shape: Any, moment_of: Callable[[Any], int] | None, line: Callable[[], int]
    ) -> None:
        id_of, items_of, self.collector.name_of = shape.id, shape.items, shape.name_of
        extend, extend_while = self.collector.extend, self.collector.extend_while
        record = next(records, NO_MORE)
        while record is not NO_MORE:
            cell: str = id_of(record)
            name: str = cell if self.keys is not None else trim(cell)
            if name != self.open_id:
                if not name or (name[0] == "\0" and not name.strip("\0")):
                    # A JSON object that lacks both may have them under other names, so only a table's row is spared.
                    if type(record) is not list or not _are_all_blank(items_of(record)):
                        raise InputError("its id is empty")
                    record = next(records, NO_MORE)  # a row of totals, say
                    continue
                self.begin(name, None if moment_of is None else moment_of(record), line)
            self.file_has_ended = False
            extend(items_of(record))
            record = extend_while(records, id_of, cell, items_of)

    def close(self) -> None:
        """The open group is complete."""
        self.finish()

    @cfunc
    def begin(self, name: str, moment: Any, line: Any) -> None:
        if self.keys is not None:
            self.keys[key_in(name)]  # a key that is too long is this line's fault
        if not self.merging:
            place = self.recent.seen.get(name)
            if place is not None and place > self.recent.oldest(name, self.open_moment, self.open_id):
                raise self.first_ids.still_in_the_window(name)
            if name in self.first_ids:
                self.first_ids.judge(name, moment)
        self.finish()
        self.open_id, self.open_moment = name, moment
        if self.timing is not None and moment is not None:
            self.timing.saw(moment)
            self.open_line = line()

    @cfunc
    def finish(self) -> None:
        if self.open_id is None:
            return
        name: str = self.open_id
        self.open_id = None
        is_kept: bint = self.merging or self.keep_empty or self.collector.open_size
        if self.timing is not None and self.open_moment is not None:
            if is_kept:
                self.timing.times.append(self.open_moment)
                self.timing.lines.append(self.open_line)
            else:
                self.timing.pass_over(self.open_moment)
        if self.merging:
            self.closed_ids.append(name.encode())
        elif is_kept:
            self.recent.remember(name, self.open_moment)
            self.is_watching = self.is_watching and self.first_ids.watch(name, self.open_moment, self.collector)
            if self.keys is not None:
                self.keys.ids.append(self.keys[key_in(name)])
        if is_kept:
            self.collector.close()


def _are_all_blank(items: Iterable[Any]) -> bool:
    return not [item for item in items if type(item) is not str or trim(item)]
