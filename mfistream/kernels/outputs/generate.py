"""IBM Quest transactions from a table of patterns. Only integers are used, so every machine agrees."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, chain

import cython
from cython import Py_ssize_t as Index, int as Int, longlong as Long, uchar as Byte, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, inline, nogil
from cython.cimports.mfistream.kernels.outputs.digits import write_digits

from mfistream.kernels.buffers import zeros

SPACE = declare(cython.const[Byte], 32)
NEWLINE = declare(cython.const[Byte], 10)
CHUNK_BYTES = declare(cython.const[Index], 1 << 16)
ITEM_BYTES = declare(cython.const[Index], 11)


@cfunc
@inline
@nogil
@exceptval(check=False)
def first_above(thresholds: Long[::1], draw: Long) -> Index:
    low: Index = 0
    size: Index = len(thresholds)
    while size > 1:
        half = size >> 1
        low += half * (thresholds[low + half - 1] <= draw)
        size -= half
    return low


@final
@cclass
class Generator:
    """Chances are thresholds out of 2**32; those of sizes and of patterns are cumulative."""

    state: Word
    sizes: Long[::1]
    weights: Long[::1]
    confidences: Long[::1]
    items: Int[::1]
    starts: Int[::1]
    basket: Int[::1]
    text: Byte[::1]
    carried: Index
    written = declare(Index, visibility="readonly")

    def __init__(self, seed: Word, sizes: Sequence[int]) -> None:
        self.state = seed
        self.sizes = array("q", sizes)

    def use(self, patterns: list[list[int]], weights: Sequence[int], confidences: Sequence[int]) -> None:
        self.items = array("i", chain.from_iterable(patterns))
        self.starts = array("i", accumulate(map(len, patterns), initial=0))
        self.weights = array("q", weights)
        self.confidences = array("q", confidences)
        self.basket = zeros("i", len(self.sizes) + max(map(len, patterns)) + 1)
        self.text = zeros("B", CHUNK_BYTES + ITEM_BYTES * (len(self.basket) + 1))
        self.carried = -1

    def lines(self, most: Index, unit: Index) -> bytes:
        """Up to `most` transactions, each after its time `unit` unless that is 0; `written` says how many."""
        at: Index = 0
        self.written = 0
        with nogil:
            while self.written < most and at < CHUNK_BYTES:
                size = self.fill_basket()
                if size:
                    if unit:
                        at = self.write_number(unit, at)
                    for place in range(size):
                        at = self.write_number(self.basket[place], at)
                    self.text[at - 1] = NEWLINE
                    self.written += 1
        return bytes(memoryview(self.text)[:at])

    @cfunc
    @nogil
    @exceptval(check=False)
    def fill_basket(self) -> Index:
        wanted = 1 + first_above(self.sizes, self.draw())
        added: Index = 0
        size: Index = 0
        while added < wanted:
            pattern = self.carried if self.carried >= 0 else first_above(self.weights, self.draw())
            self.carried = -1
            start: Index = self.starts[pattern]
            whole: Index = self.starts[pattern + 1] - start
            kept = whole
            while kept and self.draw() > self.confidences[pattern]:
                kept -= 1
            if added + kept > wanted and self.draw() & 1:
                self.carried = pattern
                break
            for lost in range(whole - kept):  # shuffle the lost items to the front
                other = start + lost + (self.draw() * (whole - lost) >> 32)
                self.items[start + lost], self.items[other] = self.items[other], self.items[start + lost]
            for place in range(start + whole - kept, start + whole):
                size = self.insert(self.items[place], size)
            added += kept
        return size

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def insert(self, item: Int, size: Index) -> Index:
        """Keep the basket sorted and free of repeats; return its size."""
        for place in range(size):
            if self.basket[place] == item:
                return size
        for place in range(size):
            held = self.basket[place]
            self.basket[place] = min(held, item)
            item = max(held, item)
        self.basket[size] = item
        return size + 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write_number(self, value: Index, at: Index) -> Index:
        end = write_digits(self.text, value, 1, at)
        self.text[end] = SPACE
        return end + 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def draw(self) -> Long:
        """32 random bits: the top of a 64-bit linear congruential step (Knuth's MMIX constants), folded."""
        self.state = (self.state * cast(Word, 6364136223846793005) + cast(Word, 1442695040888963407)) & cast(
            Word, 0xFFFFFFFFFFFFFFFF
        )
        return (self.state ^ self.state >> 22) >> 32
