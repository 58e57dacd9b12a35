"""Records to text.

Items' spellings, the layout's fixed pieces and the output all lie in one buffer, so that one `copy` serves.
Every spelling ends in the one-byte separator, and what follows the last item overwrites that byte.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int, longlong as Long, uchar as Byte
from cython import cclass, cfunc, declare, exceptval, final, inline, nogil
from cython.cimports.mfistream.kernels.outputs.digits import write_decimal, write_digits
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, support

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.mining.families import WIDEST
from mfistream.kernels.windows.offsets import longest_span

LANES = declare(cython.const[Index], 32)
TAILS = declare(cython.const[Index], 256)
WORTH_THE_GIL = declare(cython.const[Index], 512)  # for fewer values, getting it back can cost more than they do
CHUNK_BYTES = declare(cython.const[Index], 1 << 17)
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
def copy(text: Byte[::1], source: Index, length: Index, target: Index) -> Index:
    """Copy whole lanes, running over into bytes that are written next; return where the copy ends."""
    lanes = declare(Byte[32])
    done: Index = 0
    while True:
        for lane in range(LANES):
            lanes[lane] = text[source + done + lane]
        for lane in range(LANES):
            text[target + done + lane] = lanes[lane]
        done += LANES
        if done >= length:
            return target + length


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell(text: Byte[::1], starts: Int[::1], records: Int[::1], record: Index, gaps: Long[::1], at: Index) -> Index:
    """Write all of a family's members. `gaps[0]` counts the optional ones, and their spans follow it."""
    optional: Index = 0
    for place in range(record + 2, record + 2 + records[record + 1]):
        member: Index = records[place]
        length: Index = starts[(member >> 1) + 1] - starts[member >> 1]
        # A member is cut out with the separator before it; the first, with the one after it.
        gaps[1 + 2 * optional] = at - (place > record + 2)
        gaps[2 + 2 * optional] = length
        optional += member & 1
        at = copy(text, starts[member >> 1], length, at)
    gaps[0] = optional
    return at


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
            at = copy(text, start + after, lines[line + 1] - start - after, copy(text, first, before, at))
            lines[count + line + 1] = at
        count *= 2
    return at


