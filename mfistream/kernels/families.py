"""Splitting families of itemsets, as `records` lays them out, into smaller ones."""

from __future__ import annotations

from cython import Py_ssize_t as Index, bint, int as Int
from cython import cclass, cfunc, exceptval, final, gil, nogil

from mfistream.kernels.buffers import grown, zeros

# The most optional members that a finished family has, which bounds the text that one record turns into.
WIDEST = 12


@final
@cclass
class Splitter:
    """Splits families until each has at most `widest` optional members and holds only the wanted `sizes`.

    The parts of one family come in item order, and only the first `quota` of them.
    """

    source: Int[::1]
    chosen: Int[::1]
    output: Int[::1]
    used: Index
    min_size: Index
    max_size: Index
    widest: Index
    quota: Index
    allowed: Index
    count: Int

    def __init__(self, sizes: range, widest: Index, quota: Index = 1 << 62) -> None:
        self.min_size, self.max_size = sizes.start, sizes.stop - 1
        self.widest = widest
        self.quota = quota
        self.chosen = zeros("i", 64)

    def split(self, records: Int[::1], lowest: Index = -(1 << 62), highest: Index = 1 << 62) -> memoryview:
        """The parts of the families whose counts are from `lowest` to `highest`."""
        self.source = records
        self.output = zeros("i", len(records))
        self.used = 0
        at: Index = 0
        with nogil:
            while at < len(records):
                self.count = records[at]
                size: Index = records[at + 1]
                if size > len(self.chosen):
                    with gil:
                        self.chosen = zeros("i", size)
                if lowest <= self.count <= highest:
                    optional: Index = 0
                    for member in range(at + 2, at + 2 + size):
                        optional += records[member] & 1
                    self.allowed = self.quota
                    self.decide(at + 2, 0, size - optional, optional)
                at += 2 + size
        return memoryview(self.output)[: self.used]

    @cfunc
    @nogil
    @exceptval(-1)
    def decide(self, at: Index, size: Index, required: Index, optional: Index) -> Int:
        """`size` members are chosen; `required` and `optional` ones remain, from `at`."""
        while self.allowed and size + required + optional >= self.min_size and size + required <= self.max_size:
            if size + required == self.max_size:
                return self.write(at, size, required + optional, False)
            fits: bint = size + required >= self.min_size and size + required + optional <= self.max_size
            if fits and optional <= self.widest:
                return self.write(at, size, required + optional, True)
            while not self.source[at] & 1:
                self.chosen[size] = self.source[at]
                size += 1
                at += 1
                required -= 1
            self.chosen[size] = self.source[at] - 1
            at += 1
            optional -= 1
            self.decide(at, size + 1, required, optional)
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def write(self, at: Index, size: Index, rest: Index, keep_optional: Int) -> Int:
        start = self.used
        if start + 3 + size + rest > len(self.output):
            with gil:
                self.output = grown(self.output, start + 3 + size + rest)
        for member in range(size):
            self.output[start + 2 + member] = self.chosen[member]
        for member in range(at, at + rest):
            self.output[start + 2 + size] = self.source[member]
            size += keep_optional | (~self.source[member] & 1)
        self.output[start] = self.count
        self.output[start + 1] = size
        self.used += 2 + size
        self.allowed -= 1
        return 0
