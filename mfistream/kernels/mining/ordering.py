"""Sorting of items: a stable merge sort on 64-bit keys, with a rule for equal keys."""

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, bint, int as Int, uchar as Byte, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, gil, nogil

from mfistream.kernels.buffers import zeros
from mfistream.model.batch import Names

ZERO = declare(cython.const[Byte], 48)
INTEGER_MARK = declare(cython.const[Byte], 255)
LARGEST_COUNT = declare(cython.const[Index], 0x7FFFFFFF)
WORTH_POLLING = declare(cython.const[Index], 1 << 16)


@cclass
class Sorter:
    keys: Word[::1]

    def __init__(self, keys: Word[::1]) -> None:
        self.keys = keys

    def order(self, poll: Callable[[], None] | None = None) -> memoryview:
        """The keys' positions, lowest key first."""
        size: Index = len(self.keys)
        both = zeros("i", 2 * size)
        positions: Int[::1] = both
        source: Index = 0
        with nogil:
            for position in range(size):
                positions[position] = position
            width: Index = 1
            while width < size:
                start: Index = 0
                while start < size:
                    middle = min(start + width, size)
                    stop = min(middle + width, size)
                    self.merge(positions, source + start, source + middle, source + stop, size - source + start)
                    start = stop
                source = size - source
                width *= 2
                if size > WORTH_POLLING and poll is not None:
                    with gil:
                        poll()
        return both[source : source + size]

    @cfunc
    @nogil
    @exceptval(check=False)
    def merge(self, positions: Int[::1], left: Index, middle: Index, stop: Index, target: Index) -> cython.void:
        """Which side goes next cannot be foreseen, so it is chosen by arithmetic. Only equal keys cost a branch."""
        right: Index = middle
        while left < middle and right < stop:
            one, other = positions[left], positions[right]
            swap: Index = self.keys[other] < self.keys[one]
            if self.keys[other] == self.keys[one]:
                swap = self.precedes(other, one)
            positions[target] = other if swap else one
            target += 1
            right += swap
            left += 1 - swap
        rest: Index = left if left < middle else right
        for offset in range(middle - left + stop - right):
            positions[target + offset] = positions[rest + offset]

    @cfunc
    @nogil
    @exceptval(check=False)
    def precedes(self, one: Index, other: Index) -> bint:
        return False


@final
@cclass
class NameSorter(Sorter):
    """Item order: all-digit names by value, then the rest by code point."""

    text: cython.const[Byte][::1]
    starts: Int[::1]
    ids: Int[::1]

    def __init__(self, names: Names, ids: Int[::1]) -> None:
        self.text, self.starts = names
        self.ids = ids
        self.keys = zeros("Q", len(ids))
        for position in range(len(ids)):
            self.keys[position] = self.key_of(self.starts[ids[position]], self.end_of(ids[position]))

    @cfunc
    @nogil
    @exceptval(check=False)
    def end_of(self, item: Index) -> Index:
        stop: Index = self.starts[item + 1]
        return stop - (self.text[stop - 1] == INTEGER_MARK)

    @cfunc
    @exceptval(check=False)
    def key_of(self, start: Index, stop: Index) -> Word:
        """A number's value or, past 18 digits, its length; text's first seven bytes, above every number."""
        key: Word = 0
        digits: Index = 0
        for at in range(start, stop):
            if not ZERO <= self.text[at] <= ZERO + 9:
                key = 0x80
                for lane in range(7):
                    key = key << 8 | (self.text[start + lane] if start + lane < stop else 0)
                return key
            digits += digits > 0 or self.text[at] != ZERO
            key = 10 * key + self.text[at] - ZERO if digits <= 18 else (cast(Word, 1) << 62) + digits
        return key

    @cfunc
    @nogil
    @exceptval(check=False)
    def precedes(self, one: Index, other: Index) -> bint:
        first, second = self.ids[one], self.ids[other]
        start: Index = self.starts[first]
        other_start: Index = self.starts[second]
        length = self.end_of(first) - start
        other_length = self.end_of(second) - other_start
        verdict: Index = 0
        if self.keys[one] >> 63 == 0:  # numbers of one size: compare them without their leading zeros
            shared = min(length, other_length)
            verdict = self.compare(start + length - shared, other_start + other_length - shared, shared)
        verdict = verdict or self.compare(start, other_start, min(length, other_length)) or length - other_length
        return verdict < 0 if verdict else self.starts[first + 1] - start > length

    @cfunc
    @nogil
    @exceptval(check=False)
    def compare(self, one: Index, other: Index, length: Index) -> Index:
        for offset in range(length):
            if self.text[one + offset] != self.text[other + offset]:
                return cast(Index, self.text[one + offset]) - self.text[other + offset]
        return 0


def compare_itemsets(records: Int[::1], one: Index, others: Int[::1], other: Index) -> Index:
    """Negative, zero or positive as the record at `one` is before, equal to or after `other` in item order."""
    for at in range(2, 2 + min(records[one + 1], others[other + 1])):
        if records[one + at] != others[other + at]:
            return records[one + at] - others[other + at]
    return records[one + 1] - others[other + 1]


def sort_span(values: Int[::1], start: Index, stop: Index) -> Index:
    """Shell's sort, in place, which for a few values is insertion. Return the steps that it took."""
    steps: Index = 0
    gap: Index = 1
    while 32 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for at in range(start + gap, stop):
            moving = values[at]
            place: Index = at
            while place - gap >= start and values[place - gap] > moving:
                values[place] = values[place - gap]
                place -= gap
                steps += 1
            values[place] = moving
        steps += stop - start
        gap //= 3
    return steps


def in_item_order(names: Names, ids: Int[::1]) -> memoryview:
    return pick(ids, NameSorter(names, ids).order())


def by_falling_count(counts: Int[::1]) -> memoryview:
    """The positions of `counts`, highest first."""
    keys: Word[::1] = zeros("Q", len(counts))
    for position in range(len(counts)):
        keys[position] = LARGEST_COUNT - counts[position]
    return Sorter(keys).order()


def pick(values: Int[::1], positions: Int[::1]) -> memoryview:
    result = zeros("i", len(positions))
    picked: Int[::1] = result
    for at in range(len(positions)):
        picked[at] = values[positions[at]]
    return result


def places(ids: Int[::1], size: Index) -> memoryview:
    """The inverse of `ids`: where among them each number below `size` stands."""
    result = zeros("i", size)
    place_of: Int[::1] = result
    for place in range(len(ids)):
        place_of[ids[place]] = place
    return result
