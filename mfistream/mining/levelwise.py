"""The frequent itemsets generation phase of MFI-TransSW, as Li and Lee give it (section 4.4).

Candidates of one size come from the frequent itemsets of the size below (CIGA), and each is counted by
the AND of bit-sequences.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from math import comb, inf

from bitarray import bitarray
from bitarray.util import count_and

from mfistream.errors import TooManyResultsError
from mfistream.kernels.mining.ordering import in_item_order
from mfistream.kernels.windows.selecting import ids_counted, spell_out
from mfistream.kernels.windows.store import count_items
from mfistream.mining.limits import WORK_BETWEEN_POLLS, Budget
from mfistream.mining.query import Query
from mfistream.mining.records import Records
from mfistream.mining.sequences import bit_sequences
from mfistream.model.batch import Transactions

type Itemset = tuple[int, ...]
type Level = dict[Itemset, int]

# What Python's tuples and dictionaries cost, in the budget's units.
_WORK_A_JOIN = 500
_WORK_A_MEMBER = 100
_WORK_AN_ITEMSET = 2000
_BITS_A_UNIT_OF_WORK = 24
_VALUES_AN_ITEMSET = 36
_VALUES_A_MEMBER = 2


def levelwise(transactions: Transactions, query: Query, min_count: int, budget: Budget) -> Records:
    ids = in_item_order(transactions.names, ids_counted(count_items(transactions), min_count))
    names = spell_out(transactions.names, ids)
    budget.require_room(2 * len(ids) * transactions.size / 32)  # they are made, and then copied
    bits = bit_sequences(transactions, ids)
    required = {names.index(name) if name in names else -1 for name in query.required_names}
    largest = query.sizes.stop - 1 + (query.target != "all")  # judging an itemset takes the level above it
    level: Level = {(item,): sequence.count() for item, sequence in enumerate(bits)}
    records, reported, frequent, size = array("i"), 0, 0, 1
    while level and size < query.sizes.stop:
        frequent += len(level)
        if frequent > query.limit:
            raise TooManyResultsError(query.max_itemsets)
        listable = query.limit - frequent if size + 1 < query.sizes.stop else inf
        above = _level_above(level, bits, min_count, largest, listable, query, budget) if size < largest else {}
        stored = len(records)
        for itemset in _wanted(level, above, query):
            if size in query.sizes and required.issubset(itemset):
                records.extend([level[itemset], size, *(2 * item for item in itemset)])
                reported += 1
        budget.spend(values=len(records) - stored)
        level, size = above, size + 1
    return Records(names, [memoryview(records)], reported)


def _level_above(
    level: Level, bits: Sequence[bitarray], min_count: int, largest: int, listable: float, query: Query, budget: Budget
) -> Level:
    size = len(next(iter(level)))
    joins = sum(comb(len(siblings), 2) for siblings in _siblings(level))
    budget.spend((joins + 4 * len(level)) * (_WORK_A_JOIN + _WORK_A_MEMBER * size))
    above: Level = {}
    work, work_an_and = 0, len(bits[0]) // _BITS_A_UNIT_OF_WORK
    for itemset, extensions in ciga(level):
        if not extensions:
            continue
        found = frequent_extensions(itemset, extensions, bits, min_count)
        _refuse_if_too_many(size + list(found.values()).count(level[itemset]), largest, query)
        above.update(found)
        if len(above) > listable:
            raise TooManyResultsError(query.max_itemsets)
        work += (size + len(extensions)) * work_an_and + _WORK_AN_ITEMSET * len(found)
        if work > WORK_BETWEEN_POLLS:
            budget.require_room((len(level) + len(above)) * (_VALUES_AN_ITEMSET + _VALUES_A_MEMBER * size))
            budget.spend(work)
            work = 0
    budget.spend(work)
    return above


def _siblings(level: Level) -> Iterator[list[Itemset]]:
    return (list(group) for _, group in groupby(level, key=lambda itemset: itemset[:-1]))


def ciga(level: Level) -> Iterator[tuple[Itemset, list[int]]]:
    """Candidate Itemset Generation using the Apriori property: each itemset, and the items to try it with."""
    for siblings in _siblings(level):
        for place, itemset in enumerate(siblings, 1):
            joined = ((*itemset, other[-1]) for other in siblings[place:])
            yield itemset, [new[-1] for new in joined if all(part in level for part in _subsets(new))]


def _subsets(itemset: Itemset) -> Iterator[Itemset]:
    return combinations(itemset, len(itemset) - 1)


def frequent_extensions(itemset: Itemset, items: list[int], bits: Sequence[bitarray], min_count: int) -> Level:
    shared = bits[itemset[0]]
    for item in itemset[1:]:
        shared = shared & bits[item]
    return {(*itemset, item): count for item in items if (count := count_and(shared, bits[item])) >= min_count}


def _refuse_if_too_many(frequent_size: int, largest: int, query: Query) -> None:
    """An itemset of this size is frequent, and this method would have to list its subsets."""
    subsets = 0
    for size in range(1, min(frequent_size, largest) + 1):
        subsets += comb(frequent_size, size)
        if subsets > query.limit:
            raise TooManyResultsError(query.max_itemsets)


def _wanted(level: Level, above: Level, query: Query) -> list[Itemset]:
    outdone: set[Itemset] = set()
    if query.target != "all":
        for superset, count in above.items():
            outdone.update(part for part in _subsets(superset) if query.target == "maximal" or level[part] == count)
    return [itemset for itemset in level if itemset not in outdone]