@final
@cclass
class Formatter:
    buffer: Any
    text: Byte[::1]
    starts: Int[::1]
    records: Int[::1]
    gaps: Long[::1]
    lines: Long[::1]
    tails: Long[::1]
    position = declare(Index, visibility="readonly")
    items: Index
    measures: Index
    longest: Index
    tail_bytes: Index
    tails_start: Index
    rules: bint
    total: Long

    def __init__(self, spellings: list[bytes], layout: Layout, rules: bint) -> None:
        self.items = len(spellings)
        self.measures = len(layout.measures)
        self.rules = rules
        fixed = [*layout.measures, layout.closing, layout.arrow, layout.infinity]
        text = b"".join([layout.separator.join([*spellings, b""]), *fixed])
        self.starts = zeros("i", self.items + len(fixed) + 1)
        piece: bytes
        place: Index
        for place, piece in enumerate(spellings + fixed):
            self.starts[place + 1] = self.starts[place] + len(piece) + (place < self.items)
        self.longest = longest_span(self.starts[: self.items + 1])
        self.tail_bytes = sum(map(len, fixed)) + NUMBER_BYTES * self.measures + LANES
        self.tails_start = len(text) + LANES
        self.tails = zeros("q", 2 * TAILS)  # for each remembered tail, its count and window size, and its length
        self.text = self.buffer = zeros("B", self.tails_start + TAILS * self.tail_bytes + 2 * CHUNK_BYTES)
        self.buffer[: len(text)] = text
        self.gaps = zeros("q", 2 * WIDEST + 3)
        self.lines = zeros("q", (1 << WIDEST) + 1)

    def rows(
        self, records: Int[::1], start: Index, total: Long, opening: bytes | None, left_opening: bytes | None
    ) -> memoryview:
        """A chunk of text for the records from `start`, valid until the next call.

        `position` then says how far it got. `total` is the window's size. In changes, an opening of None leaves
        those rows out.
        """
        self.records, self.position, self.total = records, start, total
        here: Index = self.tails_start + TAILS * self.tail_bytes
        there = self.place(opening, here)
        end = self.place(left_opening, there)
        here_bytes: Index = -1 if opening is None else there - here
        there_bytes: Index = -1 if left_opening is None else end - there
        first: Index = end + LANES
        while True:
            if len(records) - start < WORTH_THE_GIL:
                at = self.write_rows(here, here_bytes, there, there_bytes, first)
            else:
                with nogil:
                    at = self.write_rows(here, here_bytes, there, there_bytes, first)
            if at > first or self.position == len(records):
                return self.buffer[first:at]
            self.text = self.buffer = grown(self.buffer, 0)

    @cfunc
    def place(self, opening: bytes | None, at: Index) -> Index:
        if opening is not None:
            for byte in opening:
                self.text[at] = byte
                at += 1
        return at

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_rows(self, here: Index, here_bytes: Index, there: Index, there_bytes: Index, at: Index) -> Index:
        """Write records until a chunk is full, or the next would not fit in the buffer."""
        full: Index = at + CHUNK_BYTES
        while self.position < len(self.records) and at < full:
            size: Index = self.records[self.position + 1]
            has_left: bint = self.records[self.position] < 0
            opening_bytes = there_bytes if has_left else here_bytes
            if opening_bytes >= 0:
                if at + opening_bytes + size * self.longest + self.tail_bytes > len(self.text):
                    break
                end = copy(self.text, there if has_left else here, opening_bytes, at)
                if self.rules:
                    end = self.write_rule(end)
                else:
                    end = self.write_tail(
                        spell(self.text, self.starts, self.records, self.position, self.gaps, end) - 1
                    )
                    if self.gaps[0]:
                        if at + ((end - at) << self.gaps[0]) + LANES > len(self.text):
                            break
                        end = multiply(self.text, self.gaps, self.lines, at, end)
                at = end
            self.position += 2 + size + 2 * self.rules
        return at

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write_tail(self, at: Index) -> Index:
        """What follows an itemset's items depends only on its count, and most counts come again and again."""
        count: Long = max(self.records[self.position], ~self.records[self.position])
        slot: Index = count & (TAILS - 1)
        tail: Index = self.tails_start + slot * self.tail_bytes
        key: Long = ~(self.total << 32 | count)
        if self.tails[2 * slot] != key:
            self.tails[2 * slot] = key
            self.tails[2 * slot + 1] = self.write_measures(count, tail) - tail
        return copy(self.text, tail, self.tails[2 * slot + 1], at)

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_rule(self, at: Index) -> Index:
        first: Index = self.position + 2
        for side in range(2):
            for place in range(first, first + self.records[first - 1]):
                if self.records[place] & 1 == side:
                    at = self.write_piece(self.records[place] >> 1, at)
            at = at - 1 if side else self.write_piece(self.items + self.measures + 1, at - 1)
        return self.write_measures(self.records[self.position], at)

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_measures(self, count: Long, at: Index) -> Index:
        at = write_digits(self.text, count, 1, self.write_piece(self.items, at))
        for measure in range(SUPPORT, self.measures):
            if self.starts[self.items + measure] < self.starts[self.items + measure + 1]:
                at = self.write_ratio(measure, count, self.write_piece(self.items + measure, at))
        return self.write_piece(self.items + self.measures, at)

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_ratio(self, measure: Index, count: double, at: Index) -> Index:
        if measure == SUPPORT:
            return write_decimal(self.text, support(count, self.total), at)
        end: Index = self.position + 2 + self.records[self.position + 1]
        left, right = self.records[end], self.records[end + 1]
        if measure == CONFIDENCE:
            return write_decimal(self.text, confidence(count, left), at)
        if measure == LIFT:
            return write_decimal(self.text, lift(count, left, right, self.total), at)
        if measure == LEVERAGE:
            return write_decimal(self.text, leverage(count, left, right, self.total), at)
        if count == left:
            return self.write_piece(self.items + self.measures + 2, at)
        return write_decimal(self.text, conviction(count, left, right, self.total), at)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write_piece(self, piece: Index, at: Index) -> Index:
        return copy(self.text, self.starts[piece], self.starts[piece + 1] - self.starts[piece], at)
