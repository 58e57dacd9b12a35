"""The transactions themselves, as flat ids and offsets: the source of truth for every window.

A store only grows, into the room that it was made with, so a view of it never changes. A window that runs
out of room moves what it still holds to a new store.
"""

from typing import Any

import cython
from cython import Py_ssize_t as Index, int as Int, longlong as Long
from cython import cast, cclass, declare, final, nogil
from cython.cimports.mfistream.kernels.windows.vocabulary import Vocabulary

from mfistream.kernels.buffers import grown, zeros
from mfistream.model.batch import PADDING, Transactions

NO_ITEM = declare(cython.const[Int], -1)


@final
@cclass
class Store:
    vocabulary = declare(Vocabulary, visibility="readonly")
    size = declare(Index, visibility="readonly")
    ids = declare(object, visibility="readonly")
    offsets: Any
    last_seen: Int[::1]

    def __init__(self, vocabulary: Vocabulary, ids: memoryview, offsets: memoryview, size: Index) -> None:
        self.vocabulary = vocabulary
        self.ids = ids
        self.offsets = offsets
        self.last_seen = zeros("i", vocabulary.size + 1)
        self.size = size

    def transactions(self) -> Transactions:
        return Transactions(self.vocabulary.names(), self.ids, self.offsets[: self.size + 1])

    def has_room_for(self, batch: Transactions) -> bool:
        used = self.offsets[self.size]
        return self.size + batch.size < len(self.offsets) and used + batch.occurrences < len(self.ids)

    def append(self, batch: Transactions) -> None:
        """Add transactions under this store's own ids. An item repeated in one counts once."""
        own_ids: Int[::1] = self.translate(batch)
        if self.vocabulary.size >= len(self.last_seen):
            self.last_seen = grown(self.last_seen, self.vocabulary.size + 1)
        source: Int[::1] = batch.ids
        source_offsets: Int[::1] = batch.offsets
        ids: Int[::1] = self.ids
        offsets: Int[::1] = self.offsets
        size: Index = self.size
        used: Index = offsets[size]
        with nogil:
            for row in range(len(source_offsets) - 1):
                size += 1
                self.last_seen[NO_ITEM + 1] = size  # so that it is dropped as a repeat would be, with no test
                for at in range(source_offsets[row], source_offsets[row + 1]):
                    item = own_ids[source[at]]
                    ids[used] = item
                    used += self.last_seen[item + 1] != size
                    self.last_seen[item + 1] = size
                offsets[size] = used
        self.size = size

    def rewind(self, size: Index) -> None:
        """Forget the transactions from `size` on, which no snapshot may hold."""
        for item in range(len(self.last_seen)):
            self.last_seen[item] = 0
        self.size = size

    def copy(self, source: Transactions, ranges: Long[::1]) -> None:
        """Add the transactions in each (start, stop) of `ranges`, whose ids are already this store's."""
        source_ids: Int[::1] = source.ids
        source_offsets: Int[::1] = source.offsets
        ids: Int[::1] = self.ids
        offsets: Int[::1] = self.offsets
        with nogil:
            for pair in range(len(ranges) // 2):
                start: Index = ranges[2 * pair]
                stop: Index = ranges[2 * pair + 1]
                shift: Index = offsets[self.size] - source_offsets[start]
                for at in range(cast(Index, source_offsets[start]), source_offsets[stop]):
                    ids[at + shift] = source_ids[at]
                for row in range(1, stop - start + 1):
                    offsets[self.size + row] = source_offsets[start + row] + shift
                self.size += stop - start

    def translate(self, batch: Transactions) -> memoryview:
        """This store's id for each of the batch's. Only names in use are learnt, which is Item-Prune."""
        self.vocabulary.source = batch.names.text
        starts: Int[::1] = batch.names.starts
        result = count_items(batch)
        own_ids: Int[::1] = result
        with nogil:
            for item in range(len(own_ids)):
                if own_ids[item] and starts[item] < starts[item + 1]:
                    own_ids[item] = self.vocabulary.intern(starts[item], starts[item + 1])
                else:
                    own_ids[item] = NO_ITEM
        self.vocabulary.source = PADDING  # so as not to keep an old vocabulary alive
        return result


def empty_store(vocabulary: Vocabulary, transactions: int, occurrences: int) -> Store:
    if max(transactions, occurrences) >= 2**31 - 1:
        raise MemoryError("a window may hold a thousand million items at most")
    return Store(vocabulary, zeros("i", occurrences + 1), zeros("i", transactions + 1), 0)


def concatenated(pieces: list[Transactions], spare_transactions: int = 0, spare_occurrences: int = 0) -> Store:
    """A copy of them all, with just the names that they use."""
    sizes, occurrences = [piece.size for piece in pieces], [piece.occurrences for piece in pieces]
    store = empty_store(Vocabulary(), sum(sizes) + spare_transactions, sum(occurrences) + spare_occurrences)
    for piece in pieces:
        store.append(piece)
    return store


def count_items(transactions: Transactions) -> memoryview:
    """How often each id occurs."""
    result = zeros("i", transactions.names.size)
    counts: Int[::1] = result
    ids: Int[::1] = transactions.ids[transactions.offsets[0] :][: transactions.occurrences]
    with nogil:
        for at in range(len(ids)):
            counts[ids[at]] += 1
    return result
