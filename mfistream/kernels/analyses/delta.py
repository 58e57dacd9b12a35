"""Which itemsets enter or leave as single transactions do, at a fixed minimum count.

When transaction T enters or leaves, only subsets of T change count, and only they can change status. They
are searched on the ring as it is with T in it. A subset X of count c depends on T for its status if:

    all      c is exactly the minimum count.
    closed   X is closed, and c is the minimum or some item outside T is in all of X's other transactions.
    maximal  X is closed among T's subsets and c is the minimum (X is maximal only with T), or
             X's best extension is within T and has the minimum count (X is maximal only without T).
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, bint, int as Int
from cython import cclass, cfunc, declare, exceptval, final, gil, nogil
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable
from cython.cimports.mfistream.kernels.analyses.ledger import Ledger
from cython.cimports.mfistream.kernels.analyses.ring import Ring

from mfistream.kernels.buffers import grown, zeros

WORK_A_CALL = declare(cython.const[Index], 1 << 24)
DEEPEST = declare(cython.const[Index], 200)  # the search recurses, and threads may have small stacks


@final
@cclass
class Delta:
    ring: Ring
    table: BitTable
    ledger: Ledger
    required: Int[::1]
    path: Int[::1]
    item_of: Int[::1]
    output: Int[::1]
    used: Index
    min_count: Index
    min_size: Index
    max_size: Index
    closed: bint
    maximal: bint
    position: Index
    direction: Int
    allowed: Index

    def __init__(self, ring: Ring, min_count: Index, target: str, sizes: range) -> None:
        self.ring = ring
        self.table = ring.table
        self.ledger = Ledger()
        self.min_count = min_count
        self.min_size, self.max_size = sizes.start, sizes.stop - 1
        self.closed, self.maximal = target != "all", target == "maximal"
        self.required = zeros("i", 0)
        self.path = zeros("i", 64)
        self.item_of = zeros("i", 64)

    def require(self, ids: Int[::1]) -> None:
        """Report only the itemsets that hold all of `ids`."""
        self.required = ids

    def slide(
        self, start: Index, stop: Index, step: Index, capacity: Index, reports: Index, budget: Index
    ) -> tuple[memoryview, list[tuple[int, int, int]], int]:
        """Slide to `start` and `stop`, and then on by `step` for each further report.

        Return the changes as records of ids; for each report with any, its index, where its records end and
        how many they are; and how many reports were done. At a report that costs more than `budget`, or
        leads too deep, it gives up, and is of no more use.
        """
        self.output = zeros("i", 1024)
        self.used = 0
        changed = []
        done: Index = 0
        self.table.work = 0
        while done < reports and self.table.work < WORK_A_CALL:
            self.allowed = self.table.work + budget
            with nogil:
                self.slide_to(max(start, stop + done * step - capacity), stop + done * step)
            if self.table.work > self.allowed:
                self.ring = None
                break
            if self.ledger.size and (changes := self.settle()):
                changed.append((done, self.used, changes))
            done += 1
        return memoryview(self.output)[: self.used], changed, done

    @property
    def gave_up(self) -> bool:
        return self.ring is None

    @cfunc
    @nogil
    @exceptval(-1)
    def slide_to(self, start: Index, stop: Index) -> Int:
        while (self.ring.start < start or self.ring.stop < stop) and self.table.work <= self.allowed:
            if self.ring.start < min(start, self.ring.stop):
                self.examine(self.ring.start, -1)
                self.ring.leave()
            else:
                self.ring.enter()
                self.examine(self.ring.stop - 1, 1)
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def examine(self, position: Index, direction: Int) -> Int:
        self.position, self.direction = position, direction
        first: Index = self.ring.offsets[position]
        length: Index = self.ring.offsets[position + 1] - first
        self.table.work += length + 8
        self.table.reserve(0, length)
        if length > len(self.path) or self.ring.rows > len(self.item_of):
            with gil:
                self.path = zeros("i", max(length, len(self.path)))
                self.item_of = zeros("i", max(2 * self.ring.rows, len(self.item_of)))
        stop: Index = 0
        for at in range(first, first + length):
            item = self.ring.ids[at]
            if self.ring.counts[item] >= self.min_count:
                place: Index = stop  # rarest last, as each entry is tried with those before it
                while place and self.table.counts[place - 1] < self.ring.counts[item]:
                    self.table.rows[place] = self.table.rows[place - 1]
                    self.table.counts[place] = self.table.counts[place - 1]
                    place -= 1
                self.table.rows[place] = self.ring.row_of[item]
                self.table.counts[place] = self.ring.counts[item]
                self.item_of[self.ring.row_of[item]] = item
                self.table.work += (stop - place) // 2
                stop += 1
                if self.table.work > self.allowed:
                    return 0
        return self.extend(-1, 0, 0, stop, stop)

    @cfunc
    @nogil
    @exceptval(-1)
    def extend(self, cover: Index, size: Index, start: Index, middle: Index, stop: Index) -> Int:
        """Visit the path with each entry from `start` to `middle`; those up to `stop` are for judging only."""
        below = max(cover + 1, self.ring.rows)
        if below - self.ring.rows > DEEPEST:
            self.allowed = -1
        self.table.reserve(below + 2, 2 * stop - start)
        for entry in range(start, middle):
            if size >= self.max_size or self.table.work > self.allowed:
                break
            row: Index = self.table.rows[entry]
            count: Index = self.table.counts[entry]
            self.path[size] = self.item_of[row]
            narrowed: Index = row
            if cover >= 0 and (self.closed or entry > start):
                narrowed = below
                self.table.intersect(cover, row, below)
            new_middle = new_stop = self.table.sift(narrowed, start, entry, stop, self.min_count)
            if self.closed:
                new_stop = self.table.sift(narrowed, entry + 1, stop, new_middle, self.min_count)
                self.visit_closed(narrowed, count, size + 1, stop, new_middle, new_stop)
            else:
                if count == self.min_count:
                    self.record(size + 1, self.direction)
                if new_stop > stop and not self.all_clear(narrowed, stop, new_stop):
                    self.extend(narrowed, size + 1, stop, new_stop, new_stop)
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def all_clear(self, cover: Index, start: Index, stop: Index) -> bint:
        """Whether the path is above the minimum even with every entry, so that nothing below is at it."""
        if stop - start < 3:
            return False
        for entry in range(start, stop):
            if self.table.counts[entry] == self.min_count:
                return False
        scratch = max(cover + 1, self.ring.rows)
        for entry in range(start, stop - 1):
            self.table.intersect(cover if entry == start else scratch, self.table.rows[entry], scratch)
        self.table.work += (stop - start) * self.table.blocks
        return self.table.count_shared(scratch, self.table.rows[stop - 1]) > self.min_count

    @cfunc
    @nogil
    @exceptval(-1)
    def visit_closed(self, cover: Index, count: Index, size: Index, start: Index, middle: Index, stop: Index) -> Int:
        best: Index = 0
        for entry in range(middle, stop):
            best = max(best, self.table.counts[entry])
        if best == count:
            return 0
        first: Index = middle
        for entry in range(middle - 1, start - 1, -1):
            if self.table.counts[entry] == count:
                self.path[size] = self.item_of[self.table.rows[entry]]
                size += 1
            else:
                best = max(best, self.table.counts[entry])
                first -= 1
                self.table.rows[first] = self.table.rows[entry]
                self.table.counts[first] = self.table.counts[entry]
        if count == self.min_count:
            self.record(size, self.direction)
        elif not self.maximal:
            if self.has_outside_partner(cover, count, count - 1):
                self.record(size, self.direction)
        elif best == self.min_count and not self.has_outside_partner(cover, count, self.min_count):
            self.record(size, -self.direction)
        if first < middle:
            self.extend(cover, size, first, middle, stop)
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def has_outside_partner(self, cover: Index, count: Index, least: Index) -> bint:
        """Whether an item that T lacks is in `least` of the `count` transactions of `cover`, T among them.

        Such an item misses at most `count - 1 - least` of the others, so one of the next has to hold it.
        """
        bit: Index = -1
        for _ in range(count - least):
            bit = self.table.next_one(cover, bit + 1)
            if self.ring.position_of(bit) == self.position:
                bit = self.table.next_one(cover, bit + 1)
            position = self.ring.position_of(bit)
            for at in range(self.ring.offsets[position], self.ring.offsets[position + 1]):
                item = self.ring.ids[at]
                row: Index = self.ring.row_of[item]
                if (
                    self.ring.counts[item] >= least
                    and not self.ring.holds(row, self.position)
                    and self.table.misses_at_most(cover, row, count - least)
                ):
                    return True
        return False

    @cfunc
    @nogil
    @exceptval(-1)
    def record(self, size: Index, direction: Int) -> Int:
        held: Index = 0
        for wanted in range(len(self.required)):
            for place in range(size):
                held += self.path[place] == self.required[wanted]
        self.table.work += 8 * size + size * size // 16  # the ledger sorts by insertion
        if self.min_size <= size <= self.max_size and held == len(self.required) and self.table.work <= self.allowed:
            self.ledger.toggle(self.path, size, direction)
        return 0

    @cfunc
    @exceptval(-1)
    def settle(self) -> Index:
        """Write out the ledger's net changes, each with its count now; return how many."""
        if self.used + self.ledger.used > len(self.output):
            self.output = grown(self.output, self.used + self.ledger.used)
        scratch = self.ring.rows
        self.table.reserve(scratch + 1, 0)
        changes: Index = 0
        entry: Index = 0
        while entry < self.ledger.used:
            size: Index = self.ledger.entries[entry + 1]
            if self.ledger.entries[entry]:
                cover = row = self.ring.row_of[self.ledger.entries[entry + 2]]
                for place in range(size):
                    if place > 1:
                        self.table.intersect(cover, row, scratch)
                        cover = scratch
                    row = self.ring.row_of[self.ledger.entries[entry + 2 + place]]
                    self.output[self.used + 2 + place] = 2 * self.ledger.entries[entry + 2 + place]
                count = self.table.count_shared(cover, row)
                self.output[self.used] = count if self.ledger.entries[entry] > 0 else ~count
                self.output[self.used + 1] = size
                self.used += 2 + size
                changes += 1
            entry += 2 + size
        self.ledger.clear()
        return changes
