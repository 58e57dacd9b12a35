"""Results in bulk, as the flat records that `kernels.mining.records` describes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mfistream.kernels.mining.families import Splitter
from mfistream.kernels.mining.ordering import pick
from mfistream.kernels.mining.picking import falling, shortness
from mfistream.kernels.mining.records import copy_records, record_starts
from mfistream.kernels.mining.sorting import RecordSorter, spelled_out_size
from mfistream.mining.limits import Budget
from mfistream.mining.query import Order

ANY_SIZE = range(1, 2**31)
RULE_COUNTS = 2


def joined(pages: Iterable[memoryview]) -> memoryview:
    whole = bytearray()
    for page in pages:  # `join` would hold them all at once
        whole += page
    return memoryview(whole).cast("i")


class Records(NamedTuple):
    """`size` itemsets, rules or changes. A label is a place in `names`, which are in item order.

    `trailing` values follow each record's members: none, or a rule's counts.
    """

    names: list[bytes]
    pages: list[memoryview]
    size: int
    trailing: int = 0

    def expanded(self) -> Iterator[memoryview]:
        """The pages, with one record for each itemset."""
        if self.trailing:
            return iter(self.pages)
        return (part for page in self.pages for part in Splitter(page, ANY_SIZE, 0).pages())

    def flat(self, budget: Budget | None = None) -> tuple[memoryview, memoryview]:
        """One record for each itemset, and where each starts."""
        page = joined(budget.storing(self.expanded()) if budget else self.expanded())
        return page, record_starts(page, self.trailing)

    def in_order(self, by: Order, budget: Budget | None = None) -> tuple[memoryview, memoryview]:
        """One record for each itemset, in item order, and their starts in the order asked for.

        That is by "items", by "size" and then so, or by falling "count" and then by size.
        """
        budget = budget or Budget.unlimited()
        sizes = [spelled_out_size(page, self.trailing) for page in self.pages]
        families, rows, values = map(sum, zip((0, 0, 0), *sizes, strict=True))
        budget.spend(values=values)
        if values >= 2**31:
            raise MemoryError("a result of over 8 GB cannot be sorted")
        page, starts = RecordSorter(self.pages, families, self.trailing, len(self.names)).sort(
            rows, values, budget.spend
        )
        if by != "items":
            starts = falling(starts, shortness(page, starts))[0]
        return page, falling(starts, pick(page, starts))[0] if by == "count" else starts

    def sorted(self, by: Order, keep: int | None = None, budget: Budget | None = None) -> Records:
        page, starts = self.in_order(by, budget)
        if by != "items" or keep:
            page = copy_records(page, starts[:keep], self.trailing)
        return self._replace(pages=[page], size=len(starts[:keep]))

    def as_records(self) -> Records:
        return self


NOTHING = Records([], [], 0)
