"""Where a search puts the families that it finds, and the tally that limits and top-k rest on."""

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int
from cython import cast, declare, gil

from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.families import WIDEST

PAGE = declare(cython.const[Index], 1 << 15)
SLACK = declare(cython.const[Index], 16)  # at least the search's LANES, by which its copies run over
# Long records come from long transactions, which take much memory to search, so they count double.
LONG = declare(cython.const[Index], 64)
MOST_OPTIONAL = declare(Index, WIDEST)


class Sink:
    """`floor` is the lowest count still wanted: with `top`, it rises while that many itemsets lie above it.

    The `bar`, once set, is a record that `top` itemsets are known to equal or beat.
    """

    def __init__(self, min_count: Index, sizes: range, top: Index, most: Index, limit: double) -> None:
        self.floor = min_count
        self.min_size, self.max_size = sizes.start, sizes.stop - 1
        self.top = top
        self.histogram = zeros("q", most + 1 if top else 0)
        self.limit = limit
        self.itemsets = self.held = self.used = self.handed = self.values = 0
        self.bar = zeros("i", 0)
        self.loose = False
        self.page = zeros("i", 1024)
        self.pages = list[tuple[memoryview, bool]]()

    def take(self) -> list[tuple[memoryview, bool]]:
        """The pages written since the last call, each with whether it is loose: has families that need splitting."""
        self.close_page()
        pages, self.pages = self.pages, []
        return pages

    def weigh(self, records: Int[::1]) -> None:
        """Tally families that another search found."""
        at: Index = 0
        while at < len(records):
            size: Index = records[at + 1]
            optional: Index = 0
            for member in range(at + 2, at + 2 + size):
                optional += records[member] & 1
            if records[at] >= self.floor:
                self.tally(records[at], self.subsets(size - optional, optional))
            at += 2 + size

    def close_page(self) -> None:
        if self.used > self.handed:
            self.pages.append((memoryview(self.page)[self.handed : self.used], self.loose))
        self.handed, self.loose = self.used, False

    def start_record(self, count: Index, size: Index, optional: Index) -> Index:
        """Return where its members go, or -1 if the family holds nothing wanted."""
        if size < self.min_size or size - optional > self.max_size:
            return -1
        fits: bint = size - optional >= self.min_size and size <= self.max_size and optional <= MOST_OPTIONAL
        self.tally(count, cast(double, 1 << optional) if fits else self.subsets(size - optional, optional))
        self.values += 2 + size + size * (size > LONG)
        if self.used + 2 + size + SLACK > len(self.page):
            with gil:
                self.close_page()
                self.page = zeros("i", PAGE + 16 * size)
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

    def tally(self, count: Index, itemsets: double) -> Int:
        self.itemsets += itemsets
        if self.top:
            self.raise_floor(count, itemsets)
            return 0
        return self.check(self.itemsets)

    def raise_floor(self, count: Index, itemsets: double) -> None:
        """`held` is how many itemsets reach the floor. A family counts as `top` at most, so no sum overflows."""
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
