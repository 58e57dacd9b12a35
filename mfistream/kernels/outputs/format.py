"""Records, and selections from a union, to text.

Every item's spelling ends in the one-byte separator, and what follows the last item overwrites that byte.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int, longlong as Long, uchar as Byte
from cython import cfunc, declare, exceptval, inline, nogil
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, support
from cython.cimports.mfistream.kernels.outputs.digits import write_decimal, write_digits

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.mining.families import WIDEST
from mfistream.kernels.windows.offsets import longest_span

LANES = declare(cython.const[Index], 32)
TAILS = declare(cython.const[Index], 2048)
WORTH_THE_GIL = declare(cython.const[Index], 512)  # for fewer values, getting it back can cost more than they do
CHUNK_BYTES = declare(cython.const[Index], 1 << 18)
NUMBER_BYTES = declare(cython.const[Index], 32)
SUPPORT = declare(cython.const[Index], 1)
CONFIDENCE = declare(cython.const[Index], 2)
LIFT = declare(cython.const[Index], 3)
LEVERAGE = declare(cython.const[Index], 4)


class Layout(NamedTuple):
    """What follows a row's opening. `measures` holds the text before each of count, support, confidence,
    lift, leverage and conviction, as far as they are shown; an empty one leaves its measure out."""

    separator: bytes
    measures: tuple[bytes, ...]
    closing: bytes
    arrow: bytes = b""
    infinity: bytes = b"inf"


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy(source: Byte[::1], start: Index, length: Index, text: Byte[::1], at: Index) -> Index:
    """Copy whole lanes, running over into bytes that are written next; return where the copy ends."""
    lanes = declare(Byte[32])
    done: Index = 0
    while True:
        for lane in range(LANES):
            lanes[lane] = source[start + done + lane]
        for lane in range(LANES):
            text[at + done + lane] = lanes[lane]
        done += LANES
        if done >= length:
            return at + length


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell(items: Pieces, records: Int[::1], record: Index, gaps: Long[::1], text: Byte[::1], at: Index) -> Index:
    """Write all of a family's members. `gaps[0]` counts the optional ones, and their spans follow it."""
    optional: Index = 0
    for place in range(record + 2, record + 2 + records[record + 1]):
        member: Index = records[place]
        start: Index = items.starts[member >> 1]
        length: Index = items.starts[(member >> 1) + 1] - start
        # A member is cut out with the separator before it; the first, with the one after it.
        gaps[1 + 2 * optional] = at - (place > record + 2)
        gaps[2 + 2 * optional] = length
        optional += member & 1
        at = copy(items.text, start, length, text, at)
    gaps[0] = optional
    return at - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def multiply(text: Byte[::1], gaps: Long[::1], lines: Long[::1], first: Index, at: Index) -> Index:
    """From a family's fullest line, which runs from `first` to `at`, make all the others.

    Each optional member, from the last, doubles the lines: every line so far is copied without it.
    """
    lines[0] = first
    lines[1] = at
    count: Index = 1
    for gap in range(gaps[0] - 1, -1, -1):
        before: Index = gaps[1 + 2 * gap] - first
        after: Index = before + gaps[2 + 2 * gap]
        for line in range(count):
            start: Index = lines[line]
            at = copy(text, start + after, lines[line + 1] - start - after, text, copy(text, first, before, text, at))
            lines[count + line + 1] = at
        count *= 2
    return at


class Pieces:
    """Bits of text side by side, with room after the last for a copy to run over."""

    def __init__(self, text: Byte[::1], starts: Int[::1]) -> None:
        self.text, self.starts = text, starts
        self.longest = longest_span(starts)

    def length(self, piece: Index) -> Index:
        return self.starts[piece + 1] - self.starts[piece]

    def write(self, piece: Index, text: Byte[::1], at: Index) -> Index:
        return self.write_from(piece, 0, text, at)

    def write_from(self, piece: Index, skipped: Index, text: Byte[::1], at: Index) -> Index:
        return copy(self.text, self.starts[piece] + skipped, self.length(piece) - skipped, text, at)


def pieces_of(texts: list[bytes], ending: bytes = b"") -> Pieces:
    starts: Int[::1] = zeros("i", len(texts) + 1)
    for place in range(len(texts)):
        starts[place + 1] = starts[place] + len(texts[place]) + len(ending)
    return Pieces(bytearray(ending.join([*texts, bytes(LANES)])), starts)


def spelled_rows(items: Pieces, records: Int[::1], starts: Int[::1]) -> Pieces | None:
    """The items of each record that begins at `starts`, as a piece. None says that they would take too much memory."""
    gaps: Long[::1] = zeros("q", 3)
    size: Index = 0
    record: Index = 0
    with nogil:
        while record < len(records):
            for place in range(record + 2, record + 2 + records[record + 1]):
                size += items.length(records[place] >> 1)
            record += 2 + records[record + 1]
    if size > 16 * len(records) + CHUNK_BYTES:
        return None
    text: Byte[::1] = zeros("B", size + LANES)
    ends: Int[::1] = zeros("i", len(starts) + 1)
    with nogil:
        for row in range(len(starts)):
            ends[row + 1] = spell(items, records, starts[row], gaps, text, ends[row])
    return Pieces(text, ends)


