"""Where a search puts the families that it finds, and the tally that limits and top-k rest on."""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int
from cython import cast, declare, gil

from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import zeros
from mfistream.kernels.families import WIDEST, Splitter

PAGE = declare(cython.const[Index], 1 << 15)
SLACK = declare(cython.const[Index], 16)
MOST_OPTIONAL = declare(Index, WIDEST)


class Harvest:
    """`floor` is the lowest count still wanted: with `top`, it rises while that many itemsets lie above it."""

    def __init__(self, min_count: Index, sizes: range, top: Index, most: Index, limit: double) -> None:
        self.floor = min_count
        self.min_size, self.max_size = sizes.start, sizes.stop - 1
        self.top = top
        self.histogram = zeros("q", most + 1 if top else 0)
        self.limit = limit
        self.itemsets = self.held = self.used = self.handed = 0
        self.loose = False
        self.page = zeros("i", 1024)
        self.pages = list[memoryview]()

    def take(self) -> list[memoryview]:
        """The records written since the last call."""
        self.close_page()
        pages, self.pages = self.pages, []
        return pages

    def weigh(self, records: Int[::1]) -> None:
        """Raise the floor by families that another search found."""
        at: Index = 0
        while at < len(records):
            size: Index = records[at + 1]
            optional: Index = 0
            for member in range(at + 2, at + 2 + size):
                optional += records[member] & 1
            if records[at] >= self.floor:
                self.raise_floor(records[at], self.subsets(size - optional, optional))
            at += 2 + size

    def close_page(self) -> None:
        if self.used > self.handed:
            page = memoryview(self.page)[self.handed : self.used]
            if self.loose and not self.top:  # for top-k, a huge family is split only as far as it is wanted
                page = Splitter(range(self.min_size, self.max_size + 1), WIDEST).split(page)
            self.pages.append(page)
        self.handed, self.loose = self.used, False

    def admit(self, count: Index, size: Index, optional: Index) -> Index:
        """Start a record and return where its members go, or -1 if the family holds nothing wanted."""
        if size < self.min_size or size - optional > self.max_size:
            return -1
        fits: bint = size - optional >= self.min_size and size <= self.max_size and optional <= MOST_OPTIONAL
        itemsets: double = cast(double, 1 << optional) if fits else self.subsets(size - optional, optional)
        self.itemsets += itemsets
        if self.top:
            self.raise_floor(count, itemsets)
        else:
            self.check(self.itemsets)
        if self.used + 2 + size + SLACK > len(self.page):
            with gil:
                self.close_page()
                self.page = zeros("i", PAGE + size)
                self.used = self.handed = 0
        self.loose |= not fits
        start = self.used
        self.page[start] = count
        self.page[start + 1] = size
        self.used += 2 + size
        return start + 2

    def subsets(self, required: Index, optional: Index) -> double:
        """How many of a family's itemsets are of a wanted size; exact below 2**53."""
        total: double = 0
        for chosen in range(max(0, self.min_size - required), min(optional, self.max_size - required) + 1):
            ways: double = 1
            for step in range(min(chosen, optional - chosen)):
                ways = ways * (optional - step) / (step + 1)
                if ways > 1e30:
                    return ways
            total += ways
        return total

    def raise_floor(self, count: Index, itemsets: double) -> None:
        counted = cast(Index, min(itemsets, cast(double, self.top)))
        self.histogram[count] += counted
        self.held += counted
        while self.held - self.histogram[self.floor] >= self.top:
            self.held -= self.histogram[self.floor]
            self.floor += 1

    def check(self, itemsets: double) -> Int:
        if itemsets > self.limit:
            with gil:
                raise TooManyResultsError(int(self.limit))
        return 0
