"""Transactions as the bytes of a section. Reading checks them before any kernel sees them."""

import struct
from itertools import accumulate, pairwise

from mfistream.kernels.windows.offsets import empty_rows, lengths_of, longest_span, to_offsets
from mfistream.kernels.windows.packing import are_sets, pack, unpack, width_for
from mfistream.model.batch import PADDING, Names, Transactions

type Section = list[bytes | memoryview]  # in parts, which are never joined in memory

# How many names, transactions and occurrences, and the lengths of the four parts that follow.
COUNTS = struct.Struct("<7Q")


def packed(transactions: Transactions) -> Section:
    names, ids, offsets = transactions
    parts: Section = [
        names.text[: names.starts[-1]],
        pack(lengths_of(names.starts), 2),
        pack(lengths_of(offsets), width_for(longest_span(offsets))),
        pack(ids[offsets[0] : offsets[-1]], width_for(names.size)),
    ]
    return [COUNTS.pack(names.size, transactions.size, transactions.occurrences, *map(len, parts)), *parts]


def unpacked(section: memoryview, spare: int = 0) -> Transactions:
    """The ids are followed by room for `spare` more."""
    names, size, occurrences, *lengths = COUNTS.unpack_from(section)
    text, *planes = (section[start:stop] for start, stop in pairwise(accumulate(lengths, initial=COUNTS.size)))
    for count, plane in zip((names, size, occurrences), planes, strict=True):
        if len(plane) not in (count, 2 * count, 4 * count):
            raise ValueError("a part has the wrong length")
    starts = unpack(planes[0], names, names + 1)
    offsets = unpack(planes[1], size, size + 1)
    ids = unpack(
        planes[2], occurrences, occurrences + spare + occurrences // 16 + 1
    )  # so the next batches need no move
    sound = to_offsets(starts, names, len(text)) and to_offsets(offsets, size, occurrences)
    if not (sound and are_sets(ids, offsets, names)) or empty_rows(starts):
        raise ValueError("the transactions do not add up")
    return Transactions(Names(bytes(text) + PADDING, starts), ids, offsets)


def integers(section: memoryview) -> memoryview:
    """A section of 64-bit integers, copied to where they are aligned."""
    return memoryview(bytearray(section)).cast("q")
