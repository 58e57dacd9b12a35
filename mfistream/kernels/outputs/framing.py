"""What stands around a report's rows, and whole reports of changes written in bulk."""

from typing import Any, NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, int as Int, longlong as Long
from cython import cclass, cfunc, declare, exceptval, final, gil, nogil
from cython.cimports.mfistream.kernels.outputs.digits import write_digits
from cython.cimports.mfistream.kernels.outputs.format import Formatter, Pieces

from mfistream.kernels.buffers import zeros
from mfistream.kernels.outputs.format import pieces_of

CHUNK_BYTES = declare(cython.const[Index], 1 << 18)
NUMBERS = declare(cython.const[Index], 5)
NUMBERS_BYTES = declare(cython.const[Index], 160)
ENDING = declare(cython.const[Index], 6)


class Group(NamedTuple):
    """Rows under one `heading`. An opening of None leaves out the rows that are there, or those that have left."""

    heading: bytes
    opening: bytes | None
    left_opening: bytes | None


class Frame(NamedTuple):
    """A header is the report's number, first, last, size and minimum count, each after its label, and then the `rest`.

    It stands once, or `in_each_row`. In a group that `is_listed`, the first row lacks its opening's first byte.
    """

    labels: tuple[bytes, ...]
    rest: bytes
    groups: list[Group]
    ending: bytes
    in_each_row: bool = False
    is_listed: bool = False


@final
@cclass
class PackedChangesWriter:
    """Writes a `PackedChanges` whose reports all have the same frame, a chunk at a time."""

    formatter: Formatter
    spelled: Pieces
    fixed: Pieces
    openings: Pieces
    omitted: Int[::1]
    rows: Int[::1]
    counts: Int[::1]
    offsets: Int[::1]
    min_counts: Int[::1]
    windows: Int[::1]
    in_each_row: bint
    is_listed: bint
    first_number: Long
    last: Long
    size: Long
    step: Long
    capacity: Long
    done: Index

    def __init__(self, formatter: Formatter, spelled: Pieces, frame: Frame, packed: Any) -> None:
        self.formatter, self.spelled = formatter, spelled
        self.fixed = pieces_of([*frame.labels, frame.rest, frame.ending, *[group.heading for group in frame.groups]])
        self.openings = pieces_of([opening or b"" for group in frame.groups for opening in group[1:]])
        self.omitted = zeros("i", 2 * len(frame.groups))
        at: Index
        for at, opening in enumerate([opening for group in frame.groups for opening in group[1:]]):
            self.omitted[at] = opening is None
        self.in_each_row, self.is_listed = frame.in_each_row, frame.is_listed
        found, slides = packed.found, packed.slides
        self.rows, self.counts = found.changes.rows, found.changes.counts
        self.offsets, self.min_counts, self.windows = found.offsets, found.min_counts, packed.windows
        self.first_number, self.last, self.size = (
            packed.first_number,
            slides.first.extent.last,
            slides.first.extent.size,
        )
        self.step, self.capacity = slides.step, slides.capacity or 1 << 62
        self.done = 0
        formatter.begin(0, None, None)

    def next_chunk(self) -> memoryview:
        """It is valid until the next call, and empty at the end."""
        at: Index = 0
        with nogil:
            while self.done < len(self.windows) and at < CHUNK_BYTES:
                at = self.write_report(self.windows[self.done], at)
                self.done += 1
        return memoryview(self.formatter.text)[:at]

    @cfunc
    @nogil
    @exceptval(-1)
    def write_report(self, window: Index, at: Index) -> Index:
        start: Index = self.offsets[window]
        stop: Index = self.offsets[window + 1]
        frame_bytes: Index = self.fixed.starts[len(self.fixed.starts) - 1] + NUMBERS_BYTES
        row_bytes = frame_bytes * self.in_each_row + self.openings.longest + self.formatter.longest_row(self.spelled)
        if at + frame_bytes + (stop - start) * row_bytes > len(self.formatter.text):
            with gil:
                self.formatter.make_room(at + frame_bytes + (stop - start) * row_bytes)
        self.formatter.set_total(min(self.size + window * self.step, self.capacity))
        if not self.in_each_row:
            at = self.write_header(window, at)
        for group in range(len(self.omitted) // 2):
            at = self.fixed.write(ENDING + 1 + group, self.formatter.text, at)
            skipped: Index = self.is_listed
            for row in range(start, stop):
                opening: Index = 2 * group + (self.counts[row] < 0)
                if not self.omitted[opening]:
                    if self.in_each_row:
                        at = self.write_header(window, at)
                    at = self.openings.write_from(opening, skipped, self.formatter.text, at)
                    at = self.formatter.write_row(self.spelled, self.rows[row], self.counts[row], at)
                    skipped = 0
        return self.fixed.write(ENDING, self.formatter.text, at)

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_header(self, window: Index, at: Index) -> Index:
        numbers = declare(Long[5])
        last: Long = self.last + window * self.step
        numbers[0], numbers[1], numbers[2] = self.first_number + window, last - self.formatter.total + 1, last
        numbers[3], numbers[4] = self.formatter.total, self.min_counts[window]
        for field in range(NUMBERS):
            at = write_digits(self.formatter.text, numbers[field], 1, self.fixed.write(field, self.formatter.text, at))
        return self.fixed.write(NUMBERS, self.formatter.text, at)
