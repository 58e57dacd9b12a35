"""Whether a report is too large only because of a few long transactions."""

from array import array
from collections.abc import Callable
from typing import NamedTuple

from mfistream.kernels.windows.offsets import lengths_of
from mfistream.kernels.windows.selecting import gather, ids_counted
from mfistream.model.batch import Transactions

_LARGEST_SHARE = 0.05
_ROUND_LENGTHS = (20, 30, 50, 100, 200, 500, 1000, 2000, 5000)


class Giants(NamedTuple):
    """So many transactions have more than `length` items."""

    many: int
    length: int
    longest: int


def giants_in(transactions: Transactions, fits: Callable[[Transactions], bool]) -> Giants | None:
    """The longest twentieth or so, by a round length, if the rest `fits` without them."""
    lengths = lengths_of(transactions.offsets)
    longer = (Giants(len(ids_counted(lengths, length + 1)), length, max(lengths)) for length in _ROUND_LENGTHS)
    giants = next((each for each in longer if each.many <= max(1, _LARGEST_SHARE * transactions.size)), None)
    if not (giants and giants.many):
        return None
    others = array(
        "q", [edge for row, length in enumerate(lengths) if length <= giants.length for edge in (row, row + 1)]
    )
    return giants if fits(gather(transactions, memoryview(others))) else None
