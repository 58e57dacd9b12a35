"""The paper's bit-sequences: Bit(X) has a 1 for each transaction of the window that holds X, oldest first."""

from collections.abc import Sequence

from bitarray import bitarray

from mfistream.kernels.mining.counting import transform
from mfistream.model.batch import Transactions


def bit_sequences(transactions: Transactions, ids: memoryview) -> Sequence[bitarray]:
    """Bit(X) for each of the distinct `ids`; an id of -1 is an item that never occurs."""
    rows = transform(transactions, ids)
    return [bitarray(buffer=row, endian="little")[: transactions.size] for row in rows]
