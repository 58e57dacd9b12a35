"""Bit-sequences side by side, and the AND-and-count that every search is made of.

A row is `blocks` blocks of 512 bits, so the compiler needs no loop for a remainder. `rows` and `counts` are
a stack of entries: a bit-sequence, and how many bits it shares with the itemset being extended.
"""

import cython
from cython import Py_ssize_t as Index, int as Int, ulonglong as Word
from cython import cast, cfunc, declare, exceptval, gil, inline, nogil

from mfistream.kernels.buffers import grown, zeros

BLOCK_WORDS = declare(cython.const[Index], 8)


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_ones(word: Word) -> Word:
    # Compilers know this sequence, and turn it into popcnt or vpopcntq.
    word -= (word >> 1) & cast(Word, 0x5555555555555555)
    word = (word & cast(Word, 0x3333333333333333)) + ((word >> 2) & cast(Word, 0x3333333333333333))
    word = (word + (word >> 4)) & cast(Word, 0x0F0F0F0F0F0F0F0F)
    return ((word * cast(Word, 0x0101010101010101)) & cast(Word, 0xFFFFFFFFFFFFFFFF)) >> 56


def count_columns(grid: Word[::1], lines: Index, width: Index, counts: Word[::1]) -> cython.void:
    """The ones in each column of a grid whose `width` is whole blocks."""
    width = width // BLOCK_WORDS * BLOCK_WORDS  # no change, but it tells the compiler that there is no remainder
    for column in range(width):
        counts[column] = 0
    for line in range(lines):
        for column in range(width):
            counts[column] += count_ones(grid[line * width + column])


class BitTable:
    def __init__(self) -> None:
        self.words = zeros("Q", 1024)
        self.rows = zeros("i", 256)
        self.counts = zeros("i", 256)
        self.blocks = 1
        self.work = 0

    def reserve(self, rows: Index, entries: Index) -> Int:
        if rows * self.width() > len(self.words):
            with gil:
                self.words = grown(self.words, rows * self.width())
        if entries >= len(self.counts):
            with gil:
                self.rows = grown(self.rows, entries + 1)
                self.counts = grown(self.counts, entries + 1)
        return 0

    def width(self) -> Index:
        return self.blocks * BLOCK_WORDS

    def intersect(self, one: Index, other: Index, target: Index) -> None:
        width = self.width()
        for word in range(width):
            self.words[target * width + word] = self.words[one * width + word] & self.words[other * width + word]

    def count_shared(self, one: Index, other: Index) -> Index:
        width = self.width()
        count: Word = 0
        for word in range(width):
            count += count_ones(self.words[one * width + word] & self.words[other * width + word])
        return count

    def sift(self, pivot: Index, start: Index, stop: Index, top: Index, least: Index) -> Index:
        """Push at `top` the entries from `start` to `stop` that share `least` bits with row `pivot`."""
        for entry in range(start, stop):
            row = self.rows[entry]
            count = self.count_shared(pivot, row)
            self.rows[top] = row
            self.counts[top] = count
            top += count >= least
        self.work += (stop - start) * (self.blocks + 2)
        return top

    def next_one(self, row: Index, bit: Index) -> Index:
        """The first 1 in `row` from `bit` on. There must be one."""
        first: Index = row * self.width()
        word: Index = bit >> 6
        ones: Word = self.words[first + word] >> (bit & 63) << (bit & 63)
        while not ones:
            word += 1
            ones = self.words[first + word]
        return 64 * word + count_ones((ones - 1) & ~ones)


class BitRanges:
    """Range `r` is the bits from `lows[r]` to `highs[r]`. Counting them all costs little more than counting one."""

    def __init__(self, size: Index) -> None:
        self.lows, self.highs, self.counts = zeros("i", size), zeros("i", size), zeros("i", size)
        self.edge_sums = zeros("i", size)
        self.words, self.ones_before = zeros("Q", 64), zeros("i", 64)

    def fit(self, words: Index) -> Int:
        if words > len(self.words):
            with gil:
                self.words, self.ones_before = zeros("Q", 2 * words), zeros("i", 2 * words)
        return 0

    def count(self, table: BitTable, one: Index, other: Index, first: Index, beyond: Index) -> None:
        """Set `counts`, from `first` to `beyond`, to the bits that two rows share. The ranges must not go back.

        `edge_sums` gets the shared bits below the two edges, added up.
        """
        width = table.width()
        start: Index = self.lows[first] >> 6
        stop: Index = (self.highs[beyond - 1] >> 6) + 1
        ones: Int = 0
        for word in range(start, stop):
            shared: Word = table.words[one * width + word] & table.words[other * width + word]
            self.words[word], self.ones_before[word] = shared, ones
            ones += count_ones(shared)
        for at in range(first, beyond):
            low, high = self.ones_below(self.lows[at]), self.ones_below(self.highs[at])
            self.counts[at], self.edge_sums[at] = high - low, high + low
        table.work += 32 + (stop - start) // 2 + 2 * (beyond - first)

    def ones_below(self, bit: Index) -> Int:
        return self.ones_before[bit >> 6] + count_ones(self.words[bit >> 6] & ((cast(Word, 1) << (bit & 63)) - 1))
