"""Runs the search kernel over a window or a span, on as many threads as pay."""

import heapq
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from mfistream.errors import TooManyResultsError
from mfistream.kernels.mining.bitwise import BitTable
from mfistream.kernels.mining.families import WIDEST, Splitter
from mfistream.kernels.mining.ordering import pick
from mfistream.kernels.mining.phases import Phases
from mfistream.kernels.mining.projection import Projection
from mfistream.kernels.mining.search import Search
from mfistream.kernels.mining.sink import Sink
from mfistream.kernels.windows.selecting import ids_counted
from mfistream.kernels.windows.store import count_items
from mfistream.mining import limits
from mfistream.mining.histories import HistoryTable
from mfistream.mining.limits import Budget
from mfistream.mining.preparing import Prepared, prepare, with_required
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.top import Shortlist, keep_top
from mfistream.mining.workers import WORTH_A_THREAD, Workers
from mfistream.model.batch import Transactions
from mfistream.model.span import Span

_PARTS_A_THREAD = 24
_SHARE_FOR_THREADS = 0.25

type _Page = tuple[memoryview, bool]  # and whether it is loose


def search(transactions: Transactions, query: Query, min_count: int, budget: Budget) -> Records:
    """The itemsets that `query` asks for. With `top`, a superset of them, for `keep_top` to settle."""
    span = with_required(Span.of_one(transactions, min_count), query)
    if span.transactions.size < min_count:
        return NOTHING
    counts, least, tied = count_items(span.transactions), min_count, 0
    if query.top and query.target == "all" and query.min_size == 1 and not query.required_names:
        # Single items win ties, so of all that is as frequent as the K-th item, only they can be wanted.
        tied = _kth_highest(counts, query.top, min_count)
        least = max(least, tied + 1)
    prepared = prepare(span, counts, query, tied or least, least)
    if not query.top:
        return every_itemset(prepared, query, least, budget, HistoryTable())
    singles = array("i", [value for label in prepared.unranked[: query.top] for value in (tied, 1, 2 * label)])
    return Records(prepared.names, [*_contenders(prepared, query, least, budget), memoryview(singles)], 0)


def every_itemset(prepared: Prepared, query: Query, least: int, budget: Budget, history_table: HistoryTable) -> Records:
    """Those that are wanted in any window of the span, and whose count in the whole reaches `least`."""
    sinks = [Sink(least, query.sizes, 0, 0, query.limit) for _ in range(_threads_for(prepared, budget))]
    pages = _explore(
        prepared, query, history_table, sinks, lambda _, work, values: budget.spend(work, values), budget.workers
    )
    itemsets = sum(sink.itemsets for sink in sinks)
    if itemsets > query.limit:
        raise TooManyResultsError(query.max_itemsets)
    budget.spend(values=-sum(len(page) for page, is_loose in pages if is_loose))  # their parts take their place
    return Records(prepared.names, list(_split_where_loose(pages, query.sizes, budget)), int(itemsets))


def _split_where_loose(pages: deque[_Page], sizes: range, budget: Budget) -> Iterator[memoryview]:
    while pages:
        page, is_loose = pages.popleft()
        yield from budget.storing(Splitter(page, sizes, WIDEST).pages()) if is_loose else [page]


def _threads_for(prepared: Prepared, budget: Budget) -> int:
    return budget.workers.threads if prepared.span.transactions.occurrences >= WORTH_A_THREAD else 1


def _contenders(prepared: Prepared, query: Query, least: int, budget: Budget) -> list[memoryview]:
    """Families that include the `top` itemsets.

    Threads raise their floors apart, so their work varies from run to run. The verdict must not: they get only a
    share of the budget, and none where rules go on to spend the rest. A harder search is settled by one thread.
    """
    if (threads := _threads_for(prepared, budget)) > 1 and not query.rules:
        with suppress(TooManyResultsError):
            share = budget.share(_SHARE_FOR_THREADS)
            contenders = _compete(prepared, query, least, budget.workers.beneath(threads), share)
            budget.spent = share.spent
            return contenders
    return _compete(prepared, query, least, budget.workers.beneath(1), budget)


def _compete(prepared: Prepared, query: Query, least: int, crew: Workers, budget: Budget) -> list[memoryview]:
    size = prepared.span.transactions.size
    top, nothing_yet = query.top or 0, Records(prepared.names, [], 0)

    def trim(families: Records) -> Records:
        return keep_top(families, query, top, least, size, budget)[0]

    shortlists = {
        Sink(least, query.sizes, top, size, query.limit): Shortlist(nothing_yet, top, trim, budget)
        for _ in range(crew.threads)
    }

    def check_in(sink: Sink, work: int, _: int) -> None:
        crew.poll()
        budget.spend(work)
        if bar := shortlists[sink].add(page for page, _ in sink.take()):
            sink.bar = bar

    _explore(prepared, query, HistoryTable(), list(shortlists), check_in, crew)
    return [page for shortlist in shortlists.values() for page in shortlist.pages]


def _explore(
    prepared: Prepared,
    query: Query,
    history_table: HistoryTable,
    sinks: list[Sink],
    check_in: Callable[[Sink, int, int], None],
    workers: Workers,
) -> deque[_Page]:
    """Search on a thread for each sink. Return the pages that `check_in` left, in the order of the roots."""
    parts = _share_out(len(prepared.labels), len(sinks), most_frequent_first=bool(query.top))
    pages: list[list[_Page]] = [[] for _ in parts]
    unclaimed = enumerate(parts)

    def work(thread: int) -> None:
        sink = sinks[thread]
        kernel = Search(
            Projection(prepared.ranking, query.target != "all"),
            Phases(prepared.ranking, prepared.span, BitTable(), query.target, history_table.only_changes),
            prepared.labels,
            prepared.shared,
            prepared.next_twins,
            prepared.is_anchor,
            history_table.writer(),
            sink,
            partial(check_in, sink),
            limits.WORK_BETWEEN_POLLS,
        )
        for index, roots in unclaimed:
            if roots:
                kernel.explore(roots)
            elif prepared.shared:
                kernel.take_shared(prepared.span.starts, prepared.span.stops)
            pages[index] = sink.take()

    workers.run(work, len(sinks))
    return deque(page for part in pages for page in part)


def _kth_highest(counts: memoryview, k: int, least: int) -> int:
    """The k-th highest of the counts that reach `least`, or 0 if there are fewer."""
    frequent = pick(counts, ids_counted(counts, least))
    return heapq.nlargest(k, frequent)[-1] if len(frequent) >= k else 0


def _share_out(ranks: int, threads: int, most_frequent_first: bool) -> list[range | None]:
    """The work in parts: first what all transactions share (None), then runs of roots.

    The rarest roots go first unless the threshold has to rise: a huge itemset then shows at once.
    """
    roots = range(ranks) if most_frequent_first else range(ranks)[::-1]
    step = max(1, ranks if threads == 1 else ranks // (threads * _PARTS_A_THREAD))
    return [None, *(roots[start : start + step] for start in range(0, ranks, step))]
