"""One row for each item: the rows that share an id are one transaction, at the first row's time."""

from array import array
from collections.abc import Callable, Iterator
from typing import TypedDict

from mfistream.inputs.shaping.keys import KeyColumn
from mfistream.inputs.shaping.returning import FirstIds
from mfistream.inputs.shaping.timing import Timing, labelled
from mfistream.kernels.inputs.grouping import Grouper, RecentIds, key_in
from mfistream.kernels.windows.offsets import empty_rows
from mfistream.kernels.windows.selecting import merge_groups
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.model.batch import LONG_AGO, Batch, Names, Transactions
from mfistream.model.snapshot import Reach


class GroupsState(TypedDict):
    open: tuple[str | None, list[str], int, int, bool]  # its id, items, time and line, and whether it has a time
    watermark: int
    seen: dict[str, int]
    positions: dict[str, int]


class Groups(Grouper):
    """While `merging`, all groups are held to the end. Otherwise they are delivered as they close."""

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
        super().__init__(merging, keep_empty, timing, keys, RecentIds(reach, clock), FirstIds(notify))
        self._reach = reach
        self._held = Vocabulary()  # while merging: the ids, which number the `_owners` of the runs of rows
        self._owners = array("i")

    @property
    def is_open(self) -> bool:
        return self.open_id is not None

    def is_at_first_row(self) -> bool:
        return not self.collector.open_size

    def pass_over(self, moment: int) -> None:
        """An id's first row was dropped. Time cannot pass an open group, so it ends one that it has left behind."""
        if self.open_moment is not None and self._reach.seconds and moment >= self.open_moment + self._reach.seconds:
            self.close()
        self.timing.pass_over(moment, unfinished=self.is_open)

    def batches(self, source: str) -> Iterator[Batch]:
        if self.merging:
            self._owners.frombytes(self._held.intern_spans(*Names.of(self.closed_ids), 1).cast("B"))
            self.closed_ids.clear()
        else:
            yield self._batch(self.collector.take(), source)

    def release(self, source: str) -> Iterator[Batch]:
        """Stop merging, and hand on all closed groups."""
        yield from self.batches(source)
        if not self.merging:
            return
        self.merging = False
        held, self._held = self._held.names(), Vocabulary()
        transactions, owners, self._owners = self.collector.take(), self._owners, array("i")
        if self.timing:
            self.timing.keep_only(
                sorted(dict(zip(reversed(owners), reversed(range(len(owners))), strict=True)).values())
            )
        if self.keys is not None:
            self.keys.ids.extend(self.keys[key_in(each.decode())] for each in held.each())
        merged = self._batch(merge_groups(transactions, owners, held.size), source)
        if self.is_open:  # more will come, and must not bring these ids back
            for owner, name in enumerate(held.each()):
                self.recent.remember(name.decode(), merged.times[owner] if merged.times else None)
        yield from merged.without([] if self.keep_empty else empty_rows(merged.transactions.offsets))

    def checkpoint(self) -> GroupsState:
        names = [name.decode() for name in self.collector.open_names()]
        self.recent.prune()
        return {
            "open": (self.open_id, names, self.open_moment or 0, self.open_line, self.open_moment is not None),
            "watermark": self.timing.watermark if self.timing else LONG_AGO,
            "seen": self.recent.seen,
            "positions": self.recent.positions,
        }

    def restore(self, state: GroupsState) -> None:
        self.open_id, names, moment, self.open_line, is_timed = state["open"]
        self.open_moment = moment if is_timed else None
        self.collector.extend(names)
        self.recent.seen, self.recent.positions = state["seen"], state["positions"]
        if self.timing and self.is_open:
            self.timing.saw(moment)
            self.timing.pass_over(state["watermark"], unfinished=1)

    def _batch(self, transactions: Transactions, source: str) -> Batch:
        return labelled(transactions, source, self.timing, self.keys)
