"""A window made ready for the search, alone or together with the windows that overlap it."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from mfistream.kernels.mining.ordering import by_falling_count, in_item_order, pick
from mfistream.kernels.mining.ranking import Ranking
from mfistream.kernels.mining.twins import first_twins, next_twins
from mfistream.kernels.windows.offsets import longest_span
from mfistream.kernels.windows.selecting import ids_counted, spell_out
from mfistream.kernels.windows.store import count_items
from mfistream.mining.query import Query
from mfistream.model.batch import Transactions
from mfistream.model.snapshot import Slides, Snapshot

_NONE = memoryview(array("i"))
_SLIDES_TO_SHARE = 4  # a window must last this many slides for sharing to pay
_LONG_ROW = 1000  # searching a row costs the square of its length, so from here on looking for twins pays


class Prepared(NamedTuple):
    """`labels` are by rank, and a rank's occurrences in the window run from its `starts` to its `stops`.

    `shared` are the members that are in every transaction, and `unranked` the labels too rare to search.
    `next_twins` chains to a label those that it stands in for.
    """

    names: list[bytes]
    ranking: Ranking
    labels: memoryview
    starts: memoryview
    stops: memoryview
    shared: memoryview = _NONE
    unranked: memoryview = _NONE
    next_twins: memoryview = _NONE


def prepare(transactions: Transactions, counts: memoryview, query: Query, named: int, least: int) -> Prepared:
    """Label the items whose count reaches `named`, and rank those that reach `least`."""
    ids = in_item_order(transactions.names, ids_counted(counts, named))
    names = spell_out(transactions.names, ids)
    labels = by_falling_count(pick(counts, ids))
    ranked = len(ids_counted(counts, least))
    everywhere = min(ranked, len(ids_counted(counts, transactions.size)))
    in_all, in_some, twins = labels[:everywhere], labels[everywhere:ranked], _NONE
    required = set(query.required_names)
    if _has_twins_to_spare(transactions, query):
        following = next_twins(transactions, ids)
        if query.target == "all":
            # An itemset with a later twin is beaten by `top` others, that leave out a twin or have an earlier one.
            most = (query.top or 0) + query.min_size + len(required)
            in_all = memoryview(
                array("i", [label for at, label in enumerate(in_all) if at < most or names[label] in required])
            )
            in_some = first_twins(in_some, following, most)
        else:  # a closed itemset has all of an item's twins, so the first stands in for them
            in_all, in_some, twins = in_all[:1], first_twins(in_some, following, 1), following
    shared = array("i", [2 * label + (query.target == "all" and names[label] not in required) for label in in_all])
    ranking = Ranking(transactions, pick(ids, in_some), counts)
    starts = memoryview(ranking.starts)
    return Prepared(names, ranking, in_some, starts, starts[1:], memoryview(shared), labels[ranked:], twins)


def _has_twins_to_spare(transactions: Transactions, query: Query) -> bool:
    return (query.target != "all" or bool(query.top)) and longest_span(transactions.offsets) >= _LONG_ROW


def prepare_slides(slides: Slides, query: Query) -> Iterator[tuple[Snapshot, Prepared | None]]:
    """Each window, with a preparation that it shares with its neighbours where that can be done.

    Any order of the items gives the same itemsets, but it sets the order that they are printed in, which must
    not depend on how the input was chunked. So a sliding window ranks its items by their counts in the latest
    whole half-window of the stream, and all the windows that have the same one share their rows.
    """
    size, index = slides.capacity or 0, 0
    can_share = 0 < _SLIDES_TO_SHARE * slides.step <= size
    can_share &= query.algorithm == "search" and not (query.top or query.required_names)
    while index < slides.reports:
        first = slides.at(index)
        if not can_share or first.extent.size < size:
            yield first, None
            index += 1
            continue
        half = size // 2
        past_half = first.extent.last % half
        sharing = range(index, min(slides.reports, index + 1 + (half - 1 - past_half) // slides.step))
        stored, stop = first.stored, slides.at(sharing[-1]).stop
        span = stored.between(first.start, stop)
        counts = count_items(span)
        ids = in_item_order(span.names, ids_counted(counts, query.threshold(size)))
        sample = count_items(stored.between(first.stop - past_half - half, first.stop - past_half))
        labels = by_falling_count(pick(sample, ids))
        ranked = pick(ids, labels)
        names, ranking = spell_out(span.names, ids), Ranking(span, ranked, counts)
        may_have_twins = _has_twins_to_spare(span, query)
        for snapshot in map(slides.at, sharing):
            if may_have_twins and _has_twins_to_spare(snapshot.transactions, query):
                yield snapshot, None
                continue
            before, after = stored.between(first.start, snapshot.start), stored.between(snapshot.stop, stop)
            bounds = ranking.without(pick(count_items(before), ranked), pick(count_items(after), ranked))
            yield snapshot, Prepared(names, ranking, labels, *bounds)
        index = sharing.stop
