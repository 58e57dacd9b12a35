"""The paper's bit-sequences: Bit(X) has a 1 for each transaction of the window that holds X, oldest first."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise

from bitarray import bitarray

from mfistream.kernels.mining.counting import runs_of_ones, transform, transform_any
from mfistream.kernels.windows.selecting import gather
from mfistream.model.batch import Transactions


def bit_sequences(transactions: Transactions, ids: memoryview) -> Sequence[bitarray]:
    """Bit(X) for each of the distinct `ids`; an id of -1 is an item that never occurs."""
    rows = transform(transactions, ids)
    return [bitarray(buffer=row, endian="little")[: transactions.size] for row in rows]


def bits_of_any(transactions: Transactions, ids: memoryview) -> bitarray:
    return bitarray(buffer=transform_any(transactions, ids), endian="little")[: transactions.size]


def rows_of(transactions: Transactions, bits: bitarray, edges: Sequence[int]) -> tuple[Transactions, memoryview]:
    """Just the transactions that have a 1, from the first of the rising `edges` to the last, and the new edges."""
    start, stop = edges[0], edges[-1]
    moved = array("i", accumulate((bits.count(1, *pair) for pair in pairwise(edges)), initial=0))
    rows = transactions.between(start, stop)
    if moved[-1] < rows.size:
        rows = gather(rows, runs_of_ones(bits[start:stop].tobytes(), rows.size))
    return rows, memoryview(moved)
