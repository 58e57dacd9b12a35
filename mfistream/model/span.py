"""Windows that overlap, and so are searched together."""

from array import array
from typing import NamedTuple

from mfistream.model.batch import Transactions


class Span(NamedTuple):
    """Window `w` is the `transactions` from `starts[w]` to `stops[w]`, and its minimum count is `thresholds[w]`.

    Neither edge ever goes back, and every transaction is in some window.
    """

    transactions: Transactions
    starts: memoryview
    stops: memoryview
    thresholds: memoryview

    @classmethod
    def of_one(cls, transactions: Transactions, min_count: int) -> Span:
        values = memoryview(array("i", [0, transactions.size, min(min_count, transactions.size + 1)]))
        return cls(transactions, values[:1], values[1:2], values[2:])

    @property
    def size(self) -> int:
        return len(self.starts)

    def window(self, index: int) -> Transactions:
        return self.transactions.between(self.starts[index], self.stops[index])
