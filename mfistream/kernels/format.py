"""Records to text.

Items' spellings, the layout's fixed pieces and the output all lie in one buffer, so that one `copy` serves.
Every spelling ends in the one-byte separator, and what follows the last item overwrites that byte.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import cython
from cython import (
    Py_ssize_t as Index,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    int as Int,
    longlong as Long,
    nogil,
    uchar as Byte,
)
from cython.cimports.mfistream.kernels.measures import confidence, conviction, leverage, lift, support

from mfistream.batch import Names
from mfistream.kernels.buffers import grown, zeros

LANES = declare(cython.const[Index], 16)
CHUNK_BYTES = declare(cython.const[Index], 1 << 16)
NUMBER_BYTES = declare(cython.const[Index], 32)
ZERO = declare(cython.const[Byte], 48)
POINT = declare(cython.const[Byte], 46)
MINUS = declare(cython.const[Byte], 45)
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
    lanes = declare(Byte[16])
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
def write_digits(text: Byte[::1], value: Long, digits: Index, at: Index) -> Index:
    """Write a whole number, with zeros in front if it has fewer than `digits`."""
    length: Index = 1 + (value > 9) + (value > 99) + (value > 999)
    bound: Long = 10_000
    while value >= bound:
        length += 1
        bound *= 10
    length = max(length, digits)
    for place in range(length - 1, -1, -1):
        text[at + place] = ZERO + value % 10
        value //= 10
    return at + length


@cfunc
@nogil
@exceptval(check=False)
def write_decimal(text: Byte[::1], value: double, at: Index) -> Index:
    """Six decimal places, or six significant digits where that shows more; no trailing zeros."""
    if value < 0:
        text[at] = MINUS
        at += 1
        value = -value
    scale: Long = 1_000_000
    places: Index = 6
    while 0 < value * scale < 99_999.5 and places < 18:
        scale *= 10
        places += 1
    scaled = cast(Long, value * scale + 0.5)
    whole: Long = scaled // scale if scaled >= scale else 0
    at = write_digits(text, whole, 1, at)
    text[at] = POINT
    at = write_digits(text, scaled - whole * scale, places, at + 1)
    while text[at - 1] == ZERO and text[at - 2] != POINT:
        at -= 1
    return at


@final
@cclass
class Formatter:
    buffer: Any
    text: Byte[::1]
    starts: Int[::1]
    records: Int[::1]
    suffixes: Long[::1]
    position = declare(Index, visibility="readonly")
    items: Index
    measures: Index
    longest: Index
    fixed_bytes: Index
    rules: bint
    total: double

    def __init__(self, spellings: list[bytes], layout: Layout, rules: bint) -> None:
        pieces = [spelling + layout.separator for spelling in spellings]
        self.items = len(pieces)
        self.longest = max(map(len, pieces), default=0)
        self.measures = len(layout.measures)
        self.rules = rules
        fixed = [*layout.measures, layout.closing, layout.arrow, layout.infinity]
        self.fixed_bytes = sum(map(len, fixed)) + NUMBER_BYTES * self.measures
        text, self.starts = Names.of(pieces + fixed)
        self.text = self.buffer = zeros("B", len(text) + 2 * CHUNK_BYTES)
        self.buffer[: len(text)] = text
        self.suffixes = zeros("q", 2 << 10)

    def rows(
        self, records: Int[::1], start: Index, total: Index, opening: bytes | None, left_opening: bytes | None
    ) -> memoryview:
        """A chunk of text for the records from `start`, valid until the next call; `position` says how far it got.

        `total` is the window's size. In changes, an opening of None leaves those rows out.
        """
        self.records = records
        stop: Index = len(records)
        self.total = total
        here: Index = self.starts[len(self.starts) - 1]
        there = self.place(opening, here)
        openings_end = self.place(left_opening, there)
        first: Index = openings_end + LANES
        at: Index = first
        want_here: bint = opening is not None
        want_left: bint = left_opening is not None
        needed: Index = 0
        self.position = start
        while at == first and self.position < stop:
            with nogil:
                while self.position < stop and at < first + CHUNK_BYTES:
                    needed = at + self.bytes_needed(openings_end - here)
                    if needed > len(self.text):
                        break
                    if records[self.position] < 0:
                        if want_left:
                            at = self.write_family(there, openings_end - there, at)
                    elif self.rules:
                        at = self.write_rule(here, there - here, at)
                    elif want_here:
                        at = self.write_family(here, there - here, at)
                    self.position += 2 + self.records[self.position + 1] + 2 * self.rules
            if at == first and self.position < stop:
                self.text = self.buffer = grown(self.buffer, needed)
        return self.buffer[first:at]

    @cfunc
    def place(self, opening: bytes | None, at: Index) -> Index:
        if opening is not None:
            for byte in opening:
                self.text[at] = byte
                at += 1
        return at

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def count_optional(self) -> Index:
        optional: Index = 0
        for member in range(self.position + 2, self.position + 2 + self.records[self.position + 1]):
            optional += self.records[member] & 1
        return optional

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def bytes_needed(self, opening_bytes: Index) -> Index:
        line: Index = opening_bytes + self.records[self.position + 1] * self.longest + self.fixed_bytes
        return (line if self.rules else line << self.count_optional()) + LANES

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_family(self, opening: Index, opening_bytes: Index, at: Index) -> Index:
        """Each line is a choice among the early optional members and a choice among the late ones.

        Each half is spelled once; all other lines take two copies.
        """
        first: Index = self.position + 2
        stop: Index = first + self.records[first - 1]
        optional = self.count_optional()
        early: Index = optional // 2 if optional > 2 else 0
        late_choices: Index = 1 << (optional - early)
        middle: Index = first
        passed: Index = 0
        while passed < early:
            passed += self.records[middle] & 1
            middle += 1
        tail: Index = 0
        tail_bytes: Index = 0
        for early_choice in range(1 << early):
            line = at
            at = self.spell(first, middle, early_choice, copy(self.text, opening, opening_bytes, at))
            prefix_bytes = at - line
            # Fullest first, so the line that lends its prefix still has a separator after it.
            for late_choice in range(late_choices - 1, -1, -1):
                if at > line + prefix_bytes:
                    at = copy(self.text, line, prefix_bytes, at)
                if early_choice:
                    at = copy(
                        self.text, self.suffixes[2 * late_choice], self.suffixes[2 * late_choice + 1], at
                    )
                    self.text[at - tail_bytes] = self.text[tail]
                    continue
                self.suffixes[2 * late_choice] = at
                at = self.spell(middle, stop, late_choice, at) - 1
                if tail_bytes:
                    at = copy(self.text, tail, tail_bytes, at)
                else:
                    tail = at
                    at = self.write_measures(at)
                    tail_bytes = at - tail
                self.suffixes[2 * late_choice + 1] = at - self.suffixes[2 * late_choice]
        return at

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def spell(self, start: Index, stop: Index, choice: Index, at: Index) -> Index:
        """Write the required members, and the optional ones whose bit is set in `choice`."""
        for place in range(start, stop):
            member: Index = self.records[place]
            end = self.write_piece(member >> 1, at)
            at = end if (choice | ~member) & 1 else at
            choice >>= member & 1
        return at

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_rule(self, opening: Index, opening_bytes: Index, at: Index) -> Index:
        first: Index = self.position + 2
        stop: Index = first + self.records[first - 1]
        at = self.spell(first, stop, 0, copy(self.text, opening, opening_bytes, at))
        at = self.write_piece(self.items + self.measures + 1, at - 1)
        for place in range(first, stop):
            if self.records[place] & 1:
                at = self.write_piece(self.records[place] >> 1, at)
        return self.write_measures(at - 1)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write_measures(self, at: Index) -> Index:
        count: Long = max(self.records[self.position], ~self.records[self.position])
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
