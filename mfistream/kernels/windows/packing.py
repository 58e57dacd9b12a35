"""Transactions in as few bytes as is quick, and the checks that make a loaded file safe for the other kernels."""

import cython
from cython import Py_ssize_t as Index, int as Int, uchar as Byte
from cython import nogil

from mfistream.kernels.buffers import zeros


def width_for(largest: int) -> int:
    return 1 if largest < 1 << 8 else 2 if largest < 1 << 16 else 4


def pack(values: Int[::1], width: Index) -> memoryview:
    """The lowest `width` bytes of the values, as planes: all first bytes, then all second ones."""
    size: Index = len(values)
    result = zeros("B", size * width)
    planes: Byte[::1] = result
    with nogil:
        for plane in range(width):
            for at in range(size):
                planes[plane * size + at] = values[at] >> (8 * plane) & 255
    return result


def unpack(planes: cython.const[Byte][::1], size: Index, room: Index) -> memoryview:
    """The inverse of `pack`, followed by zeros up to `room` values."""
    result = zeros("i", room)
    values: Int[::1] = result
    with nogil:
        for plane in range(len(planes) // size if size else 0):
            mask: Int = 127 if plane == 3 else 255  # so no file can give a negative id
            for at in range(size):
                values[at] |= (planes[plane * size + at] & mask) << (8 * plane)
    return result


def are_sets(ids: Int[::1], offsets: Int[::1], names: Index) -> bool:
    """Whether every id has a name, and none is repeated within a transaction."""
    last_seen: Int[::1] = zeros("i", names)
    faults: Index = 0
    with nogil:
        for row in range(1, len(offsets)):
            for at in range(offsets[row - 1], offsets[row]):
                if ids[at] >= names:
                    faults += 1
                    break
                faults += last_seen[ids[at]] == row
                last_seen[ids[at]] = row
    return not faults


def split_records(records: Int[::1], starts: Int[::1]) -> tuple[memoryview, memoryview]:
    """Itemsets without their counts, as the ids and offsets of transactions."""
    rows: Index = len(starts) - 1
    result = zeros("i", len(records) - 2 * rows), zeros("i", rows + 1)
    ids: Int[::1] = result[0]
    offsets: Int[::1] = result[1]
    for row in range(rows):
        offsets[row + 1] = starts[row + 1] - 2 * (row + 1)
        for at in range(offsets[row], offsets[row + 1]):
            ids[at] = records[at + 2 * (row + 1)] >> 1
    return result


def join_records(ids: Int[::1], offsets: Int[::1]) -> memoryview:
    """The inverse of `split_records`, with counts of 0."""
    rows: Index = len(offsets) - 1
    result = zeros("i", offsets[rows] + 2 * rows)
    records: Int[::1] = result
    for row in range(rows):
        records[offsets[row] + 2 * row + 1] = offsets[row + 1] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            records[at + 2 * (row + 1)] = 2 * ids[at]
    return result
