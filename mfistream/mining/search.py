"""Runs the search kernel over a window, on as many threads as pay."""

from __future__ import annotations

from array import array
from typing import NamedTuple

from mfistream.batch import Transactions
from mfistream.errors import TooManyResultsError
from mfistream.kernels.harvest import Harvest
from mfistream.kernels.ordering import by_falling_count, in_item_order, pick
from mfistream.kernels.ranking import Ranking
from mfistream.kernels.search import Search
from mfistream.kernels.selecting import find_ids, gather, ids_counted, ranges_holding, spell_out
from mfistream.kernels.store import count_items
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.workers import WORTH_A_THREAD, Workers

_PARTS_A_THREAD = 24


class _Prepared(NamedTuple):
    names: list[bytes]
    ranking: Ranking
    labels: memoryview
    shared: memoryview


def search(transactions: Transactions, query: Query, min_count: int, workers: Workers) -> Records:
    """The itemsets that `query` asks for. With `top`, a superset of them, for `keep_top` to settle."""
    if query.required_names:
        transactions = _holding(transactions, query.required_names)
    if transactions.size < min_count:
        return NOTHING
    prepared = _prepare(transactions, query, min_count)
    threads = workers.threads if transactions.occurrences >= WORTH_A_THREAD else 1
    parts = _share_out(len(prepared.labels), threads, most_frequent_first=bool(query.top))
    harvests = [Harvest(min_count, query.sizes, query.top or 0, transactions.size, query.limit) for _ in range(threads)]
    pages: list[list[memoryview]] = [[] for _ in parts]
    unclaimed = enumerate(parts)

    def work(thread: int) -> None:
        harvest = harvests[thread]
        kernel = Search(prepared.ranking, prepared.labels, prepared.shared, query.target, harvest, workers.poll)
        for index, roots in unclaimed:
            if roots is None:
                kernel.take_shared(transactions.size)
            else:
                kernel.explore(roots)
            pages[index] = harvest.take()

    workers.run(work, threads)
    found = [page for part in pages for page in part]
    if query.top:
        return Records(prepared.names, found, 0)
    itemsets = sum(harvest.itemsets for harvest in harvests)
    if itemsets > query.limit:
        raise TooManyResultsError(query.max_itemsets)
    return Records(prepared.names, found, int(itemsets))


def _holding(transactions: Transactions, names: list[bytes]) -> Transactions:
    return gather(transactions, ranges_holding(transactions, find_ids(transactions.names, names)))


def _prepare(transactions: Transactions, query: Query, min_count: int) -> _Prepared:
    counts = count_items(transactions)
    ids = in_item_order(transactions.names, ids_counted(counts, min_count))
    names = spell_out(transactions.names, ids)
    labels = by_falling_count(pick(counts, ids))
    everywhere = len(ids_counted(counts, transactions.size))
    shared = [
        2 * label + (query.target == "all" and names[label] not in query.required_names)
        for label in labels[:everywhere]
    ]
    labels = labels[everywhere:]
    return _Prepared(names, Ranking(transactions, pick(ids, labels), counts), labels, memoryview(array("i", shared)))


def _share_out(ranks: int, threads: int, most_frequent_first: bool) -> list[range | None]:
    """The work in parts: first what all transactions share (None), then runs of roots.

    The rarest roots go first unless the threshold has to rise: a huge itemset then shows at once.
    """
    roots = range(ranks) if most_frequent_first else range(ranks)[::-1]
    step = max(1, ranks if threads == 1 else ranks // (threads * _PARTS_A_THREAD))
    return [None, *(roots[start : start + step] for start in range(0, ranks, step))]
