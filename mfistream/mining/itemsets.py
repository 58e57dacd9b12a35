"""The itemsets that a query asks for, by whichever method it names."""

from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import Records
from mfistream.mining.search import search
from mfistream.mining.top import keep_top
from mfistream.mining.workers import Workers
from mfistream.model.batch import Transactions
lazy from mfistream.mining.levelwise import levelwise


def find_itemsets(transactions: Transactions, query: Query, workers: Workers) -> tuple[Records, int]:
    """The itemsets, and the minimum count in force: with `top`, the one that it rose to."""
    return find_within(Budget.of(query, transactions, workers), transactions, query)


def find_within(budget: Budget, transactions: Transactions, query: Query) -> tuple[Records, int]:
    min_count = query.threshold(transactions.size)
    if query.algorithm == "levelwise":
        found = levelwise(transactions, query, min_count, budget)
    else:
        found = search(transactions, query, min_count, budget)
    if query.top:
        return keep_top(found, query, query.top, min_count, transactions.size, budget)
    return found, min_count
