"""The itemsets of all of a span's windows, each held once, and one report's selection from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mfistream.kernels.mining.ordering import pick
from mfistream.kernels.mining.records import as_tuples, copy_records, set_counts
from mfistream.mining.limits import Budget
from mfistream.mining.query import Order
from mfistream.mining.records import Records
from mfistream.model.items import Item, decode_item


@dataclass(eq=False)
class Union:
    """Row `r` is the record of the `page` at `starts[r]`. In the place of a count, it has `histories[r]`."""

    names: list[bytes]
    page: memoryview
    starts: memoryview
    histories: memoryview

    @classmethod
    def of(cls, found: Records, by: Order, budget: Budget) -> Union:
        page, starts = found.in_order(by, budget)
        return cls(found.names, page, starts, pick(page, starts))

    @property
    def size(self) -> int:
        return len(self.starts)

    @cached_property
    def itemsets(self) -> list[tuple[Item, ...]]:
        """The reports that hold an itemset share its tuple."""
        in_order = copy_records(self.page, self.starts, 0)
        return [itemset for itemset, _ in as_tuples(in_order, list(map(decode_item, self.names)))]


class Selection(NamedTuple):
    """Some `rows` of a union, with their `counts` in one window."""

    union: Union
    rows: memoryview
    counts: memoryview

    @property
    def size(self) -> int:
        return len(self.rows)

    def between(self, start: int, stop: int) -> Selection:
        return Selection(self.union, self.rows[start:stop], self.counts[start:stop])

    def as_records(self) -> Records:
        page = copy_records(self.union.page, pick(self.union.starts, self.rows), 0)
        set_counts(page, self.counts)
        return Records(self.union.names, [page], self.size)
