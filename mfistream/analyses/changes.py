"""What entered and left since the last report: by following single transactions, or by mining afresh."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from mfistream.analyses.analysis import Analysis, Burst
from mfistream.analyses.reports import ChangeReport
from mfistream.errors import SettingError, TooManyResultsError
from mfistream.kernels.analyses.delta import Delta
from mfistream.kernels.analyses.ring import Ring
from mfistream.kernels.mining.counting import recount
from mfistream.kernels.mining.ordering import RecordSorter, group_keys, in_item_order, places
from mfistream.kernels.mining.records import labels_used, lacking, net_change, pick_records, record_starts, relabel
from mfistream.kernels.windows.selecting import find_ids, ids_counted, spell_out
from mfistream.kernels.windows.store import count_items
from mfistream.mining.itemsets import find_itemsets
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records, joined
from mfistream.mining.workers import Workers, give_up_if_overdue
from mfistream.model.batch import Names, Transactions
from mfistream.model.snapshot import Slides, Snapshot

# The cost of mining afresh, in the kernels' unit of work: one AND of 512 bits.
_WORK_A_REPORT = 200_000
_WORK_AN_OCCURRENCE = 12
_WORK_AN_ITEMSET = 200
_RING_BYTES = 32 << 20
_RING_BYTES_AN_OCCURRENCE = 32
_LONGEST_REST = 64
_NO_CAPACITY = 2**40


class Changes(Analysis):
    columns = ChangeReport.columns

    def __init__(self, query: Query, threads: int) -> None:
        if query.rules:
            raise SettingError("`changes` follows itemsets, not rules: drop one of `changes` and `rules`")
        if query.sort not in (None, "items"):
            raise SettingError("changes are always in item order: drop `sort`")
        super().__init__(query, threads)
        self._follower: _Follower | None = None  # of the lane that reported last; the others keep only a baseline

    def submit(self, slides: Slides, first_number: int, wait: bool = False) -> Iterator[Burst]:
        if not self._follower or self._follower.lane != slides.lane:
            baseline = self.baselines().get(slides.lane, NOTHING)
            self._follower = _Follower(self.query, self.threads, slides.lane, baseline)
        return self._follower.submit(slides, first_number)

    def close(self) -> None:
        if self._follower:
            self._follower.close()

    def baselines(self) -> dict[bytes, Records]:
        if self._follower:
            self._baselines[self._follower.lane] = self._follower.baseline
        return self._baselines

    def forget(self, lane: bytes) -> None:
        super().forget(lane)
        if self._follower and self._follower.lane == lane:
            self._follower = None


class _Follower:
    """The output is the same by either method. Following is tried first, with the cost of mining as its budget."""

    def __init__(self, query: Query, threads: int, lane: bytes, baseline: Records) -> None:
        self._query, self._threads, self.lane = query, threads, lane
        self._baseline: Records | None = baseline  # None while it is only implied by `_reported`
        self._reported: Snapshot | None = None
        self._min_count = self._itemsets = 0
        self._delta: Delta | None = None
        self._ring: Ring | None = None  # the bit-sequences that `_delta` works on, as of `_reported`
        self._rest = self._next_rest = 0  # reports to mine afresh before following is tried again

    @property
    def baseline(self) -> Records:
        """The itemsets of the last printed report, in item order."""
        if self._baseline is None:
            assert self._reported
            # It was reported, so no limit may hold it back now.
            self._baseline = self._mine(self._reported, replace(self._query, max_itemsets=0))[0]
        return self._baseline

    def submit(self, slides: Slides, first_number: int) -> Iterator[Burst]:
        index = 0
        while index < slides.reports:
            give_up_if_overdue()
            reports, done = self._follow(slides, index, first_number)
            if not done:
                reports, done = self._afresh(slides.at(index), first_number + index), 1
            index += done
            if reports:
                yield reports

    def close(self) -> None:
        self._delta = self._ring = None

    def _mine(self, snapshot: Snapshot, query: Query) -> tuple[Records, int]:
        budget = Budget.of(query, snapshot.transactions, Workers(self._threads))
        found, min_count = find_itemsets(snapshot.transactions, query, budget.workers)
        budget.spend(values=sum(map(len, found.pages)))
        return found.sorted("items", budget=budget), min_count

    def _afresh(self, snapshot: Snapshot, number: int) -> list[ChangeReport]:
        self.close()
        try:
            now, min_count = self._mine(snapshot, self._query)
        except TooManyResultsError as error:
            return [ChangeReport(number, snapshot.extent, self._query.threshold(snapshot.extent.size), NOTHING, error)]
        changes = _difference(self.baseline, now, snapshot.transactions)
        if changes.size:  # otherwise the old one stays, which shows a checkpoint that it need not be saved again
            self._baseline = now
        self._reported, self._min_count, self._itemsets = snapshot, min_count, now.size
        return [ChangeReport(number, snapshot.extent, min_count, changes, None)] if changes.size else []

    def _follow(self, slides: Slides, index: int, first_number: int) -> tuple[list[ChangeReport], int]:
        """As many reports from `index` on as following can give, and how many that was, silent ones too."""
        snapshot, query = slides.at(index), self._query
        delta = self._delta_towards(snapshot)
        if not (delta and self._ring):
            return [], 0
        ahead = range(index, slides.reports)
        same_threshold = bisect_right(ahead, self._min_count, key=lambda at: query.threshold(slides.size_at(at)))
        fitting = bisect_right(ahead, self._ring.capacity, key=slides.size_at)
        capacity = slides.capacity or _NO_CAPACITY
        records, changed, done = delta.slide(
            snapshot.start, snapshot.stop, slides.step, capacity, min(same_threshold, fitting), self._budget(snapshot)
        )
        # The limit is on what a full report would hold, and near it only mining afresh can tell.
        near_limit = self._itemsets + sum(size for _, _, size in changed) > query.limit
        if delta.gave_up or near_limit:
            self.close()
            self._rest = self._next_rest = min(_LONGEST_REST, 2 * self._next_rest + 1)
        else:
            self._next_rest = 0
        if near_limit or not done:
            return [], 0
        names, page = _in_item_order(snapshot.stored.names, records, [size for _, _, size in changed])
        reports, start = [], 0
        for offset, stop, size in changed:
            changes = Records(names, [page[start:stop]], size)
            extent = slides.extent_at(index + offset)
            reports.append(ChangeReport(first_number + index + offset, extent, self._min_count, changes, None))
            start = stop
        self._itemsets += net_change(page)
        self._reported = slides.at(index + done - 1)
        self._baseline = None if changed else self._baseline
        return reports, done

    def _delta_towards(self, snapshot: Snapshot) -> Delta | None:
        """The means to follow the window from the last report to `snapshot`, if that can be done and may pay."""
        last, query = self._reported, self._query
        if not last or query.top or query.algorithm == "levelwise" or last.stored.ids is not snapshot.stored.ids:
            return None
        moved = snapshot.start - last.start + snapshot.stop - last.stop
        if snapshot.start < last.start or snapshot.stop < last.stop or moved > max(snapshot.extent.size // 4, 8):
            return None
        if query.threshold(snapshot.extent.size) != self._min_count:
            return None
        if self._rest:
            self._rest -= 1
            return None
        room = _RING_BYTES + _RING_BYTES_AN_OCCURRENCE * last.transactions.occurrences
        ring = self._ring
        if not ring or snapshot.extent.size > ring.capacity or ring.rows * ring.capacity // 8 > 2 * room:
            capacity = max(last.extent.size, snapshot.extent.size)
            capacity += 0 if last.extent.size == snapshot.extent.size else capacity // 8
            if len(ids_counted(count_items(last.transactions), self._min_count)) * capacity // 8 > room:
                return None
            ring = self._ring = Ring(last.stored, last.start, last.stop, capacity, self._min_count)
            self._delta = Delta(ring, self._min_count, query.target, query.sizes)
        ring.follow(snapshot.stored)
        if self._delta and query.required_names:
            self._delta.require(find_ids(snapshot.stored.names, query.required_names))
        return self._delta

    def _budget(self, snapshot: Snapshot) -> int:
        occurrences = snapshot.transactions.occurrences
        return _WORK_A_REPORT + _WORK_AN_OCCURRENCE * occurrences + _WORK_AN_ITEMSET * self._itemsets


def _in_item_order(vocabulary: Names, records: memoryview, sizes: list[int]) -> tuple[list[bytes], memoryview]:
    """Records of ids as records of labels, with each report's, `sizes` long, in item order."""
    if not sizes:
        return [], records
    ids = in_item_order(vocabulary, ids_counted(labels_used(records, vocabulary.size), 1))
    relabel(records, places(ids, vocabulary.size))
    starts = record_starts(records, 0)
    order = RecordSorter(records, starts, group_keys(sizes)).order()
    return spell_out(vocabulary, ids), pick_records(records, starts, order)


def _difference(before: Records, now: Records, transactions: Transactions) -> Records:
    budget = Budget.unlimited()  # both were within the limit
    both = Names.of(list({*before.names, *now.names}))
    names = spell_out(both, in_item_order(both, memoryview(array("i", range(both.size)))))
    old, new = joined(before.pages), joined(now.pages)
    relabel(old, find_ids(Names.of(names), before.names))
    relabel(new, find_ids(Names.of(names), now.names))
    left = lacking(old, new)
    involved = ids_counted(labels_used(left, len(names)), 1)
    relabel(left, places(involved, len(names)))
    recount(transactions, find_ids(transactions.names, [names[label] for label in involved]), left, budget.spend)
    relabel(left, involved)
    return Records(names, [lacking(new, old), left], 0).sorted("items", budget=budget)
