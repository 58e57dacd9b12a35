"""One search for all the windows of a span: each itemset's count in each of them.

How many windows make a span depends on how the input came, and the reports must not. So the union is sorted, and so
is a sliding window that is mined alone. A window that is too large or too dense for that is always mined alone.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mfistream.kernels.mining.picking import (
    falling,
    histories_of_size,
    rows_reaching,
)
from mfistream.kernels.windows.offsets import lowest, shifted
from mfistream.kernels.windows.selecting import only_among
from mfistream.kernels.windows.store import count_items
from mfistream.mining.histories import CountTable, HistoryTable
from mfistream.mining.itemsets import find_within
from mfistream.mining.limits import Budget, TooCostlyError, span_values
from mfistream.mining.preparing import prepare, with_required
from mfistream.mining.query import Query
from mfistream.mining.records import ANY_SIZE, Records
from mfistream.mining.search import every_itemset
from mfistream.mining.top import count_itemsets
from mfistream.mining.union import Selection, Union
from mfistream.model.span import Span

# Long itemsets come in large families, which are found and printed faster than they could be sorted.
_LONG = range(8, ANY_SIZE.stop)
_MOST_LONG_ITEMSETS = 100_000
_CELLS_WANTED = 1_850_000
_SPARE_PLACES = 24  # the first window's top is found with these, and a quarter, more


class Counts(NamedTuple):
    """Every count in `size` windows, of the itemsets that reach `floor` in any of them."""

    union: Union
    history_table: CountTable
    thresholds: memoryview
    floor: int
    size: int

    @property
    def load(self) -> float:
        return load_of_span(self.history_table.used, len(self.union.page))

    def frequent_in(self, window: int) -> Selection:
        return Selection(
            self.union, *rows_reaching(self.history_table.window(window), self.union.histories, self.floor)
        )

    def select(self, window: int, query: Query) -> tuple[Selection, int]:
        """A window's itemsets in the query's order, or with `top` by count, and the minimum count in force."""
        _, rows, counts = self.frequent_in(window)
        if query.top or query.sort == "count":
            rows, counts = falling(rows, counts)
        selection = Selection(self.union, rows[: query.top], counts[: query.top])
        return selection, counts[query.top - 1] if selection.size == query.top else self.thresholds[window]


def as_if_shared(found: Records, query: Query, budget: Budget) -> Records | None:
    """A window's itemsets in the order that they would have from a span, or None if it could never be part of one."""
    if not _is_dense(found, query):
        with suppress(TooCostlyError, MemoryError):
            return found.sorted("items", budget=Budget(budget.workers, query.max_itemsets, budget.work, span_values()))
    return None


def load_of_one(itemsets: int) -> float:
    """About half a cell for each."""
    return itemsets / 2 / _cells_wanted()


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
    history_table = CountTable(span.size)
    found = search_span(with_required(span, query), searched, budget, history_table, floor, among)
    union = Union.of(found, "size" if query.top or query.sort in ("count", "size") else "items", budget)
    size = span.size
    if query.top:
        size = history_table.scanner(union.histories, floor).first_short_of(query.top, thresholds)
    elif _is_dense(found, query):
        long = histories_of_size(union.page, union.starts, _LONG.start)
        sizes = (len(rows_reaching(history_table.window(window), long, 0)[0]) for window in range(size))
        size = next((window for window, rows in enumerate(sizes) if rows > _MOST_LONG_ITEMSETS), size)
    return Counts(union, history_table, thresholds, floor, size)


def _is_dense(found: Records, query: Query) -> bool:
    if query.target != "all" or query.sort or query.top or found.size <= _MOST_LONG_ITEMSETS:
        return False
    return sum(count_itemsets(page, _LONG) for page in found.pages) > _MOST_LONG_ITEMSETS


def load_of_span(cells: int, records: int) -> float:
    """1 is as much memory as a span should take. Its records cost the same however few windows share them."""
    return max(cells / max(_cells_wanted(), records), 1.5 * records / span_values())


def _cells_wanted() -> int:
    return min(_CELLS_WANTED, 2 * span_values())


def search_span(
    span: Span,
    query: Query,
    budget: Budget,
    history_table: HistoryTable,
    floor: int = 0,
    among: memoryview | None = None,
) -> Records:
    """Records that hold their places in the table. With `among`, the span is taken to have only those items."""
    least, counts = max(floor, lowest(span.thresholds)), count_items(span.transactions)
    ranked = lowest(span.thresholds) if query.target == "maximal" else least
    prepared = prepare(span, counts if among is None else only_among(counts, among), query, ranked, ranked)
    return every_itemset(prepared, query, least, budget, history_table)
