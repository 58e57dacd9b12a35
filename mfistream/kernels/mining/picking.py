"""One window's share of a span's itemsets: which rows, and their counts. `histories` has each row's place."""

import cython
from cython import Py_ssize_t as Index, int as Int, uchar as Byte
from cython import declare, nogil

from mfistream.kernels.buffers import zeros

DIGIT_BITS = declare(cython.const[Index], 8)
DIGITS = declare(cython.const[Index], 1 << 8)

Picks = tuple[memoryview, memoryview]


def rows_reaching(window: Int[::1], histories: Int[::1], least: Int) -> Picks:
    """The rows whose count is at least `least`. `window` has the count for each place."""
    result = zeros("i", len(histories) + 1), zeros("i", len(histories) + 1)
    rows: Int[::1] = result[0]
    counts: Int[::1] = result[1]
    size: Index = 0
    with nogil:
        for row in range(len(histories)):
            count = window[histories[row]]
            rows[size], counts[size] = row, count
            size += count >= least
    return result[0][:size], result[1][:size]


def histories_of_size(records: Int[::1], starts: Int[::1], least: Index) -> memoryview:
    """The histories of the records that have at least so many members."""
    result = zeros("i", len(starts) + 1)
    histories: Int[::1] = result
    size: Index = 0
    for row in range(len(starts)):
        histories[size] = records[starts[row]]
        size += records[starts[row] + 1] >= least
    return result[:size]


def shortness(records: Int[::1], starts: Int[::1]) -> memoryview:
    """How many members each record has fewer than the longest."""
    result = zeros("i", len(starts))
    lacking: Int[::1] = result
    longest: Int = 0
    for row in range(len(starts)):
        longest = max(longest, records[starts[row] + 1])
    for row in range(len(starts)):
        lacking[row] = longest - records[starts[row] + 1]
    return result


def falling(rows: Int[::1], counts: Int[::1]) -> Picks:
    """The same, sorted by falling count and otherwise as they were: a radix sort, from the lowest digit."""
    size: Index = len(rows)
    result = zeros("i", 2 * size), zeros("i", 2 * size)  # each pass deals one half into the other
    dealt_rows: Int[::1] = result[0]
    dealt_counts: Int[::1] = result[1]
    places = declare(Int[257])
    highest: Int = 0
    source: Index = 0
    with nogil:
        for at in range(size):
            dealt_rows[at], dealt_counts[at] = rows[at], counts[at]
            highest = max(highest, counts[at])
        shift: Index = 0
        while shift < 32 and highest >> shift:
            for digit in range(DIGITS + 1):
                places[digit] = 0
            for at in range(source, source + size):
                places[(~dealt_counts[at] >> shift & DIGITS - 1) + 1] += 1
            places[0] = size - source
            for digit in range(DIGITS):
                places[digit + 1] += places[digit]
            for at in range(source, source + size):
                own: Index = ~dealt_counts[at] >> shift & DIGITS - 1
                dealt_rows[places[own]], dealt_counts[places[own]] = dealt_rows[at], dealt_counts[at]
                places[own] += 1
            source = size - source
            shift += DIGIT_BITS
    return result[0][source : source + size], result[1][source : source + size]


def rows_that_differ(before: Int[::1], now: Int[::1], window: Int[::1], histories: Int[::1]) -> Picks:
    """The rows that are in only one of `before` and `now`. Those that have left get their counts complemented."""
    moves: Byte[::1] = zeros("B", len(histories))
    result = zeros("i", len(before) + len(now) + 1), zeros("i", len(before) + len(now) + 1)
    rows: Int[::1] = result[0]
    counts: Int[::1] = result[1]
    size: Index = 0
    for at in range(len(before)):
        moves[before[at]] = 1
    for at in range(len(now)):
        moves[now[at]] += 2
    for row in range(len(moves)):
        if 0 < moves[row] < 3:
            count: Int = max(window[histories[row]], ~window[histories[row]])
            rows[size], counts[size] = row, ~count if moves[row] == 1 else count
            size += 1
    return result[0][:size], result[1][:size]


def changes_by_window(cells: Int[::1], histories: Int[::1], windows: Index) -> tuple[Picks, memoryview]:
    """All the changes that a `ChangeWriter` kept, window by window, and where each window's start."""
    offsets = zeros("i", windows + 2)
    ends: Int[::1] = offsets
    with nogil:
        for row in range(len(histories)):
            for change in range(cells[histories[row]]):
                ends[cells[histories[row] + 1 + 2 * change] + 2] += 1
        for window in range(windows):
            ends[window + 2] += ends[window + 1]
    result = zeros("i", ends[windows + 1]), zeros("i", ends[windows + 1])
    rows: Int[::1] = result[0]
    counts: Int[::1] = result[1]
    with nogil:
        for row in range(len(histories)):
            for change in range(cells[histories[row]]):
                at: Index = histories[row] + 1 + 2 * change
                place: Index = ends[cells[at] + 1]
                rows[place], counts[place] = row, cells[at + 1]
                ends[cells[at] + 1] += 1
    return result, offsets[: windows + 1]


def growth(counts: Int[::1], offsets: Int[::1]) -> tuple[int, int]:
    """How many more itemsets have entered than left: at the most after any window, and after the last."""
    net: Index = 0
    most: Index = 0
    for window in range(len(offsets) - 1):
        for at in range(offsets[window], offsets[window + 1]):
            net += 1 - 2 * (counts[at] < 0)
        most = max(most, net)
    return most, net
