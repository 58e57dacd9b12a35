"""One row for each item: the rows that share an id are one transaction, at the first row's time."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator

from mfistream.errors import InputError
from mfistream.inputs.shaping.keys import KeyColumn
from mfistream.inputs.shaping.naming import trim
from mfistream.inputs.shaping.records import WITHIN, Record, Shape
from mfistream.inputs.shaping.returning import IdsState, ReturningIds
from mfistream.inputs.shaping.timing import Timing, labelled
from mfistream.kernels.inputs.collect import NO_MORE, Collector
from mfistream.kernels.windows.offsets import empty_rows
from mfistream.kernels.windows.selecting import merge_groups
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.model.batch import LONG_AGO, Batch, Names, Transactions
from mfistream.model.snapshot import Reach


class GroupsState(IdsState):
    open: tuple[str | None, list[str], int, int, bool]  # its id, items, time and line, and whether it has a time
    watermark: int


class Groups:
    """A group stays open until another id comes.

    While `merging`, all groups are held to the end and an id may return at any time. Otherwise groups are
    handed on as they close, and an id that returns within `reach` is a bad line.
    """

    def __init__(
        self,
        reach: Reach,
        merging: bool,
        keep_empty: bool,
        timing: Timing | None,
        keys: KeyColumn | None,
        notify: Callable[[str], None],
        clock: Callable[[], float],
    ) -> None:
        self._reach, self.merging, self._keep_empty, self.timing = reach, merging, keep_empty, timing
        self._keys = keys
        self._ids = ReturningIds(reach, notify, clock)
        self._collector = Collector(str.encode, True, takes_names=True)
        self.open_id: str | None = None  # of the open group
        self._moment: int | None = None  # the open group's time
        self._line = 0
        self._held = Vocabulary()  # while merging: the ids, which number the `_owners` of the runs of rows
        self._owners = array("i")
        self._closed_ids: list[bytes] = []
        self.file_has_ended = False

    @property
    def is_open(self) -> bool:
        return self.open_id is not None

    def is_at_first_row(self) -> bool:
        return not self._collector.open_size

    def take(
        self,
        records: Iterator[Record],
        shape: Shape,
        moment_of: Callable[[Record], int] | None,
        line: Callable[[], int],
    ) -> None:
        id_of, items_of, collector = shape.id, shape.items, self._collector
        assert id_of
        assert items_of
        collector.name_of = shape.name_of
        record = next(records, NO_MORE)
        while record is not NO_MORE:
            cell = id_of(record)
            if (key := cell if shape.key else trim(cell)) != self.open_id:
                if not key.strip("\0"):
                    raise InputError("its id is empty")
                self._open(key, moment_of(record) if moment_of else None, line)
            self.file_has_ended = False
            collector.extend(items_of(record))
            record = collector.extend_while(records, id_of, cell, items_of)

    def pass_over(self, moment: int) -> None:
        """An id's first row was dropped. Time cannot pass an open group, so it ends one that it has left behind."""
        assert self.timing
        if self._moment is not None and self._reach.seconds and moment >= self._moment + self._reach.seconds:
            self.close()
        self.timing.pass_over(moment, unfinished=self.is_open)

    def close(self) -> None:
        """The open group is complete."""
        key, self.open_id, size = self.open_id, None, self._collector.open_size
        if key is None:
            return
        is_kept = self.merging or size or self._keep_empty
        if self.timing and self._moment is not None:
            if is_kept:
                self.timing.times.append(self._moment)
                self.timing.lines.append(self._line)
            else:
                self.timing.pass_over(self._moment)
        if self.merging:
            self._closed_ids.append(key.encode())
        elif is_kept:
            self._ids.remember(key, self._moment, self._collector)
        if is_kept:
            self._collector.close()
            if self._keys is not None and not self.merging:
                self._keys.ids.append(self._keys[key.partition(WITHIN)[2]])

    def batches(self, source: str) -> Iterator[Batch]:
        if self.merging:
            self._owners.frombytes(self._held.intern_spans(*Names.of(self._closed_ids), 1).cast("B"))
            self._closed_ids.clear()
        else:
            yield self._batch(self._collector.take(), source)

    def release(self, source: str) -> Iterator[Batch]:
        """Stop merging, and hand on all closed groups."""
        yield from self.batches(source)
        if not self.merging:
            return
        self.merging = False
        held, self._held = self._held.names(), Vocabulary()
        if self.timing:
            firsts = sorted(dict(zip(reversed(self._owners), reversed(range(len(self._owners))), strict=True)).values())
            self.timing.keep_only(firsts)
        if self._keys is not None:
            self._keys.ids.extend(self._keys[each.decode().partition(WITHIN)[2]] for each in held.each())
        merged = self._batch(merge_groups(self._collector.take(), self._owners, held.size), source)
        self._owners = array("i")
        if self.is_open:  # more will come, and must not bring these ids back
            for owner, key in enumerate(held.each()):
                self._ids.remember(key.decode(), merged.times[owner] if merged.times else None)
        yield from merged.without([] if self._keep_empty else empty_rows(merged.transactions.offsets))

    def checkpoint(self) -> GroupsState:
        names = [name.decode() for name in self._collector.open_names()]
        group = self.open_id, names, self._moment or 0, self._line, self._moment is not None
        return {
            "open": group,
            "watermark": self.timing.watermark if self.timing else LONG_AGO,
            **self._ids.checkpoint(),
        }

    def restore(self, state: GroupsState) -> None:
        self.open_id, names, moment, self._line, is_timed = state["open"]
        self._moment = moment if is_timed else None
        self._collector.extend(names)
        self._ids.restore(state)
        if self.timing and self.is_open:
            self.timing.saw(moment)
            self.timing.pass_over(state["watermark"], unfinished=1)

    def _open(self, key: str, moment: int | None, line: Callable[[], int]) -> None:
        if self._keys is not None:
            self._keys[key.partition(WITHIN)[2]]  # a key that is too long is this line's fault
        if not self.merging:
            self._ids.check(key, moment, self._moment, self.open_id)
        self.close()
        self.open_id, self._moment = key, moment
        if self.timing and moment is not None:
            self.timing.saw(moment)
            self._line = line()

    def _batch(self, transactions: Transactions, source: str) -> Batch:
        return labelled(transactions, source, self.timing, self._keys)
