"""One row for each item: the rows that share an id are one transaction, at the first row's time."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from mfistream.batch import Batch, Names, Transactions
from mfistream.errors import InputError
from mfistream.inputs.naming import shown, trim
from mfistream.kernels.collect import Collector
from mfistream.kernels.offsets import empty_rows
from mfistream.kernels.selecting import merge_groups
from mfistream.kernels.vocabulary import Vocabulary

if TYPE_CHECKING:
    from mfistream.inputs.feed import Reach
    from mfistream.inputs.records import Record, Shape

_FEWEST_TO_PRUNE = 1 << 14


class Groups:
    """A group stays open until another id comes.

    While `merging`, all groups are held to the end and an id may return at any time. Otherwise groups are
    handed on as they close, and an id that returns within `reach` is a bad line.
    """

    def __init__(self, reach: Reach, merging: bool, keep_empty: bool, clock: Callable[[], float]) -> None:
        self._reach, self.merging, self._keep_empty, self._clock = reach, merging, keep_empty, clock
        self._collector = Collector(str.encode, True)
        self._key: str | None = None  # of the open group
        self._start = (0, 0)  # the open group's time and line
        self._timed = False
        self._times, self._lines, self._owners = array("q"), array("q"), array("i")
        self._held = Vocabulary()  # while merging: the ids, which number the `_owners` of the runs of rows
        self._keys: list[bytes] = []
        self._seen: dict[str, int] = {}  # each closed id's number or time, as the reach needs
        self._position = 0  # the newest such number or time
        self._prune_at = _FEWEST_TO_PRUNE
        self.file_has_ended = False

    @property
    def is_open(self) -> bool:
        return self._key is not None

    def take(
        self,
        records: Iterator[Record],
        shape: Shape,
        name_of: Callable[[Any], bytes],
        parse_time: Callable[[str], int],
        line: Callable[[], int],
    ) -> None:
        key_of, items_of, time_of, collector = shape.key, shape.items, shape.time, self._collector
        assert key_of
        assert items_of
        collector.name_of, self._timed = name_of, time_of is not None
        record = next(records, None)
        while record is not None:
            cell = key_of(record)
            if (key := trim(cell)) != self._key:
                if key < "\1" or key in self._seen:
                    self._check(key)
                start = (parse_time(time_of(record)), line()) if time_of else (0, 0)
                self.close()
                self._key, self._start = key, start
            self.file_has_ended = False
            collector.extend(items_of(record))
            record = collector.extend_while(records, key_of, cell, items_of)

    def close(self) -> None:
        """The open group is complete."""
        key, self._key = self._key, None
        if key is None or not (self.merging or self._collector.open_size or self._keep_empty):
            return
        self._collector.close()
        if self.merging:
            self._keys.append(key.encode())
        else:
            self._remember(key, self._start[0])
        if self._timed:
            self._times.append(self._start[0])
            self._lines.append(self._start[1])

    def batches(self, source: str) -> Iterator[Batch]:
        if self.merging:
            self._note_owners()
        elif self._collector:
            yield self._batch(self._collector.take(), source)

    def release(self, source: str) -> Iterator[Batch]:
        """Stop merging, and hand on all closed groups."""
        yield from self.batches(source)
        if not self.merging:
            return
        self.merging = False
        held, self._held = self._held.names(), Vocabulary()
        if self._timed:
            firsts = sorted(dict(zip(reversed(self._owners), reversed(range(len(self._owners))), strict=True)).values())
            self._times, self._lines = (
                array("q", map(column.__getitem__, firsts)) for column in (self._times, self._lines)
            )
        merged = self._batch(merge_groups(self._collector.take(), self._owners, held.size), source)
        self._owners = array("i")
        if self.is_open:  # more will come, and must not bring these ids back
            for owner, key in enumerate(held.each()):
                self._remember(key.decode(), merged.times[owner] if merged.times else 0)
        start = 0
        for row in [] if self._keep_empty else empty_rows(merged.transactions.offsets):
            yield merged.between(start, row)
            start = row + 1
        yield merged.between(start, merged.transactions.size)

    def progress(self) -> dict[str, Any]:
        self._prune()
        group = [self._key, [name.decode() for name in self._collector.open_names()], *self._start, self._timed]
        return {"open": group, "seen": self._seen, "position": self._position}

    def resume(self, progress: dict[str, Any]) -> None:
        self._key, names, time, line, self._timed = progress["open"]
        self._start, self._seen, self._position = (time, line), progress["seen"], progress["position"]
        self._collector.extend(names)

    def _batch(self, transactions: Transactions, source: str) -> Batch:
        batch = Batch.of(transactions, self._times, self._lines, source)
        self._times, self._lines = array("q"), array("q")
        return batch

    def _note_owners(self) -> None:
        self._owners.frombytes(self._held.intern_spans(*Names.of(self._keys), 1).cast("B"))
        self._keys.clear()

    def _check(self, key: str) -> None:
        if not key.strip("\0"):
            raise InputError("its id is empty")
        if key in self._seen and self._seen[key] > self._oldest():
            raise InputError(
                f"id {shown(key)} comes back after other ids, while still in the window (sort the rows by id)"
            )

    def _remember(self, key: str, moment: int) -> None:
        if self._reach.seconds is None:
            self._seen[key] = self._position = self._position + 1
        else:
            self._seen[key] = moment if self._timed else int(self._clock())
            self._position = max(self._position, self._seen[key])
        if len(self._seen) > self._prune_at:
            self._prune()

    def _oldest(self) -> float:
        if self._reach.seconds is not None:
            now = max(self._position, self._start[0]) if self._timed else self._clock()
            return now - self._reach.seconds
        return self._position + self.is_open - self._reach.transactions if self._reach.transactions else 0

    def _prune(self) -> None:
        oldest = self._oldest() - 1
        self._seen = {key: position for key, position in self._seen.items() if position > oldest}
        self._prune_at = max(_FEWEST_TO_PRUNE, 2 * len(self._seen))
