"""Records, and selections from a union, to text.

Every item's spelling ends in the one-byte separator, and what follows the last item overwrites that byte.
"""

from typing import NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int, longlong as Long, uchar as Byte
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, p_value, support
from cython.cimports.mfistream.kernels.outputs.digits import write_chance, write_decimal, write_digits

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.mining.families import WIDEST
from mfistream.kernels.windows.offsets import longest_span

LANES = declare(cython.const[Index], 32)
TAILS = declare(cython.const[Index], 4096)  # remembered ends of rows; a power of two, so that a mask finds the slot
WORTH_THE_GIL = declare(cython.const[Index], 512)  # for fewer values, getting it back can cost more than they do
CHUNK_BYTES = declare(cython.const[Index], 1 << 18)
NUMBER_BYTES = declare(cython.const[Index], 32)
SUPPORT = declare(cython.const[Index], 1)
CONFIDENCE = declare(cython.const[Index], 2)
LIFT = declare(cython.const[Index], 3)
LEVERAGE = declare(cython.const[Index], 4)
CONVICTION = declare(cython.const[Index], 5)


class Layout(NamedTuple):
    """What follows a row's opening. The `separator` of items is one byte.

    `measures` holds the text before each of the columns' measures, and an empty one leaves its measure out. For
    packed rows those are the first so many of count, support, confidence, lift, leverage, conviction and p.
    """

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
    """Copy whole lanes, running over into bytes that are written next; return where the copy ends.

    Most pieces fit in one lane, which is one instruction where `memcpy` is a call. Both buffers need a lane to spare.
    """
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
def spell(
    items: Byte[::1], starts: Int[::1], records: Int[::1], record: Index, gaps: Long[::1], text: Byte[::1], at: Index
) -> Index:
    """Write all of a family's members. `gaps[0]` counts the optional ones, and their spans follow it."""
    optional: Index = 0
    for place in range(record + 2, record + 2 + records[record + 1]):
        member: Index = records[place]
        start: Index = starts[member >> 1]
        length: Index = starts[(member >> 1) + 1] - start
        # A member is cut out with the separator before it; the first, with the one after it.
        gaps[1 + 2 * optional] = at - (place > record + 2)
        gaps[2 + 2 * optional] = length
        optional += member & 1
        at = copy(items, start, length, text, at)
    gaps[0] = optional
    return at - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell_side(
    items: Byte[::1], starts: Int[::1], records: Int[::1], record: Index, side: Int, text: Byte[::1], at: Index
) -> Index:
    """Every member of a rule is written, and only those of this side are kept: no branch could foresee which."""
    for place in range(record + 2, record + 2 + records[record + 1]):
        member: Index = records[place]
        start: Index = starts[member >> 1]
        length: Index = starts[(member >> 1) + 1] - start
        copy(items, start, length, text, at)
        at += length & ((member & 1 ^ side) - 1)  # the mask is all ones on this side, and zero on the other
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
            at = copy(text, first, before, text, at)
            at = copy(text, start + after, lines[line + 1] - start - after, text, at)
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
    if size > 16 * len(records) + CHUNK_BYTES:  # the text may take four times the memory of the records
        return None
    text: Byte[::1] = zeros("B", size + LANES)
    ends: Int[::1] = zeros("i", len(starts) + 1)
    with nogil:
        for row in range(len(starts)):
            ends[row + 1] = spell(items.text, items.starts, records, starts[row], gaps, text, ends[row])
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
        self.tail_counts = zeros("i", TAILS)  # for each remembered tail, its count complemented
        self.tail_sides, self.tail_lengths = zeros("q", TAILS), zeros("i", TAILS)
        self.shows_support = any(layout.measures[SUPPORT:])
        self.text = zeros("B", 2 * CHUNK_BYTES)
        self.total = 0
        self.gaps = zeros("q", 2 * WIDEST + 3)
        self.lines = zeros("q", (1 << WIDEST) + 1)

    def begin(self, total: Long, opening: bytes | None, left_opening: bytes | None) -> None:
        """`total` is the window's size."""
        self.openings = pieces_of([opening or b"", left_opening or b""])
        self.omitted = (opening is None) + 2 * (left_opening is None)
        self.set_total(total)

    def set_total(self, total: Long) -> cython.void:
        if total != self.total and self.shows_support:
            for slot in range(TAILS):
                self.tail_counts[slot] = 0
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
                self.records = None  # or they would be kept alive
                return memoryview(self.text)[:end]
            self.text = grown(self.text, 0)

    def selected(self, spelled: Pieces, rows: Int[::1], counts: Int[::1], start: Index) -> memoryview:
        self.make_room(CHUNK_BYTES + self.longest_row(spelled))
        text, tails, tail_counts, tail_lengths = self.text, self.tails, self.tail_counts, self.tail_lengths
        lines, starts, tail_bytes = spelled.text, spelled.starts, self.tail_bytes
        is_plain: bint = not self.openings.longest and self.omitted == 2
        at: Index = 0
        # Most output goes through this loop, so what it needs is in local variables, which stay in registers.
        with nogil:
            while start < len(rows) and at < CHUNK_BYTES:
                row: Index = rows[start]
                count: Int = counts[start]
                start += 1
                if not is_plain:
                    if self.omitted >> (count < 0) & 1:
                        continue
                    at = self.openings.write(count < 0, text, at)
                    count = max(count, ~count)
                at = copy(lines, starts[row], starts[row + 1] - starts[row], text, at)
                slot: Index = count & (TAILS - 1)
                if tail_counts[slot] != ~count:
                    self.remember_tail(slot, count, 0)
                at = copy(tails, slot * tail_bytes, tail_lengths[slot], text, at)
        self.position = start
        return memoryview(self.text)[:at]

    def longest_row(self, spelled: Pieces) -> Index:
        return self.openings.longest + spelled.longest + self.tail_bytes

    def make_room(self, size: Index) -> Int:
        if size > len(self.text):
            self.text = grown(self.text, size)
        return 0

    def write_row(self, spelled: Pieces, row: Index, count: Long, at: Index) -> Index:
        at = copy(spelled.text, spelled.starts[row], spelled.length(row), self.text, at)
        return self.write_tail(max(count, ~count), 0, at)

    def write_records(self) -> Index:
        """Write records until a chunk is full, or the next would not fit in the buffer."""
        at: Index = 0
        while self.position < len(self.records) and at < CHUNK_BYTES:
            count: Long = self.records[self.position]
            size: Index = self.records[self.position + 1]
            has_left: Index = count < 0
            if not self.omitted >> has_left & 1:
                if at + self.openings.longest + (size + 1) * self.items.longest + self.tail_bytes > len(self.text):
                    break
                end = self.openings.write(has_left, self.text, at)
                if self.rules:
                    end = self.write_rule(end)
                else:
                    end = spell(
                        self.items.text, self.items.starts, self.records, self.position, self.gaps, self.text, end
                    )
                    end = self.write_tail(max(count, ~count), 0, end)
                    if self.gaps[0]:
                        if at + ((end - at) << self.gaps[0]) + LANES > len(self.text):
                            break
                        end = multiply(self.text, self.gaps, self.lines, at, end)
                at = end
            self.position += 2 + size + 2 * self.rules
        return at

    def write_tail(self, count: Long, sides: Long, at: Index) -> Index:
        """`sides` holds a rule's other two counts, as 32 bits each. The primes only scatter them over the slots."""
        slot: Index = (count + (sides >> 32) * 157 + (sides & 0x7FFFFFFF) * 1013) & (TAILS - 1)
        if self.tail_counts[slot] != ~count or self.tail_sides[slot] != sides:
            self.remember_tail(slot, count, sides)
        return copy(self.tails, slot * self.tail_bytes, self.tail_lengths[slot], self.text, at)

    def remember_tail(self, slot: Index, count: Long, sides: Long) -> cython.void:
        """What follows a row's items depends only on its counts, and most of those come again and again."""
        start: Index = slot * self.tail_bytes
        at = write_digits(self.tails, count, 1, self.fixed.write(0, self.tails, start))
        for measure in range(SUPPORT, self.measures):
            if self.fixed.length(measure):
                at = self.fixed.write(measure, self.tails, at)
                at = self.write_ratio(measure, count, sides >> 32, sides & 0x7FFFFFFF, at)
        self.tail_counts[slot], self.tail_sides[slot] = ~count, sides
        self.tail_lengths[slot] = self.fixed.write(self.measures, self.tails, at) - start

    def write_rule(self, at: Index) -> Index:
        end: Index = self.position + 2 + self.records[self.position + 1]
        at = spell_side(self.items.text, self.items.starts, self.records, self.position, 0, self.text, at)
        at = self.fixed.write(self.measures + 1, self.text, at)
        at = spell_side(self.items.text, self.items.starts, self.records, self.position, 1, self.text, at)
        count: Long = self.records[self.position]
        return self.write_tail(max(count, ~count), cast(Long, self.records[end]) << 32 | self.records[end + 1], at)

    def write_ratio(self, measure: Index, count: double, left: double, right: double, at: Index) -> Index:
        if measure == SUPPORT:
            return write_decimal(self.tails, support(count, self.total), at)
        if measure == CONFIDENCE:
            return write_decimal(self.tails, confidence(count, left), at)
        if measure == LIFT:
            return write_decimal(self.tails, lift(count, left, right, self.total), at)
        if measure == LEVERAGE:
            return write_decimal(self.tails, leverage(count, left, right, self.total), at)
        if measure != CONVICTION:
            return write_chance(self.tails, p_value(count, left, right, self.total), at)
        if count == left:
            return self.fixed.write(self.measures + 2, self.tails, at)
        return write_decimal(self.tails, conviction(count, left, right, self.total), at)
