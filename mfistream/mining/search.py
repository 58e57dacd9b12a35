"""Runs the search kernel over a window, on as many threads as pay."""

from __future__ import annotations

import heapq
from array import array

from mfistream.batch import Transactions
from mfistream.errors import TooManyResultsError
from mfistream.kernels.harvest import Harvest
from mfistream.kernels.ordering import pick
from mfistream.kernels.projection import Projection
from mfistream.kernels.search import Search
from mfistream.kernels.selecting import find_ids, gather, ids_counted, ranges_holding
from mfistream.kernels.store import count_items
from mfistream.mining.preparing import Prepared, prepare
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.workers import WORTH_A_THREAD, Workers

_PARTS_A_THREAD = 24


def search(
    transactions: Transactions, query: Query, min_count: int, workers: Workers, prepared: Prepared | None = None
) -> Records:
    """The itemsets that `query` asks for. With `top`, a superset of them, for `keep_top` to settle."""
    if query.required_names:
        transactions = _holding(transactions, query.required_names)
    if transactions.size < min_count:
        return NOTHING
    least, tied = min_count, 0
    if prepared is None:
        counts = count_items(transactions)
        if query.top and query.target == "all" and query.min_size == 1 and not query.required_names:
            # Single items win ties, so of all that is as frequent as the K-th item, only they can be wanted.
            tied = _kth_highest(counts, query.top, min_count)
            least = max(least, tied + 1)
        prepared = prepare(transactions, counts, query, tied or least, least)
    threads = workers.threads if transactions.occurrences >= WORTH_A_THREAD else 1
    parts = _share_out(len(prepared.labels), threads, most_frequent_first=bool(query.top))
    harvests = [Harvest(least, query.sizes, query.top or 0, transactions.size, query.limit) for _ in range(threads)]
    pages: list[list[memoryview]] = [[] for _ in parts]
    unclaimed = enumerate(parts)

    def work(thread: int) -> None:
        harvest = harvests[thread]
        projection = Projection(prepared.ranking, prepared.starts, prepared.stops, query.target != "all")
        kernel = Search(projection, prepared.labels, prepared.shared, query.target, harvest, workers.poll)
        for index, roots in unclaimed:
            if roots:
                kernel.explore(roots)
            elif prepared.shared:
                kernel.take_shared(transactions.size)
            pages[index] = harvest.take()

    workers.run(work, threads)
    found = [page for part in pages for page in part]
    if query.top:
        singles = array("i", [value for label in prepared.unranked[: query.top] for value in (tied, 1, 2 * label)])
        return Records(prepared.names, [*found, memoryview(singles)], 0)
    itemsets = sum(harvest.itemsets for harvest in harvests)
    if itemsets > query.limit:
        raise TooManyResultsError(query.max_itemsets)
    return Records(prepared.names, found, int(itemsets))


def _holding(transactions: Transactions, names: list[bytes]) -> Transactions:
    return gather(transactions, ranges_holding(transactions, find_ids(transactions.names, names)))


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
