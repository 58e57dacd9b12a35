"""A window for each key. They share one store and one time, so a key costs little more than its transactions."""

import heapq
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, Self

from mfistream.checkpoint.sections import Section, integers, packed, unpacked
from mfistream.errors import SettingError
from mfistream.kernels.windows.keys import Extractor, KeyIndex
from mfistream.kernels.windows.selecting import measure, spell_out
from mfistream.model.batch import LONG_AGO, Batch, Keys, Names, Transactions
from mfistream.model.duration import as_datetime
from mfistream.model.keys import Key, key_named, key_order, name_of_key
from mfistream.model.snapshot import Extent, Reach, Slides, Snapshot
from mfistream.model.watermark import NEVER
from mfistream.windows.mirror import Mirror
from mfistream.windows.storage import part_of
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Segment, Window, WindowState
lazy from mfistream.checkpoint.file import Contents

_NO_TIMES = memoryview(array("q"))
_WORTH_MIRRORING = 1000  # transactions; fewer are copied out anew for each report


class Keyed(Window):
    """What a kind of window adds to hold one of itself for each key. `count`, `items` and `mine` cover all keys."""

    def __init__(self, by: Sequence[str], *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.by = tuple(by)
        self._index, self._extractor = KeyIndex(), Extractor()
        self._mirrors: dict[bytes, tuple[Mirror, Extent]] = {}

    def keys(self) -> list[Key]:
        """The keys that have transactions in their windows, in order."""
        whole = self.snapshot().extent
        names = sorted(self.names_in(whole), key=key_order)
        return [key_named(name, self.by) for name in names if self.slides_of(name, whole).first.extent.size]

    def of(self, *key: object) -> TransactionWindow:
        """A copy of one key's window, to count or mine. Give its values, or the key as `keys` and reports have it."""
        name = name_of_key(map(str, _values_of(key)))
        window = TransactionWindow(None)
        window.feed(Batch(self.slides_of(name, self.snapshot().extent).first.transactions))
        return window

    def add(self, *_: Any, **__: Any) -> None:
        raise self._lack_of_keys()

    extend = add

    @property
    def known(self) -> int:
        """How many keys there are, with the quiet ones that are not yet forgotten."""
        return int(self._index.known)

    def count_live(self) -> int:
        return len(self._index.keys_since(self._horizon()))

    def names_in(self, whole: Extent) -> list[bytes]:
        """The keys that may have transactions at the moment that `whole` stands for."""
        return spell_out(self._index.vocabulary.names(), self._index.keys_since(_seconds_of(whole)[0]))

    def slides_of(self, name: bytes, whole: Extent) -> Slides:
        """One key's window at that moment."""
        key, most = self._index.find(name), self.reach.transactions or NEVER
        mirror, mirrored = self._mirrors.get(name, (None, Extent(0, 0, 0)))
        if mirror and not self.watermark and 0 <= (new := self._index.totals[key] - mirrored.last) <= most:
            rows, last = self._rows_of(key, new, whole)[0], mirrored.last + new  # the others need not be looked up
            first, size = last - min(most, last) + 1, min(most, last)
        else:
            rows, first, last = self._rows_of(key, most, whole)
            size = len(rows)
        late = None if whole.late is None else self._index.late[key] if key >= 0 else 0
        extent = Extent(first, last, size, whole.start, whole.end, late, key_named(name, self.by))
        if self.is_sliding and size >= _WORTH_MIRRORING and last - first + 1 == size:
            return Slides(self._mirrored(name, rows, extent), lane=name)
        self._mirrors.pop(name, None)
        return Slides(Snapshot(self._extractor.extract(self._store.transactions(), rows), 0, size, extent), lane=name)

    def is_quiet(self, name: bytes, low: int | None = None) -> bool:
        """Whether the key has no transaction from second `low` on; by default, none that has not expired."""
        key = self._index.find(name)
        return bool(key < 0 or self._index.newest[key] < (self._horizon() if low is None else low))

    def forget(self, name: bytes) -> None:
        self._mirrors.pop(name, None)
        if (key := self._index.find(name)) >= 0:
            self._index.forget_before(NEVER, key, key + 1)

    def forget_quiet(self) -> None:
        self._mirrors.clear()
        self._index.forget_before(self._horizon(), 0, self._index.vocabulary.size)

    def until_count(self, first: int, every: int) -> int:
        return int(self._index.until_count(self.staged, first, every))

    def latest(self, step: int = 0) -> Slides:
        (name,) = spell_out(self._index.vocabulary.names(), memoryview(self._index.keys)[self._stop - 1 : self._stop])
        return self.slides_of(name, self._moment())

    def busiest(self, whole: Snapshot, most: int) -> list[Slides]:
        index = self._index
        keys = heapq.nlargest(
            most, index.keys_since(_seconds_of(whole.extent)[0]), key=memoryview(index.totals).__getitem__
        )
        names = spell_out(index.vocabulary.names(), memoryview(array("i", keys)))
        return [self.slides_of(name, whole.extent) for name in sorted(names, key=key_order)]

    def note_late(self) -> None:
        super().note_late()
        self._index.late[self._index.keys[self._stop]] += 1

    def footprint(self) -> int:
        return super().footprint() + 24 * self._stop + 64 * int(self._index.vocabulary.size)

    def checkpoint(self) -> WindowState:
        keys, figures = self._index.table()
        table = {name.decode(): figures[3 * at : 3 * at + 3].tolist() for at, name in enumerate(spell_out(*keys))}
        return super().checkpoint() | {"by": list(self.by), "keys": table}

    @classmethod
    def saved_in(cls, contents: Contents) -> Self:
        state = contents.tree["window"]
        window = cls(state["by"], **state["settings"])
        window.restore(contents)
        return window

    def _rows_of(self, key: int, most: int, whole: Extent) -> tuple[memoryview, int, int]:
        if key < 0:
            return memoryview(array("i")), 0, 0
        return self._index.rows_of(key, most, *_seconds_of(whole), self._first_row())

    def _extracted(self, older: memoryview, newer: memoryview, previous: Extent, extent: Extent) -> Snapshot:
        rows = memoryview(array("i", older.tobytes() + newer.tobytes()))
        both = self._extractor.extract(self._store.transactions(), rows)
        return Snapshot.of_both(both, both.size, previous, extent)

    def _key_of(self, extent: Extent) -> int:
        return int(self._index.find(name_of_key((extent.key or {}).values())))

    def _mirrored(self, name: bytes, rows: memoryview, extent: Extent) -> Snapshot:
        """`rows` are the window's last ones, as far back as the key's mirror may lack them."""
        mirror, before = self._mirrors.get(name, (None, extent))
        if mirror and before.first <= extent.first <= before.last + 1 <= extent.last + 1:
            rows = rows[len(rows) - (extent.last - before.last) :]
        else:
            mirror = Mirror()
        self._mirrors.pop(name, None)  # lest a step that is cut short leave it half done
        snapshot = mirror.slide(self._extractor.extract(self._store.transactions(), rows), extent)
        self._mirrors[name] = mirror, extent
        return snapshot

    def _lack_of_keys(self) -> SettingError:
        return SettingError(
            f"this window is kept by {', '.join(self.by)}, so its transactions need keys: use `reports`"
        )

    def _horizon(self) -> int:
        return LONG_AGO

    def _first_row(self) -> int:
        return 0

    def _moment(self) -> Extent:
        """What all keys' windows have in common now."""
        return Extent(0, 0, 0)

    def _stage(self, batch: Batch) -> None:
        if batch.keys is None and batch.transactions.size:
            raise self._lack_of_keys()
        super()._stage(batch)
        if batch.keys:
            self._index.stage(
                batch.keys, batch.times_or(self.watermark.moment_of(None)) if self.watermark else _NO_TIMES
            )

    def _admit(self, count: int) -> None:
        super()._admit(count)
        self._index.admit(count)

    def _undoing(self) -> Callable[[], None]:
        undo_the_rest, index, size = super()._undoing(), self._index, self._index.size

        def undo() -> None:
            undo_the_rest()
            index.rewind(size)

        return undo

    def _moved(self, ranges: memoryview) -> None:
        super()._moved(ranges)
        index = KeyIndex()
        index.load(*self._index.columns(ranges, self._stop))
        index.describe(*self._index.table())
        self._index = index

    def _columns(self, ranges: memoryview, first_row: int) -> dict[str, Section]:
        keys, numbers, times = self._index.columns(ranges, measure(self._store.transactions(), ranges)[0])
        one_each = memoryview(array("i", range(len(numbers) + 1)))
        as_rows = self._extractor.extract(Transactions(*keys, one_each), one_each[:-1])
        own: dict[str, Section] = {
            "keys": packed(as_rows),
            "numbers": [numbers.cast("B")],
            "moments": [times.cast("B")] if self.watermark else [],
        }
        return super()._columns(ranges, first_row) | own

    def _restore(self, state: WindowState, segments: list[Segment]) -> None:
        super()._restore(state, segments)
        for segment in segments:
            keys, numbers, times = unpacked(segment["keys"]), integers(segment["numbers"]), integers(segment["moments"])
            if not keys.size == keys.occurrences == len(numbers) or len(times) not in (0, keys.size):
                raise ValueError("the keys' columns do not match")
            self._index.load(Keys(keys.names, keys.ids[: keys.size]), numbers, times)
        table = state["keys"]
        figures = array("q", chain.from_iterable(table.values()))
        if self._index.size != self._stop or len(figures) != 3 * len(table):
            raise ValueError("the keys do not match the transactions")
        names = Names.of([name.encode() for name in table])
        self._index.describe(Keys(names, memoryview(array("i", range(len(table))))), memoryview(figures))


class KeyedTransactionWindow(Keyed, TransactionWindow):
    """The latest `size` transactions of each key. Beneath it is a window that lets nothing expire by itself."""

    def __init__(self, by: Sequence[str], size: int | None) -> None:
        super().__init__(by, None)
        self._size_of_each = size

    @property
    def reach(self) -> Reach:
        return Reach(transactions=self._size_of_each)

    def snapshot(self) -> Snapshot:
        rows = part_of(self._store.transactions(), self._live_ranges())
        return Snapshot(rows, 0, rows.size, Extent(min(1, rows.size), self._total, rows.size))

    def checkpoint(self) -> WindowState:
        return super().checkpoint() | {"settings": {"size": self._size_of_each}}

    def with_previous(self, snapshot: Snapshot) -> Snapshot | None:
        extent, size = snapshot.extent, self._size_of_each or NEVER
        if extent.last < 2 * size:
            return None
        rows, first, _ = self._rows_of(self._key_of(extent), 2 * size, extent)
        previous = Extent(first, extent.first - 1, size, key=extent.key)
        return self._extracted(rows[:size], rows[size:], previous, extent)

    def _live_ranges(self) -> memoryview:
        return self._index.ranges_of_latest((self._size_of_each or 0) * (1 + self.keeps_previous) or NEVER)


class KeyedTimeWindow(Keyed, TimeWindow):
    """The latest `length` of time, for each key."""

    _horizon = TimeWindow._horizon

    def due_until(self, end: int) -> Snapshot:
        """Only the extent counts, as each key's transactions are copied out by themselves."""
        return Snapshot(self._store.transactions(), 0, 0, self._measured_until(end))

    def with_previous(self, snapshot: Snapshot) -> Snapshot | None:
        extent = snapshot.extent
        if not (seconds := self._with_whole_previous(extent)):
            return None
        key, previous = self._key_of(extent), self._extent_until(seconds[1])
        older, first, last = self._rows_of(key, NEVER, previous)
        older = memoryview(older.tobytes()).cast("i")  # the next look-up overwrites it
        previous = previous._replace(first=first, last=last, size=len(older), late=extent.late, key=extent.key)
        return self._extracted(older, self._rows_of(key, NEVER, extent)[0], previous, extent)

    def _seconds_in(self, start: int, end: int, extent: Extent) -> Iterable[int]:
        rows = self._rows_of(self._key_of(extent), NEVER, extent._replace(start=as_datetime(start, self.zone)))[0]
        return map(self._index.times.__getitem__, rows)

    def is_quiet(self, name: bytes, low: int | None = None) -> bool:
        return super().is_quiet(name, self.length.before(low) if low is not None and self.keeps_previous else low)

    def _first_row(self) -> int:
        return self._timeline.first_row()

    def _moment(self) -> Extent:
        return self._extent_until(self.unit.next_multiple(self.watermark.now))


def keyed_like(window: Window, by: Sequence[str]) -> Keyed:
    """An empty keyed window with this one's settings."""
    if window.adapts:
        raise SettingError("`adaptive` resizes one window by the load of all: drop it, or `by`")
    settings = window.checkpoint()["settings"]
    if isinstance(window, TimeWindow):
        return KeyedTimeWindow(by, **settings, clock=window.watermark.clock)
    if window.kind != TransactionWindow.kind:
        raise SettingError(f"a {window.kind} window cannot have keys: drop `by`")
    return KeyedTransactionWindow(by, **settings)


def _values_of(arguments: tuple[object, ...]) -> Iterable[object]:
    first = arguments[0] if arguments else None
    if isinstance(first, dict):
        return first.values()
    return first if isinstance(first, tuple) else arguments


def _seconds_of(extent: Extent) -> tuple[int, int]:
    return (
        (int(extent.start.timestamp()), int(extent.end.timestamp()))
        if extent.start and extent.end
        else (LONG_AGO, NEVER)
    )
