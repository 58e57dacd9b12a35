"""Exactly the K most frequent itemsets, out of the families that a search kept."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from math import inf

from mfistream.kernels.mining.families import Splitter
from mfistream.kernels.mining.records import record_starts
from mfistream.kernels.mining.sink import Sink
from mfistream.kernels.windows.offsets import longest_span
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import ANY_SIZE, Records, joined

# Trimming sorts, so it waits until a shortlist has this many values, and so many for each place.
_UNTRIMMED_VALUES = 1 << 16
_UNTRIMMED_VALUES_A_PLACE = 32
_WORK_A_VALUE = 16


class Shortlist:
    """Records that compete for `top` places. `choose` gives the winners among some, in order."""

    def __init__(self, empty: Records, top: int, choose: Callable[[Records], Records], budget: Budget) -> None:
        self.winners, self._top, self._choose, self._budget = empty, top, choose, budget
        self.pages: list[memoryview] = []
        self._values = self._kept = 0
        self._trim_at = min(_UNTRIMMED_VALUES + _UNTRIMMED_VALUES_A_PLACE * top, budget.values / 2)

    def add(self, pages: Iterable[memoryview] = (), eagerly: bool = False) -> memoryview | None:
        """Return the new bar, if it was time to trim."""
        for page in pages:
            self.pages.append(page)
            self._values += len(page)
        self._budget.require_room(self._values)
        return self.trim() if self._values > max(2 * self._kept, 0 if eagerly else self._trim_at) else None

    def trim(self) -> memoryview | None:
        """Keep only the `winners`. Return the bar, if all places are taken: the record in the last."""
        self._budget.spend(_WORK_A_VALUE * self._values)
        self.winners = self._choose(self.winners._replace(pages=self.pages))
        (page,) = self.winners.pages
        self.pages, self._values, self._kept = [page], len(page), len(page)
        return page[record_starts(page, self.winners.trailing)[-2] :] if self.winners.size == self._top else None


def keep_top(
    found: Records, query: Query, top: int, min_count: int, window_size: int, budget: Budget | None = None
) -> tuple[Records, int]:
    """The `top` itemsets in order, and the count that they reach. Ties go to the shorter, then by item order."""
    families, budget = joined(found.pages), budget or Budget.unlimited()
    storing = budget.share().storing  # the winners take the place of the families
    scale = Sink(min_count, query.sizes, top, window_size, inf)
    scale.weigh(families)
    kept = list(storing(Splitter(families, query.sizes, 0, lowest=scale.floor + 1).pages()))
    tied = joined(Splitter(families, ANY_SIZE, ANY_SIZE.stop, scale.floor, scale.floor).pages())
    if tied:
        missing = top - sum(len(record_starts(page, 0)) - 1 for page in kept)
        sizes = query.sizes[: longest_span(record_starts(tied, 0)) - 1 - query.min_size]
        whole = bisect_left(sizes[:-1], missing, key=lambda size: count_itemsets(tied, range(sizes.start, size + 1)))
        if whole:
            kept += storing(Splitter(tied, sizes[:whole], 0).pages())
            missing -= count_itemsets(tied, sizes[:whole])
        kept += _first_of_size(tied, sizes[whole], missing, found.names, budget)
    return Records(found.names, kept, 0).sorted("count", top, budget.share()), scale.floor


def count_itemsets(families: memoryview, sizes: range) -> int:
    scale = Sink(1, sizes, 0, 0, inf)
    scale.weigh(families)
    return int(scale.itemsets)


def _first_of_size(families: memoryview, size: int, many: int, names: list[bytes], budget: Budget) -> list[memoryview]:
    """Pages that include the first so `many` of the families' itemsets of one size, in item order."""
    first = Shortlist(Records(names, [], 0), many, lambda parts: parts.sorted("items", many), budget)
    splitter = Splitter(families, range(size, size + 1), 0)
    for page in splitter.pages():
        if bar := first.add([page]):
            splitter.bar = bar
    return first.pages
