"""Lines of text to the spans of their fields. Spaces and tabs separate fields, and every line ends in LF."""

import cython
from cython import Py_ssize_t as Index, bint, int as Int, longlong as Long, uchar as Byte
from cython import cclass, cfunc, declare, exceptval, final, nogil

from mfistream.kernels.buffers import zeros

TAB = declare(cython.const[Byte], 9)
NEWLINE = declare(cython.const[Byte], 10)
SPACE = declare(cython.const[Byte], 32)
HASH = declare(cython.const[Byte], 35)
ZERO = declare(cython.const[Byte], 48)


@cfunc
@nogil
@exceptval(check=False)
def find_edges(text: cython.const[Byte][::1], length: Index, edges: Int[::1], line_ends: Int[::1]) -> Index:
    """Note where each field starts and stops, and how many edges precede each line's end; count the lines."""
    # Every position is written and only an edge is kept: field lengths are too irregular to branch on.
    found: Index = 0
    lines: Index = 0
    was_inside: Index = 0
    for position in range(length):
        byte = text[position]
        inside: Index = (byte != SPACE) & (byte != NEWLINE) & (byte != TAB)
        edges[found] = position
        found += inside ^ was_inside
        was_inside = inside
        line_ends[lines] = found
        lines += byte == NEWLINE
    return lines


def count_lines(text: cython.const[Byte][::1]) -> int:
    lines: Int = 0  # `bytes.count` takes a quarter as long as all the rest of reading
    for position in range(len(text)):
        lines += text[position] == NEWLINE
    return lines


@final
@cclass
class Tokeniser:
    """Reuses its buffers, so the spans that `split` returns last until the next call."""

    edges: Int[::1]
    line_ends: Int[::1]
    keep_empty: bint

    def __init__(self, keep_empty: bint) -> None:
        self.edges = zeros("i", 1024)
        self.line_ends = zeros("i", 1024)
        self.keep_empty = keep_empty

    def split(
        self, text: cython.const[Byte][::1], length: Index, first_line: Long
    ) -> tuple[memoryview, memoryview, memoryview]:
        """The fields' edges, each transaction's offset among the fields, and its line number."""
        if length >= len(self.edges):
            self.edges = zeros("i", length + length // 8 + 1)
        expected: Index = count_lines(text)
        if expected >= len(self.line_ends):
            self.line_ends = zeros("i", 2 * expected)
        with nogil:
            lines = find_edges(text, length, self.edges, self.line_ends)
        offsets, numbers = zeros("i", lines + 1), zeros("q", lines)
        kept = self.keep_transactions(text, lines, first_line, offsets, numbers)
        return memoryview(self.edges)[: 2 * offsets[kept]], offsets[: kept + 1], numbers[:kept]

    @cfunc
    def keep_transactions(
        self, text: cython.const[Byte][::1], lines: Index, first_line: Long, offsets: Int[::1], numbers: Long[::1]
    ) -> Index:
        kept: Index = 0
        start: Index = 0
        dropped: Index = 0
        for line in range(lines):
            stop: Index = self.line_ends[line]
            if start < stop and text[self.edges[start]] == HASH and self.edges[start + 1] == self.edges[start] + 1:
                dropped += stop - start
            elif start < stop or self.keep_empty:
                if dropped:
                    for edge in range(start, stop):
                        self.edges[edge - dropped] = self.edges[edge]
                numbers[kept] = first_line + line
                kept += 1
                offsets[kept] = (stop - dropped) // 2
            start = stop
        return kept


def numbers_in(text: cython.const[Byte][::1], edges: Int[::1], offsets: Int[::1], field: Index) -> memoryview:
    """Each transaction's `field` as a whole number; -1 where it is missing or anything else."""
    result = zeros("q", len(offsets) - 1)
    numbers: Long[::1] = result
    for row in range(len(numbers)):
        span: Index = offsets[row] + field
        value: Long = -1
        if span < offsets[row + 1] and edges[2 * span + 1] - edges[2 * span] <= 18:
            value = 0
            for position in range(edges[2 * span], edges[2 * span + 1]):
                if not ZERO <= text[position] <= ZERO + 9:
                    value = -1
                    break
                value = 10 * value + text[position] - ZERO
        numbers[row] = value
    return result


def edges_of(edges: Int[::1], offsets: Int[::1], field: Index) -> memoryview:
    """The edges of each transaction's `field`, which is empty where it is missing."""
    result = zeros("i", 2 * (len(offsets) - 1))
    picked: Int[::1] = result
    for row in range(len(offsets) - 1):
        span: Index = offsets[row] + field
        if span < offsets[row + 1]:
            picked[2 * row], picked[2 * row + 1] = edges[2 * span], edges[2 * span + 1]
    return result


def without_fields(edges: Int[::1], offsets: Int[::1], first: Index, count: Index) -> tuple[memoryview, memoryview]:
    """The edges and offsets that remain when `count` fields, from `first`, leave every transaction."""
    new_edges, new_offsets = zeros("i", len(edges)), zeros("i", len(offsets))
    kept_edges: Int[::1] = new_edges
    kept_offsets: Int[::1] = new_offsets
    kept: Index = 0
    for row in range(len(offsets) - 1):
        for span in range(offsets[row], offsets[row + 1]):
            if not first <= span - offsets[row] < first + count:
                kept_edges[2 * kept] = edges[2 * span]
                kept_edges[2 * kept + 1] = edges[2 * span + 1]
                kept += 1
        kept_offsets[row + 1] = kept
    return new_edges[: 2 * kept], new_offsets


def rows_not_counting(offsets: Int[::1], counts: Long[::1], leading: Index) -> list[int]:
    """The rows in which `counts` is not the number of fields after the `leading` ones."""
    return [
        row for row in range(len(counts)) if counts[row] < 0 or offsets[row + 1] - offsets[row] - leading != counts[row]
    ]
