"""One search for how each of a span's windows differs from the one before."""

from array import array
from itertools import accumulate
from typing import NamedTuple

from mfistream.kernels.mining.ordering import pick, places
from mfistream.kernels.mining.picking import changes_by_window, rows_that_differ
from mfistream.kernels.mining.records import record_starts
from mfistream.kernels.windows.selecting import gather, ids_counted
from mfistream.kernels.windows.store import count_items
from mfistream.mining.histories import ChangeTable
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import narrowed, with_required
from mfistream.mining.query import Query
from mfistream.mining.records import joined
from mfistream.mining.sliding import Counts, count_in_each, load_of_span, search_span
from mfistream.mining.union import Selection, Union
from mfistream.model.span import Span

_FEW_MOVING = 32  # transactions; more have so many items that most of the window holds one
_WORTH_THREADS_IF_FEW = 500_000  # item occurrences


class SpanChanges(NamedTuple):
    """From window `w` to the next, any changes run from `offsets[w]` to `offsets[w + 1]`, under `min_counts[w]`."""

    changes: Selection
    offsets: memoryview
    min_counts: memoryview
    load: float

    @property
    def size(self) -> int:
        return len(self.min_counts)

    def between(self, start: int, stop: int) -> SpanChanges:
        return SpanChanges(self.changes, self.offsets[start : stop + 1], self.min_counts[start:stop], self.load)


def changes_between(span: Span, query: Query, budget: Budget) -> SpanChanges:
    if query.top:
        _keep_to_one_thread_if_small(span, budget)
        return _changes_of_the_top(count_in_each(span, query, budget), query)
    history_table, thresholds, among = ChangeTable(), span.thresholds, None
    span = with_required(span, query)
    if (moving := _few_moving_items(span)) is not None:
        span = narrowed(span, moving, 1)
        among = moving if query.target == "all" else None  # otherwise any item may outdo an itemset of theirs
        _keep_to_one_thread_if_small(span, budget)
    union = Union.of(search_span(span, query, budget, history_table, among=among), "items", budget)
    (rows, counts), offsets = changes_by_window(history_table.cells, union.histories, span.size)
    load = load_of_span(history_table.used + 2 * len(rows), len(union.page))
    return SpanChanges(Selection(union, rows, counts), offsets[1:], thresholds[1:], load)


def _keep_to_one_thread_if_small(span: Span, budget: Budget) -> None:
    """For a search that looks at few items, and so is over before another thread would be of help."""
    if span.transactions.occurrences < _WORTH_THREADS_IF_FEW:
        budget.workers = budget.workers.beneath(1)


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
    scanner = counts.history_table.scanner(by_size.histories, counts.floor)
    changes, before, window = [], None, 0
    sizes, min_counts = array("i", [0]) * counts.size, array("i", [0]) * counts.size
    while window < counts.size:
        top, min_counts[window] = counts.select(window, query)
        now = pick(row_in_item_order, top.rows)
        if before is not None:
            rows, signed = rows_that_differ(before, now, counts.history_table.window(window), union.histories)
            changes.append((joined([rows]), joined([signed])))  # copies, with no room to spare
            sizes[window] = len(rows)
        before, window = now, scanner.first_unlike(top.rows, query.top, window + 1, counts.size)
    selection = Selection(union, joined(rows for rows, _ in changes), joined(signed for _, signed in changes))
    return SpanChanges(selection, memoryview(array("i", accumulate(sizes))), memoryview(min_counts)[1:], counts.load)
