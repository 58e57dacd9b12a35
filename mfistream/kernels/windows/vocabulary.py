"""Item names to dense ids, in an open-addressed hash table.

Names are only ever appended, and full buffers are replaced rather than resized, so what `names()` has
returned stays valid while the vocabulary grows.
"""

import cython
from cython import Py_ssize_t as Index, bint, int as Int, uchar as Byte, ulonglong as Word
from cython import cast, cfunc, declare, exceptval, gil, inline, nogil

from mfistream.kernels.buffers import grown, zeros
from mfistream.model.batch import PADDING, Names

SHORT = declare(cython.const[Index], 7)
SLACK = declare(cython.const[Index], 16)


@cfunc
@inline
@nogil
@exceptval(check=False)
def scramble(word: Word) -> Word:
    """Fibonacci hashing, whose high bits are the good ones. The mask is for Python's integers, which do not wrap."""
    return (word * cast(Word, 0x9E3779B97F4A7C15)) & cast(Word, 0xFFFFFFFFFFFFFFFF)


@cfunc
@inline
@nogil
@exceptval(check=False)
def word_at(text: cython.const[Byte][::1], start: Index) -> Word:
    """Compilers make one load of this. It may read past a name's end, so every text must end in `PADDING`."""
    word: Word = 0
    for lane in range(8):
        word |= cast(Word, text[start + lane]) << (8 * lane)
    return word


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_of(text: cython.const[Byte][::1], start: Index, stop: Index) -> Word:
    """A short name is its own key, so equal keys settle it. A long one is hashed, with the top bit set."""
    length: Index = stop - start
    if length <= SHORT:
        return word_at(text, start) & ((cast(Word, 1) << (8 * length)) - 1) | cast(Word, length) << 56
    key: Word = length
    while start + 8 < stop:
        key = scramble(key ^ word_at(text, start))
        key ^= key >> 29
        start += 8
    key = scramble(key ^ word_at(text, stop - 8))
    return key ^ (key >> 29) | cast(Word, 1) << 63


@cfunc
@inline
@nogil
@exceptval(check=False)
def same_long_name(
    one: cython.const[Byte][::1], at: Index, other: cython.const[Byte][::1], start: Index, stop: Index
) -> bint:
    while start + 8 < stop:
        if word_at(one, at) != word_at(other, start):
            return False
        at += 8
        start += 8
    return word_at(one, at + stop - start - 8) == word_at(other, stop - 8)


class Vocabulary:
    """A name is given as a span of `source`, which is set first: passing it each time would double the cost."""

    def __init__(self, names: int = 256, text_bytes: int = 1024) -> None:
        """Start with room for so much."""
        self.text = zeros("B", text_bytes + SLACK)
        self.starts = zeros("i", names + 1)
        self.keys = zeros("Q", names)
        slot_bits = max(10, (2 * names).bit_length())
        self.slots = zeros("i", 2**slot_bits)  # id + 1, or 0 where free
        self.shift = 64 - slot_bits
        self.size = 0

    def names(self) -> Names:
        return Names(memoryview(self.text), memoryview(self.starts)[: self.size + 1])

    def intern_spans(self, text: cython.const[Byte][::1], edges: Int[::1], stride: Index) -> memoryview:
        """The id of each `text[edges[stride * i]:edges[stride * i + 1]]`."""
        result = zeros("i", (len(edges) + stride - 2) // stride)
        ids: Int[::1] = result
        self.source = text
        with nogil:
            for span in range(len(ids)):
                ids[span] = self.intern(edges[stride * span], edges[stride * span + 1])
        self.source = PADDING
        return result

    def intern(self, start: Index, stop: Index) -> Index:
        key = key_of(self.source, start, stop)
        known = self.slots[self.slot_of(key, start, stop)]
        return known - 1 if known else self.add(key, start, stop)

    def look_up(self, start: Index, stop: Index) -> Index:
        """The name's id, or -1."""
        return self.slots[self.slot_of(key_of(self.source, start, stop), start, stop)] - 1

    def home(self, key: Word) -> Index:
        return scramble(key ^ key >> 31) >> self.shift

    def slot_of(self, key: Word, start: Index, stop: Index) -> Index:
        slot = self.home(key)
        while self.slots[slot]:
            item = self.slots[slot] - 1
            if self.keys[item] == key and (
                stop - start <= SHORT
                or (
                    self.starts[item + 1] - self.starts[item] == stop - start
                    and same_long_name(self.text, self.starts[item], self.source, start, stop)
                )
            ):
                break
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot

    def add(self, key: Word, start: Index, stop: Index) -> Index:
        item = self.size
        used: Index = self.starts[item]
        # A small table is kept very sparse: each collision is a mispredicted branch.
        crowded: bint = item * (16 if item < 4096 else 2) >= len(self.slots)
        if crowded or item == len(self.keys) or used + stop - start + SLACK > len(self.text):
            with gil:
                self.make_room(used + stop - start + SLACK, crowded)
        for offset in range(stop - start):
            self.text[used + offset] = self.source[start + offset]
        self.starts[item + 1] = used + stop - start
        self.keys[item] = key
        self.size += 1
        self.slots[self.slot_of(key, start, stop)] = item + 1
        return item

    def make_room(self, text_bytes: Index, crowded: bint) -> None:
        if text_bytes >= 2**31:
            raise MemoryError("the names of a window's items may take 2 GiB at most")
        if text_bytes > len(self.text):
            self.text = grown(self.text, text_bytes)
        if self.size == len(self.keys):
            self.starts = grown(self.starts, 0)
            self.keys = grown(self.keys, 0)
        if crowded:
            self.slots = zeros("i", 2 * len(self.slots))
            self.shift -= 1
            for item in range(self.size):
                slot = self.home(self.keys[item])
                while self.slots[slot]:
                    slot = (slot + 1) & (len(self.slots) - 1)
                self.slots[slot] = item + 1
