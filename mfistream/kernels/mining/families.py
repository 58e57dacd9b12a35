"""Splitting families of itemsets, as `records` lays them out, into smaller ones."""

from collections.abc import Iterator

import cython
from cython import Py_ssize_t as Index, bint, int as Int
from cython import cclass, cfunc, declare, exceptval, final, inline, nogil
from cython.cimports.mfistream.kernels.mining.ordering import compare_itemsets

from mfistream.kernels.buffers import zeros

# The most optional members that a finished family has, which bounds the text that one record turns into.
WIDEST = 12
PAGE = declare(cython.const[Index], 1 << 15)


@final
@cclass
class Splitter:
    """Splits the families whose counts are from `lowest` to `highest` into parts that have at most `widest`
    optional members and hold only the wanted `sizes`.

    The parts of one family come in item order. If a record is set as the `bar`, they end there.
    """

    bar = declare(Int[::1], visibility="public")
    source: Int[::1]
    chosen: Int[::1]
    required: Int[::1]
    pending: Int[::1]
    output: Int[::1]
    used: Index
    waiting: Index
    end: Index
    count: Int
    min_size: Index
    max_size: Index
    widest: Index
    lowest: Index
    highest: Index

    def __init__(
        self, records: Int[::1], sizes: range, widest: Index, lowest: Index = -(1 << 62), highest: Index = 1 << 62
    ) -> None:
        self.source = records
        self.min_size, self.max_size = sizes.start, sizes.stop - 1
        self.widest, self.lowest, self.highest = widest, lowest, highest
        longest: Index = 0
        at: Index = 0
        while at < len(records):
            longest = max(longest, records[at + 1])
            at += 2 + records[at + 1]
        self.chosen = zeros("i", longest)
        self.required = zeros("i", longest)  # the present family's, from the last
        self.pending = zeros("i", 3 * longest + 3)  # a stack of the arguments of `decide`
        self.bar = zeros("i", 0)
        self.waiting = self.end = 0

    def pages(self) -> Iterator[memoryview]:
        room = len(self.source)
        while self.waiting or self.end < len(self.source):
            room = min(4 * room, PAGE + 16 * len(self.chosen))
            yield self.next_page(room)

    def next_page(self, room: Index) -> memoryview:
        self.output = zeros("i", room)
        self.used = 0
        with nogil:
            while self.used + 2 + len(self.chosen) <= room:
                if self.waiting:
                    self.waiting -= 3
                    top = self.waiting
                    self.decide(self.pending[top], self.pending[top + 1], self.pending[top + 2])
                elif self.end < len(self.source):
                    self.open_family()
                else:
                    break
        return memoryview(self.output)[: self.used]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def open_family(self) -> cython.void:
        start = self.end
        self.count = self.source[start]
        self.end += 2 + self.source[start + 1]
        if self.lowest <= self.count <= self.highest:
            required: Index = 0
            for at in range(self.end - 1, start + 1, -1):
                self.required[required] = self.source[at]
                required += ~self.source[at] & 1
            if self.end - start - 2 >= self.min_size and required <= self.max_size:
                self.decide(self.end - start - 2, 0, required)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def decide(self, rest: Index, size: Index, required: Index) -> cython.void:
        """Write the first part in which `size` members are chosen, and the family's last `rest` are still open.

        Of those, `required` are not optional. Each optional one is taken now, and left out later.
        """
        while size + required < self.max_size and not self.fits(rest, size, required):
            member = self.source[self.end - rest]
            rest -= 1
            required -= ~member & 1
            if member & 1 and size + rest >= self.min_size:
                self.pending[self.waiting] = rest
                self.pending[self.waiting + 1] = size
                self.pending[self.waiting + 2] = required
                self.waiting += 3
            self.chosen[size] = member & ~1
            size += 1
        start = self.used + 2
        for place in range(size):
            self.output[start + place] = self.chosen[place]
        if size + required == self.max_size:
            rest = required
            for place in range(rest):
                self.output[start + size + place] = self.required[rest - 1 - place]
        else:
            for place in range(rest):
                self.output[start + size + place] = self.source[self.end - rest + place]
        self.output[start - 2] = self.count
        self.output[start - 1] = size + rest
        if len(self.bar) and compare_itemsets(self.output, self.used, self.bar, 0) > 0:
            self.waiting = 0
        else:
            self.used = start + size + rest

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def fits(self, rest: Index, size: Index, required: Index) -> bint:
        return rest - required <= self.widest and size + required >= self.min_size and size + rest <= self.max_size
