"""Any one pattern's counts in any window of a span, with the transactions of other patterns set aside."""

from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from bitarray import bitarray
from bitarray.util import ones

from mfistream.kernels.analyses.contrast import Contrast, Scales, Tally
from mfistream.kernels.windows.selecting import find_ids
from mfistream.kernels.windows.store import count_items
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.sequences import bit_sequences, bits_of_any
from mfistream.model.batch import Transactions
from mfistream.model.items import MATCH

_MOST_REMEMBERED = 200  # bit-sequences

type Items = frozenset[bytes]
type Aside = frozenset[Items]
EVERYTHING: Items = frozenset()
NOTHING_ASIDE: Aside = frozenset()


class Pattern(NamedTuple):
    """One that `fell` is weighed with the two windows changed over."""

    items: Items
    fell: bool = False


class Edges(NamedTuple):
    """A window runs from `start` to `stop`, and the one that it is compared with, if any, from `before` to `start`."""

    before: int
    start: int
    stop: int

    def in_turn(self, fell: bool) -> tuple[int, int, int, int]:
        """The window that has the group, and then the other."""
        now, earlier = (self.start, self.stop), (self.before, self.start)
        return earlier + now if fell else now + earlier


class Comparison:
    """`group` has a bit for each transaction, which is 1 if it holds one of the `marks`, or if there are none."""

    def __init__(self, transactions: Transactions, windows: list[Edges], query: ExplainQuery) -> None:
        self.transactions, self.windows, self.query = transactions, windows, query
        self.contrast = contrast_of(query)
        self.counts = count_items(transactions)
        self._everything = ones(transactions.size, "little")
        if query.when:
            self.marks = find_ids(transactions.names, [MATCH])
        else:
            self.marks = query.marks.ids_in(transactions.names, self.counts, 1 if query.marks else 2**31)
        self.group = bits_of_any(transactions, self.marks) if query.marks else self._everything
        self._of_items: dict[bytes, bitarray] = {}
        self._of_patterns: dict[tuple[Items, Aside], tuple[bitarray, bitarray]] = {}

    def holding(self, items: Items, aside: Aside) -> tuple[bitarray, bitarray]:
        """The transactions of the group that hold the items and are not set aside, and all that do."""
        if not (found := self._of_patterns.get((items, aside))):
            held = self._with_all(items)
            if aside:
                held = held & ~reduce(or_, map(self._with_all, aside))
            if len(self._of_patterns) > _MOST_REMEMBERED:
                self._of_patterns.clear()
            found = self._of_patterns[items, aside] = held & self.group, held
        return found

    def tally(self, pattern: Pattern, aside: Aside, window: int) -> Tally:
        start, stop, other_start, other_stop = self.windows[window].in_turn(pattern.fell)
        group, held = self.holding(pattern.items, aside)
        return Tally(
            group.count(1, start, stop),
            held.count(1, start, stop),
            group.count(1, other_start, other_stop),
            held.count(1, other_start, other_stop),
        )

    def weigh(self, pattern: Pattern, aside: Aside, window: int, contrast: Contrast | None = None) -> Scales:
        whole = self.tally(Pattern(EVERYTHING, pattern.fell), aside, window)
        return Scales(self.contrast if contrast is None else contrast, whole).weigh(self.tally(pattern, aside, window))

    def _with_all(self, items: Items) -> bitarray:
        if len(self._of_items) > _MOST_REMEMBERED:
            self._of_items.clear()
        if new := list(items - self._of_items.keys()):
            sequences = bit_sequences(self.transactions, find_ids(self.transactions.names, new))
            self._of_items.update(zip(new, sequences, strict=True))
        return reduce(and_, map(self._of_items.__getitem__, items), self._everything)


def contrast_of(query: ExplainQuery) -> Contrast:
    if not query.against:
        return Contrast.WITH_THE_REST
    return Contrast.RATE_OVER_TIME if query.marks else Contrast.SHARE_OVER_TIME
