"""Offsets, which cut a flat array into rows, and their lengths."""

from __future__ import annotations

from cython import Py_ssize_t as Index, int as Int

from mfistream.kernels.buffers import zeros


def longest_span(bounds: Int[::1]) -> int:
    """The largest step between neighbouring offsets."""
    longest: Int = 0
    for at in range(len(bounds) - 1):
        longest = max(longest, bounds[at + 1] - bounds[at])
    return longest


def empty_rows(offsets: Int[::1]) -> list[int]:
    return [row for row in range(len(offsets) - 1) if offsets[row] == offsets[row + 1]]


def lengths_of(offsets: Int[::1]) -> memoryview:
    result = zeros("i", len(offsets) - 1)
    lengths: Int[::1] = result
    for row in range(len(lengths)):
        lengths[row] = offsets[row + 1] - offsets[row]
    return result


def to_offsets(lengths: Int[::1], size: Index, total: Index) -> bool:
    """Turn `size` lengths into `size + 1` offsets, in place. Return whether they end at `total`."""
    offset: Index = 0
    for row in range(size + 1):
        length = lengths[row]
        if offset > total:
            return False
        lengths[row] = offset
        offset += length
    return lengths[size] == total
