"""A window made ready for the search, alone or together with the windows that overlap it."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from mfistream.batch import Transactions
from mfistream.kernels.ordering import by_falling_count, in_item_order, pick
from mfistream.kernels.ranking import Ranking
from mfistream.kernels.selecting import ids_counted, spell_out
from mfistream.kernels.store import count_items
from mfistream.mining.query import Query
from mfistream.snapshot import Slides, Snapshot

_NONE = memoryview(array("i"))
_SLIDES_TO_SHARE = 4  # a window must last this many slides for sharing to pay


class Prepared(NamedTuple):
    """`labels` are by rank, and a rank's occurrences in the window run from its `starts` to its `stops`.

    `shared` are the members that are in every transaction, and `unranked` the labels too rare to search.
    """

    names: list[bytes]
    ranking: Ranking
    labels: memoryview
    starts: memoryview
    stops: memoryview
    shared: memoryview = _NONE
    unranked: memoryview = _NONE


def prepare(transactions: Transactions, counts: memoryview, query: Query, named: int, least: int) -> Prepared:
    """Label the items whose count reaches `named`, and rank those that reach `least`."""
    ids = in_item_order(transactions.names, ids_counted(counts, named))
    names = spell_out(transactions.names, ids)
    labels = by_falling_count(pick(counts, ids))
    ranked = len(ids_counted(counts, least))
    everywhere = min(ranked, len(ids_counted(counts, transactions.size)))
    is_optional = query.target == "all"
    shared = [2 * label + (is_optional and names[label] not in query.required_names) for label in labels[:everywhere]]
    ranking = Ranking(transactions, pick(ids, labels[everywhere:ranked]), counts)
    starts = memoryview(ranking.starts)
    return Prepared(
        names, ranking, labels[everywhere:ranked], starts, starts[1:], memoryview(array("i", shared)), labels[ranked:]
    )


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
        for snapshot in map(slides.at, sharing):
            before, after = stored.between(first.start, snapshot.start), stored.between(snapshot.stop, stop)
            bounds = ranking.without(pick(count_items(before), ranked), pick(count_items(after), ranked))
            yield snapshot, Prepared(names, ranking, labels, *bounds)
        index = sharing.stop
