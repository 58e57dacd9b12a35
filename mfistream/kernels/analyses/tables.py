"""Records as the columns of a table. `starts` has where each begins, and where the last ends."""

from __future__ import annotations

from cython import Py_ssize_t as Index, double, int as Int, longlong as Long
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, p_value, support

from mfistream.kernels.buffers import zeros


def members_of(records: Int[::1], starts: Int[::1], side: Int) -> tuple[memoryview, memoryview]:
    """The labels on one side of each, and their offsets. An itemset has only side 0."""
    result = zeros("i", len(records) + 1), zeros("i", len(starts))
    labels: Int[::1] = result[0]
    offsets: Int[::1] = result[1]
    used: Index = 0
    for row in range(len(starts) - 1):
        for member in range(starts[row] + 2, starts[row] + 2 + records[starts[row] + 1]):
            labels[used] = records[member] >> 1
            used += records[member] & 1 == side
        offsets[row + 1] = used
    return result[0][:used], result[1]


def measures_of(records: Int[::1], starts: Int[::1], total: double, measures: Index) -> list:
    """Whether each has left, and then so many of count, support, confidence, lift, leverage, conviction and p."""
    rows: Index = len(starts) - 1
    result = zeros("i", rows), zeros("q", rows), zeros("q", rows * measures + 1).cast("B").cast("d")
    has_left: Int[::1] = result[0]
    counts: Long[::1] = result[1]
    ratios: double[::1] = result[2]
    for row in range(rows):
        count: Int = max(records[starts[row]], ~records[starts[row]])
        has_left[row], counts[row], ratios[row] = records[starts[row]] < 0, count, support(count, total)
        if measures > 2:
            left, right = records[starts[row + 1] - 2], records[starts[row + 1] - 1]
            ratios[rows + row] = confidence(count, left)
            ratios[2 * rows + row] = lift(count, left, right, total)
            ratios[3 * rows + row] = leverage(count, left, right, total)
            ratios[4 * rows + row] = conviction(count, left, right, total)
            if measures > 6:
                ratios[5 * rows + row] = p_value(count, left, right, total)
    return [result[0], result[1], *[result[2][at * rows : (at + 1) * rows] for at in range(measures - 1)]]
