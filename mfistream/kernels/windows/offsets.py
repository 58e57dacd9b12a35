"""Offsets, which cut a flat array into rows, and their lengths."""

from cython import Py_ssize_t as Index, int as Int, longlong as Long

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


def filled_rows(offsets: Int[::1]) -> memoryview:
    result = zeros("i", len(offsets))
    rows: Int[::1] = result
    found: Index = 0
    for row in range(len(offsets) - 1):
        rows[found] = row
        found += offsets[row] < offsets[row + 1]
    return result[:found]


def rows_before(ranges: Long[::1], places: Int[::1]) -> memoryview:
    """How many of the (start, stop) `ranges`, of one row each, lie before each of the rising `places`."""
    result = zeros("i", len(places))
    rows: Int[::1] = result
    passed: Index = 0
    for at in range(len(places)):
        while 2 * passed < len(ranges) and ranges[2 * passed] < places[at]:
            passed += 1
        rows[at] = passed
    return result


def progression(first: Long, step: Long, size: Index, least: Long) -> memoryview:
    """So many values from `first` on, `step` apart, but none below `least`."""
    result = zeros("i", size)
    values: Int[::1] = result
    for at in range(size):
        values[at] = max(least, first + at * step)
    return result


def shifted(values: Int[::1], by: Int, least: Int = 0) -> memoryview:
    """None of them goes below `least`."""
    result = zeros("i", len(values))
    moved: Int[::1] = result
    for at in range(len(values)):
        moved[at] = max(least, values[at] + by)
    return result


def lowest(values: Int[::1]) -> int:
    low: Int = values[0]
    for at in range(len(values)):
        low = min(low, values[at])
    return low