class Formatter:
    """`rows` and `selected` give a chunk of text, which is valid until the next call. `position` says how far it got.

    A row starts with the first of the `openings`, or the second if it has left. One that is `omitted` leaves out
    such rows.
    """

    def __init__(self, layout: Layout, rules: bint) -> None:
        self.measures, self.rules = len(layout.measures), rules
        self.fixed = pieces_of([*layout.measures, layout.closing, layout.arrow, layout.infinity])
        self.tail_bytes = self.fixed.starts[len(self.fixed.starts) - 1] + NUMBER_BYTES * self.measures + LANES
        self.tails = zeros("B", TAILS * self.tail_bytes)
        self.tail_notes = zeros("q", 2 * TAILS)  # for each remembered tail, its count and window size, and its length
        self.text = zeros("B", 2 * CHUNK_BYTES)
        self.gaps = zeros("q", 2 * WIDEST + 3)
        self.lines = zeros("q", (1 << WIDEST) + 1)

    def begin(self, total: Long, opening: bytes | None, left_opening: bytes | None) -> None:
        """`total` is the window's size."""
        self.openings = pieces_of([opening or b"", left_opening or b""])
        self.omitted = (opening is None) + 2 * (left_opening is None)
        self.total = total

    def rows(self, items: Pieces, records: Int[::1], start: Index) -> memoryview:
        self.items, self.records, self.position = items, records, start
        while True:
            if len(records) - start < WORTH_THE_GIL:
                end = self.write_records()
            else:
                with nogil:
                    end = self.write_records()
            if end or self.position == len(records):
                return memoryview(self.text)[:end]
            self.text = grown(self.text, 0)

    def selected(self, spelled: Pieces, rows: Int[::1], counts: Int[::1], start: Index) -> memoryview:
        self.make_room(CHUNK_BYTES + self.longest_row(spelled))
        if len(rows) - start < WORTH_THE_GIL:
            end = self.write_selected(spelled, rows, counts, start)
        else:
            with nogil:
                end = self.write_selected(spelled, rows, counts, start)
        return memoryview(self.text)[:end]

    def longest_row(self, spelled: Pieces) -> Index:
        return self.openings.longest + spelled.longest + self.tail_bytes

    def make_room(self, size: Index) -> Int:
        if size > len(self.text):
            self.text = grown(self.text, size)
        return 0

    def write_selected(self, spelled: Pieces, rows: Int[::1], counts: Int[::1], start: Index) -> Index:
        at: Index = 0
        has_openings: bint = self.openings.longest > 0
        omitted: Index = self.omitted
        while start < len(rows) and at < CHUNK_BYTES:
            count: Long = counts[start]
            has_left: Index = count < 0
            if not omitted >> has_left & 1:
                if has_openings:
                    at = self.openings.write(has_left, self.text, at)
                at = self.write_row(spelled, rows[start], count, at)
            start += 1
        self.position = start
        return at

    def write_row(self, spelled: Pieces, row: Index, count: Long, at: Index) -> Index:
        return self.write_tail(max(count, ~count), spelled.write(row, self.text, at))

    def write_records(self) -> Index:
        """Write records until a chunk is full, or the next would not fit in the buffer."""
        at: Index = 0
        while self.position < len(self.records) and at < CHUNK_BYTES:
            count: Long = self.records[self.position]
            size: Index = self.records[self.position + 1]
            has_left: Index = count < 0
            if not self.omitted >> has_left & 1:
                if at + self.openings.longest + size * self.items.longest + self.tail_bytes > len(self.text):
                    break
                end = self.openings.write(has_left, self.text, at)
                if self.rules:
                    end = self.write_rule(end)
                else:
                    end = spell(self.items, self.records, self.position, self.gaps, self.text, end)
                    end = self.write_tail(max(count, ~count), end)
                    if self.gaps[0]:
                        if at + ((end - at) << self.gaps[0]) + LANES > len(self.text):
                            break
                        end = multiply(self.text, self.gaps, self.lines, at, end)
                at = end
            self.position += 2 + size + 2 * self.rules
        return at

    def write_tail(self, count: Long, at: Index) -> Index:
        """What follows an itemset's items depends only on its count, and most counts come again and again."""
        slot: Index = count & (TAILS - 1)
        tail: Index = slot * self.tail_bytes
        key: Long = ~(self.total << 32 | count)
        if self.tail_notes[2 * slot] != key:
            self.tail_notes[2 * slot] = key
            self.tail_notes[2 * slot + 1] = self.write_measures(count, self.tails, tail) - tail
        return copy(self.tails, tail, self.tail_notes[2 * slot + 1], self.text, at)

    def write_rule(self, at: Index) -> Index:
        first: Index = self.position + 2
        for side in range(2):
            for place in range(first, first + self.records[first - 1]):
                if self.records[place] & 1 == side:
                    at = self.items.write(self.records[place] >> 1, self.text, at)
            at = at - 1 if side else self.fixed.write(self.measures + 1, self.text, at - 1)
        return self.write_measures(self.records[self.position], self.text, at)

    def write_measures(self, count: Long, text: Byte[::1], at: Index) -> Index:
        at = write_digits(text, count, 1, self.fixed.write(0, text, at))
        for measure in range(SUPPORT, self.measures):
            if self.fixed.length(measure):
                at = self.write_ratio(measure, count, text, self.fixed.write(measure, text, at))
        return self.fixed.write(self.measures, text, at)

    def write_ratio(self, measure: Index, count: double, text: Byte[::1], at: Index) -> Index:
        if measure == SUPPORT:
            return write_decimal(text, support(count, self.total), at)
        end: Index = self.position + 2 + self.records[self.position + 1]
        left, right = self.records[end], self.records[end + 1]
        if measure == CONFIDENCE:
            return write_decimal(text, confidence(count, left), at)
        if measure == LIFT:
            return write_decimal(text, lift(count, left, right, self.total), at)
        if measure == LEVERAGE:
            return write_decimal(text, leverage(count, left, right, self.total), at)
        if count == left:
            return self.fixed.write(self.measures + 2, text, at)
        return write_decimal(text, conviction(count, left, right, self.total), at)
