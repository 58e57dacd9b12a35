"""One search for all the windows of a span: each window's itemsets, or how each differs from the one before.

How many windows make a span depends on how the input came, and the reports must not. So the union is sorted, and so
is a sliding window that is mined alone. A window that is too large or too dense for that is always mined alone.
"""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from mfistream.kernels.mining.ordering import pick, places
from mfistream.kernels.mining.picking import (
    changes_by_window,
    falling,
    histories_of_size,
    rows_reaching,
    rows_that_differ,
)
from mfistream.kernels.mining.records import record_starts
from mfistream.kernels.windows.offsets import lowest, shifted
from mfistream.kernels.windows.selecting import gather, ids_counted, only_among
from mfistream.kernels.windows.store import count_items
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import SPAN_VALUES, Budget, TooCostlyError
from mfistream.mining.preparing import narrowed, prepare, with_required
from mfistream.mining.query import Query
from mfistream.mining.records import ANY_SIZE, Records, joined
from mfistream.mining.search import every_itemset
from mfistream.mining.sheets import ChangeSheet, CountSheet, Sheet
from mfistream.mining.top import count_itemsets
from mfistream.mining.union import Selection, Union
from mfistream.model.span import Span

# Long itemsets come in large families, which are found and printed faster than they could be sorted.
_LONG = range(8, ANY_SIZE.stop)
_MOST_LONG_ITEMSETS = 100_000
_CELLS_WANTED = 2_500_000
_FEW_MOVING = 32  # transactions; more have so many items that most of the window holds one
_WORTH_THREADS_IF_FEW = 500_000  # item occurrences
_SPARE_PLACES = 24  # the first window's top is found with these, and a quarter, more


class Counts(NamedTuple):
    """Every count in `size` windows, of the itemsets that reach `floor` in any of them."""

    union: Union
    sheet: CountSheet
    thresholds: memoryview
    floor: int
    size: int

    @property
    def load(self) -> float:
        return _load(self.sheet.used, len(self.union.page))

    def frequent_in(self, window: int) -> Selection:
        return Selection(self.union, *rows_reaching(self.sheet.window(window), self.union.histories, self.floor))

    def select(self, window: int, query: Query) -> tuple[Selection, int]:
        """A window's itemsets in the query's order, or with `top` by count, and the minimum count in force."""
        _, rows, counts = self.frequent_in(window)
        if query.top or query.sort == "count":
            rows, counts = falling(rows, counts)
        selection = Selection(self.union, rows[: query.top], counts[: query.top])
        return selection, counts[query.top - 1] if selection.size == query.top else self.thresholds[window]


class SpanChanges(NamedTuple):
    """From window `w` to the next, the changes run from `offsets[w]` to `offsets[w + 1]`, under `min_counts[w]`."""

    changes: Selection
    offsets: memoryview
    min_counts: memoryview
    load: float

    @property
    def size(self) -> int:
        return len(self.min_counts)

    def between(self, start: int, stop: int) -> SpanChanges:
        return SpanChanges(self.changes, self.offsets[start : stop + 1], self.min_counts[start:stop], self.load)


def as_if_shared(found: Records, query: Query, budget: Budget) -> Records | None:
    """A window's itemsets in the order that they would have from a span, or None if it could never be part of one."""
    if not _is_dense(found, query):
        with suppress(TooCostlyError):
            return found.sorted("items", budget=Budget(budget.workers, query.max_itemsets, budget.work, SPAN_VALUES))
    return None


def load_of_one(itemsets: int) -> float:
    """About half a cell for each."""
    return itemsets / 2 / _CELLS_WANTED


