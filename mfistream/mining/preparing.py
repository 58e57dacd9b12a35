"""A span made ready for the search."""

from array import array
from typing import NamedTuple

from mfistream.kernels.mining.ordering import by_falling_count, in_item_order, pick
from mfistream.kernels.mining.ranking import Ranking
from mfistream.kernels.mining.twins import first_twins, next_twins
from mfistream.kernels.windows.offsets import longest_span, rows_before
from mfistream.kernels.windows.selecting import find_ids, gather, ids_counted, only_among, ranges_holding, spell_out
from mfistream.mining.query import Query
from mfistream.model.batch import Transactions
from mfistream.model.span import Span

_NONE = memoryview(array("i"))
_LONG_ROW = 1000  # searching a row costs the square of its length, so from here on looking for twins pays


class Prepared(NamedTuple):
    """`labels` are by rank.

    `shared` are members that are in every transaction, and `unranked` the labels too rare to search.
    `next_twins` chains to a label those that it stands in for. `is_anchor`, unless empty, marks the labels of which
    a rule must have one.
    """

    span: Span
    names: list[bytes]
    ranking: Ranking
    labels: memoryview
    shared: memoryview
    unranked: memoryview
    next_twins: memoryview
    is_anchor: memoryview


def with_required(span: Span, query: Query) -> Span:
    """Only the transactions that hold all the items that the query requires."""
    if not query.required_names:
        return span
    required = find_ids(span.transactions.names, query.required_names)
    return narrowed(span, required, len(required))


def narrowed(span: Span, items: memoryview, least: int) -> Span:
    """The same windows, with only the transactions that hold at `least` so many of `items`."""
    ranges = ranges_holding(span.transactions, items, least)
    starts, stops = rows_before(ranges, span.starts), rows_before(ranges, span.stops)
    return Span(gather(span.transactions, ranges), starts, stops, span.thresholds)


def prepare(span: Span, counts: memoryview, query: Query, named: int, least: int) -> Prepared:
    """Label the items whose count reaches `named`, and rank those that reach `least`."""
    transactions = span.transactions
    rules = query.rules if query.target == "all" else None  # closedness is judged among all items
    if rules and "*" not in (either := rules.antecedents | rules.consequents).patterns:
        counts = only_among(counts, either.ids_in(transactions.names, counts, named))
    anchors = rules and rules.anchors
    ids = in_item_order(transactions.names, ids_counted(counts, named))
    names = spell_out(transactions.names, ids)
    labels = by_falling_count(pick(counts, ids))
    ranked = len(ids_counted(counts, least))
    everywhere = min(ranked, len(ids_counted(counts, transactions.size)))
    # One of the items that are everywhere is ranked, so that the search judges their itemset like any other.
    everywhere -= everywhere > 0 and query.target != "all"
    in_all, in_some, twins = labels[:everywhere], labels[everywhere:ranked], _NONE
    required = set(query.required_names)
    is_anchor = memoryview(bytearray(map(anchors.matches, names) if anchors else ()))
    if anchors:
        in_some = memoryview(array("i", sorted(in_some, key=is_anchor.__getitem__, reverse=True)))
    elif _has_twins_to_spare(transactions, query):
        following = next_twins(transactions, ids)
        if query.target == "all":
            # An itemset with a later twin is beaten by `top` others, that leave out a twin or have an earlier one.
            most = (query.top or 0) + query.min_size + len(required)
            in_all = memoryview(
                array("i", [label for at, label in enumerate(in_all) if at < most or names[label] in required])
            )
            in_some = first_twins(in_some, following, most)
        else:  # a closed itemset has all of an item's twins, so the first stands in for them
            in_all, in_some, twins = _NONE, first_twins(labels[:ranked], following, 1), following
    shared = array("i", [2 * label + (query.target == "all" and names[label] not in required) for label in in_all])
    ranking = Ranking(span, pick(ids, in_some), counts)
    return Prepared(span, names, ranking, in_some, memoryview(shared), labels[ranked:], twins, is_anchor)


def _has_twins_to_spare(transactions: Transactions, query: Query) -> bool:
    return (query.target != "all" or bool(query.top)) and longest_span(transactions.offsets) >= _LONG_ROW
