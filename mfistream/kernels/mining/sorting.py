"""Families of itemsets spelled out in item order, by walking the tree of their prefixes.

A cursor is a place in a family, all of whose members before it have been taken or left out. The cursors that have
taken the same members go together, and are dealt out by the member that each takes next.
"""

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, int as Int
from cython import cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.mining.ordering import sort_span

from mfistream.kernels.buffers import grown, zeros

END = declare(cython.const[Int], -1)
LANES = declare(cython.const[Index], 8)  # members copied at once, so `path` and `output` have so many to spare
GROUP = declare(cython.const[Index], 4)  # values on the stack for each group
WORTH_POLLING = declare(cython.const[Index], 1 << 22)


def spelled_out_size(records: Int[::1], trailing: Index) -> tuple[int, int, int]:
    """How many families these are, and how many records and values they stand for. Rules are no families."""
    families: Index = 0
    rows: Index = 0
    values: Index = 0
    at: Index = 0
    with nogil:
        while at < len(records):
            size: Index = records[at + 1]
            optional: Index = 0
            for member in range(at + 2, at + 2 + size):
                optional += records[member] & (not trailing)
            families += 1
            rows += 1 << optional
            values += (2 * (2 + size + trailing) - optional) << optional >> 1  # half of them lack each optional one
            at += 2 + size + trailing
    return families, rows, values


@final
@cclass
class RecordSorter:
    """In `families`, each is its members, an END, its count and its trailing values.

    A group that waits on the stack is where its `cursors` start and stop, its last member, and how many it has taken.
    """

    families: Int[::1]
    cursors: Int[::1]
    next_members: Int[::1]
    next_cursors: Int[::1]
    tallies: Int[::1]
    distinct: Int[::1]
    groups: Int[::1]
    path: Int[::1]
    output: Int[::1]
    starts: Int[::1]
    trailing: Index
    optional: Int  # the bit that marks an optional member
    used: Index
    roots: Index
    rows: Index
    waiting: Index

    def __init__(self, pages: list[memoryview], records: Index, trailing: Index, labels: Index) -> None:
        self.trailing, self.optional = trailing, 0 if trailing else 1
        values: Index = sum(map(len, pages))
        self.families, self.cursors = zeros("i", values), zeros("i", records + records // 2 + LANES)
        self.next_members, self.next_cursors = zeros("i", len(self.cursors)), zeros("i", len(self.cursors))
        self.tallies, self.distinct = zeros("i", 2 * labels), zeros("i", 2 * labels + 1)
        self.groups, self.path = zeros("i", 64 * GROUP), zeros("i", labels + LANES)
        self.used = self.roots = self.rows = self.waiting = 0
        for page in pages:
            self.take(page)

    def take(self, records: Int[::1]) -> None:
        at: Index = 0
        with nogil:
            while at < len(records):
                size: Index = records[at + 1]
                self.cursors[self.roots] = self.used
                self.roots += 1
                for place in range(size):
                    self.families[self.used + place] = records[at + 2 + place]
                self.families[self.used + size], self.families[self.used + size + 1] = END, records[at]
                for place in range(size + 2, size + 2 + self.trailing):
                    self.families[self.used + place] = records[at + place]
                self.used += 2 + size + self.trailing
                at += 2 + size + self.trailing

    def sort(self, rows: Index, values: Index, poll: Callable[[], None]) -> tuple[memoryview, memoryview]:
        """The records and their starts, given what `spelled_out_size` says of them."""
        result = zeros("i", values + LANES), zeros("i", rows + 1)
        self.output, self.starts = result
        steps: Index = 0
        with nogil:
            self.deal(0, self.roots, 0)
            while self.waiting:
                self.waiting -= GROUP
                top: Index = self.waiting
                start, stop, taken = self.groups[top], self.groups[top + 1], self.groups[top + 3]
                self.path[taken - 1] = self.groups[top + 2]
                self.deal(start, stop, taken)
                steps += stop - start + taken
                if steps > WORTH_POLLING:
                    steps = 0
                    with gil:
                        poll()
        return result[0][:values], result[1][:rows]

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def deal(self, start: Index, stop: Index, taken: Index) -> Int:
        """Write the group's itemset if a family can end here, and stack a group for each member that can come next."""
        if stop - start == 1:  # a family on its own needs no dealing up to its next optional member
            at: Index = self.cursors[start]
            while self.families[at] != END and not self.families[at] & self.optional:
                self.path[taken] = self.families[at]
                taken += 1
                at += 1
            if self.families[at] == END:
                self.write(at, taken)
                return 0
            self.cursors[start] = at
        moves: Index = 0
        kinds: Index = 0
        for cursor in range(start, stop):
            at = self.cursors[cursor]
            while self.families[at] != END:
                if moves == len(self.next_members):
                    with gil:
                        self.next_members, self.next_cursors = grown(self.next_members, 0), grown(self.next_cursors, 0)
                member: Int = self.families[at] & ~self.optional
                self.next_members[moves], self.next_cursors[moves], self.distinct[kinds] = member, at + 1, member
                moves += 1
                kinds += not self.tallies[member]
                self.tallies[member] += 1
                if member == self.families[at]:
                    break
                at += 1
            if self.families[at] == END:
                self.write(at, taken)
        return self.stack_groups(start, moves, kinds, taken + 1)

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def stack_groups(self, start: Index, moves: Index, kinds: Index, taken: Index) -> Int:
        """The new cursors take the place of the old, from `start`. The lowest member goes on top of both stacks."""
        if start + moves > len(self.cursors) or self.waiting + GROUP * kinds > len(self.groups):
            with gil:
                self.make_room(start + moves, self.waiting + GROUP * kinds)
        sort_span(self.distinct, 0, kinds)
        for kind in range(kinds - 1, -1, -1):
            member, top = self.distinct[kind], self.waiting
            self.groups[top], self.groups[top + 1] = start, start + self.tallies[member]
            self.groups[top + 2], self.groups[top + 3] = member, taken
            self.waiting += GROUP
            self.tallies[member], start = start, start + self.tallies[member]
        for move in range(moves):
            self.cursors[self.tallies[self.next_members[move]]] = self.next_cursors[move]
            self.tallies[self.next_members[move]] += 1
        for kind in range(kinds):
            self.tallies[self.distinct[kind]] = 0
        return 0

    def make_room(self, cursors: Index, groups: Index) -> None:
        if cursors > len(self.cursors):
            self.cursors = grown(self.cursors, cursors)
        if groups > len(self.groups):
            self.groups = grown(self.groups, groups)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write(self, end: Index, size: Index) -> cython.void:
        """The path, with the count of the family whose END is at `end`."""
        at: Index = self.starts[self.rows]
        self.output[at], self.output[at + 1] = self.families[end + 1], size
        lanes = declare(Int[8])
        done: Index = 0
        while done < size:  # whole lanes, running over into what is written next
            for lane in range(LANES):
                lanes[lane] = self.path[done + lane]
            for lane in range(LANES):
                self.output[at + 2 + done + lane] = lanes[lane]
            done += LANES
        for place in range(self.trailing):
            self.output[at + 2 + size + place] = self.families[end + 2 + place]
        self.rows += 1
        self.starts[self.rows] = at + 2 + size + self.trailing
