"""Results in bulk, as the flat records that `kernels.records` describes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mfistream.kernels.mining.families import Splitter
from mfistream.kernels.mining.records import copy_records, record_starts
from mfistream.kernels.mining.sorting import RecordSorter
from mfistream.mining.limits import Budget
from mfistream.mining.query import Order
from mfistream.mining.workers import give_up_if_overdue

ANY_SIZE = range(1, 2**31)
RULE_COUNTS = 2
SHORTEST_RECORD = 3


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
        """One record for each itemset, and their starts in this order."""
        page, starts = self.flat(budget)
        poll = budget.workers.poll if budget else give_up_if_overdue
        return page, RecordSorter(page, starts, len(self.names)).sort(by, poll)

    def sorted(self, by: Order, keep: int | None = None, budget: Budget | None = None) -> Records:
        page, starts = self.in_order(by, budget)
        return self._replace(pages=[copy_records(page, starts[:keep], self.trailing)], size=len(starts[:keep]))

    def as_records(self) -> Records:
        return self


NOTHING = Records([], [], 0)