def count_in_each(span: Span, query: Query, budget: Budget, among: memoryview | None = None) -> Counts:
    """The result ends before the first window that is too dense, or whose `top` reaches below the guessed floor."""
    floor, thresholds, searched = 0, span.thresholds, query
    if query.top:
        wider = query.top + query.top // 4 + _SPARE_PLACES
        floor = find_within(budget.share(), span.window(0), replace(query, top=wider, max_itemsets=0))[1]
        searched = replace(
            query, top=None, min_count=floor, max_itemsets=min(query.max_itemsets or 16 * wider, 16 * wider)
        )
        if query.target != "maximal":  # where a rarer extension still counts against an itemset
            span = span._replace(thresholds=shifted(thresholds, 0, least=floor))
    sheet = CountSheet(span.size)
    found = _search(with_required(span, query), searched, budget, sheet, floor, among)
    union = Union.of(found, "size" if query.top or query.sort in ("count", "size") else "items", budget)

    long = histories_of_size(union.page, union.starts, _LONG.start) if _is_dense(found, query) else None

    def must_be_alone(window: int) -> bool:
        if long:
            return len(rows_reaching(sheet.window(window), long, 0)[0]) > _MOST_LONG_ITEMSETS
        if not query.top or floor <= thresholds[window]:
            return False
        return len(rows_reaching(sheet.window(window), union.histories, floor)[0]) < query.top

    return Counts(union, sheet, thresholds, floor, next(filter(must_be_alone, range(span.size)), span.size))


def changes_between(span: Span, query: Query, budget: Budget) -> SpanChanges:
    if query.top:
        return _changes_of_the_top(count_in_each(span, query, budget), query)
    sheet, thresholds, among = ChangeSheet(), span.thresholds, None
    span = with_required(span, query)
    if (moving := _few_moving_items(span)) is not None:
        span, among = narrowed(span, moving, 1), moving if query.target == "all" else None
        if span.transactions.occurrences < _WORTH_THREADS_IF_FEW:
            budget.workers = budget.workers.beneath(1)
    union = Union.of(_search(span, query, budget, sheet, among=among), "items", budget)
    (rows, counts), offsets = changes_by_window(sheet.cells, union.histories, span.size)
    return SpanChanges(
        Selection(union, rows, counts), offsets[1:], thresholds[1:], _load(2 * sheet.used, len(union.page))
    )


def _is_dense(found: Records, query: Query) -> bool:
    if query.target != "all" or query.sort or query.top or found.size <= _MOST_LONG_ITEMSETS:
        return False
    return sum(count_itemsets(page, _LONG) for page in found.pages) > _MOST_LONG_ITEMSETS


def _load(cells: int, records: int) -> float:
    """1 is as much memory as a span should take. Its records cost the same however few windows share them."""
    return max(cells / max(_CELLS_WANTED, 1.5 * records), 1.5 * records / SPAN_VALUES)


def _search(
    span: Span, query: Query, budget: Budget, sheet: Sheet, floor: int = 0, among: memoryview | None = None
) -> Records:
    least, counts = max(floor, lowest(span.thresholds)), count_items(span.transactions)
    ranked = lowest(span.thresholds) if query.target == "maximal" else least
    prepared = prepare(span, counts if among is None else only_among(counts, among), query, ranked, ranked)
    return every_itemset(prepared, query, least, budget, sheet)


def _few_moving_items(span: Span) -> memoryview | None:
    """At one threshold, only an itemset of a transaction that enters or leaves can change, and so needs searching."""
    size, core_start, core_stop = span.transactions.size, span.starts[-1], span.stops[0]
    if core_start + size - core_stop > min(_FEW_MOVING, size) or max(span.thresholds) > min(span.thresholds):
        return None
    moving = gather(span.transactions, memoryview(array("q", [0, core_start, core_stop, size])))
    return ids_counted(count_items(moving), 1)


def _changes_of_the_top(counts: Counts, query: Query) -> SpanChanges:
    by_size = counts.union
    starts = record_starts(by_size.page, 0)[:-1]
    union = Union(by_size.names, by_size.page, starts, pick(by_size.page, starts))
    row_in_item_order = pick(places(union.starts, len(union.page)), by_size.starts)
    tops = [counts.select(window, query) for window in range(counts.size)]
    rows = (pick(row_in_item_order, top.rows) for top, _ in tops)
    changes = [
        rows_that_differ(before, now, counts.sheet.window(window), union.histories)
        for window, (before, now) in enumerate(pairwise(rows), 1)
    ]
    return SpanChanges(
        Selection(union, joined(rows for rows, _ in changes), joined(signed for _, signed in changes)),
        memoryview(array("i", accumulate((len(rows) for rows, _ in changes), initial=0))),
        memoryview(array("i", [min_count for _, min_count in tops[1:]])),
        counts.load,
    )
