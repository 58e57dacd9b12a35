"""The depth-first search for frequent, closed and maximal itemsets.

Each frequent item is the root of the itemsets in which it is the rarest. At a node, the table's entries from
`start` to `middle` may extend the path. Those from `middle` to `stop` belong to other branches, and are
carried along only to judge closedness and maximality, so roots need nothing from each other and can run on
any thread. An item in every transaction of a node (a perfect extension) is never branched on: it joins the
path, as an optional member when all frequent itemsets are wanted.
"""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, bint, int as Int
from cython import cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.bitwise import BitTable
from cython.cimports.mfistream.kernels.harvest import Harvest
from cython.cimports.mfistream.kernels.projection import Projection

from mfistream.kernels.buffers import grown, zeros

LANES = declare(cython.const[Index], 16)
BEYOND = declare(cython.const[Int], 0x7FFFFFFF)
WORK_BETWEEN_POLLS = declare(cython.const[Index], 1 << 24)


@final
@cclass
class Search:
    projection: Projection
    table: BitTable
    harvest: Harvest
    poll: Callable[[], None]
    labels: Int[::1]
    members: Int[::1]
    paths: Int[::1]
    closed: bint
    maximal: bint
    min_count: Index
    shared: Index
    required: Index
    longest: Index

    def __init__(
        self,
        projection: Projection,
        labels: Int[::1],
        shared: Int[::1],
        target: str,
        harvest: Harvest,
        poll: Callable[[], None],
    ) -> None:
        """`labels` are by rank. `shared` lists, in order, the members that are in every transaction."""
        self.projection = projection
        self.table = BitTable()
        self.harvest = harvest
        self.poll = poll
        self.labels = labels
        self.members = zeros("i", len(labels))  # by row of the table
        self.closed = target != "all"
        self.maximal = target == "maximal"
        self.min_count = harvest.floor
        self.shared = self.required = self.longest = len(shared)
        # A path is its members in item order, between a zero and a run of BEYOND.
        self.paths = zeros("i", 2 * self.shared + 1024)
        for at in range(self.shared + 2 * LANES):
            self.paths[LANES + at] = shared[at] if at < self.shared else BEYOND
        for at in range(self.shared):
            self.required -= shared[at] & 1

    def take_shared(self, count: Index) -> None:
        """Harvest the family that all `count` transactions hold."""
        if not (self.maximal and len(self.labels)):
            self.emit(count, LANES, self.shared, self.shared - self.required)

    def explore(self, roots: range) -> None:
        root: Index = roots.start
        step: Index = roots.step
        remaining: Index = len(roots)
        with nogil:
            for _ in range(remaining):
                self.explore_root(root)
                root += step

    @cfunc
    @nogil
    @exceptval(-1)
    def explore_root(self, root: Index) -> Int:
        count: Index = self.projection.stops[root] - self.projection.starts[root]
        if count < self.harvest.floor:
            return 0
        partners = self.projection.find_partners(root, self.least())
        self.table.work += 16 * count
        self.poll_if_due()
        self.table.reserve(0, partners)
        middle = self.push_partners(0, 0, root)
        stop = self.push_partners(middle, root + 1, len(self.labels))
        if self.closed and self.is_covered(-1, count, middle, stop):
            return 0
        if middle and (self.closed or (middle > 1 and self.required + 2 < self.harvest.max_size)):
            self.projection.write_bits(self.table)
        path = self.branch(LANES, self.shared, 2 * self.labels[root])
        return self.visit(count, -1, path, self.shared + 1, self.shared - self.required, 0, middle, stop)

    @cfunc
    @nogil
    @exceptval(check=False)
    def push_partners(self, top: Index, lowest: Index, beyond: Index) -> Index:
        for partner in range(self.projection.size):
            rank = self.projection.partners[partner]
            self.members[partner] = 2 * self.labels[rank]
            self.table.rows[top] = partner
            self.table.counts[top] = self.projection.count_of(partner)
            top += (lowest <= rank) & (rank < beyond)
        return top

    @cfunc
    @nogil
    @exceptval(-1)
    def visit(
        self,
        count: Index,
        cover: Index,
        path: Index,
        size: Index,
        optional: Index,
        start: Index,
        middle: Index,
        stop: Index,
    ) -> Int:
        """Harvest a node and search below it. Row `cover` marks its transactions; -1 is all of the root's."""
        first: Index = middle
        for entry in range(start, middle):
            if self.table.counts[entry] == count:
                self.insert(path, size, self.members[self.table.rows[entry]] + (not self.closed), path)
                size += 1
                optional += not self.closed
        for entry in range(middle - 1, start - 1, -1):
            if self.table.counts[entry] < count:
                first -= 1
                self.settle(entry, first, middle)
        if not self.maximal or (first == stop and not self.has_outsider(cover, count, self.min_count)):
            self.emit(count, path, size, optional)
        if first == middle or size - optional >= self.harvest.max_size:
            return 0
        self.poll_if_due()
        below = max(cover + 1, self.projection.size)
        self.table.reserve(below + 1, 2 * stop - first)
        if self.maximal and self.takes_all(cover, below, path, size, first, middle, stop):
            return 0

        last_step: bint = size - optional + 1 == self.harvest.max_size
        for entry in range(middle - 1, first - 1, -1):
            narrowed: Index = self.table.counts[entry]
            if narrowed < self.harvest.floor or size + 1 + entry - first < self.harvest.min_size:
                continue
            row: Index = self.table.rows[entry]
            new_middle = new_stop = stop
            if self.closed or (entry > first and not last_step):
                self.table.intersect(row if cover < 0 else cover, row, below)
                new_middle = new_stop = self.table.sift(below, first, entry, stop, self.least())
                if self.closed:
                    new_stop = self.table.sift(below, entry + 1, stop, new_middle, self.least())
                    if self.is_covered(below, narrowed, new_middle, new_stop):
                        continue
            longer = self.branch(path, size, self.members[row])
            self.visit(narrowed, below, longer, size + 1, optional, stop, new_middle, new_stop)
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def takes_all(
        self, cover: Index, below: Index, path: Index, size: Index, first: Index, middle: Index, stop: Index
    ) -> Int:
        """If the path is frequent with every extension at once, nothing else below it can be maximal."""
        row: Index = self.table.rows[middle - 1]
        count: Index = self.table.counts[middle - 1]
        self.table.intersect(row if cover < 0 else cover, row, below)
        for entry in range(middle - 2, first - 1, -1):
            count = self.table.count_shared(below, self.table.rows[entry])
            if count < self.min_count:
                return False
            self.table.intersect(below, self.table.rows[entry], below)
        if (
            count >= self.harvest.floor
            and self.table.sift(below, middle, stop, stop, self.min_count) == stop
            and not self.has_outsider(below, count, self.min_count)
        ):
            for entry in range(first, middle):
                self.insert(path, size + entry - first, self.members[self.table.rows[entry]], path)
            self.emit(count, path, size + middle - first, 0)
        return True

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def poll_if_due(self) -> Int:
        if self.table.work > WORK_BETWEEN_POLLS:
            self.table.work = 0
            with gil:
                self.poll()
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def least(self) -> Index:
        # An extension below the floor is not wanted itself, but still keeps its subsets from being maximal.
        return self.min_count if self.maximal else self.harvest.floor

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_covered(self, cover: Index, count: Index, middle: Index, stop: Index) -> bint:
        """Whether another branch's item is in all `count` transactions, so that nothing here is closed."""
        covered: bint = False
        for entry in range(middle, stop):
            covered |= self.table.counts[entry] == count
        return covered or self.has_outsider(cover, count, count)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def has_outsider(self, cover: Index, count: Index, least: Index) -> bint:
        return self.projection.has_outsider(self.table, cover, count, least)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def settle(self, entry: Index, place: Index, middle: Index) -> cython.void:
        """Move an entry among those from `place` to `middle`, which are in falling order of count."""
        row, count = self.table.rows[entry], self.table.counts[entry]
        while place + 1 < middle and self.table.counts[place + 1] > count:
            self.table.rows[place] = self.table.rows[place + 1]
            self.table.counts[place] = self.table.counts[place + 1]
            place += 1
        self.table.rows[place] = row
        self.table.counts[place] = count

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def branch(self, path: Index, size: Index, member: Int) -> Index:
        """Copy a path further up the stack, with one more member; return where."""
        longer = path + (size // LANES + 3) * LANES
        room = longer + size + self.projection.size + 3 * LANES
        if room > len(self.paths):
            with gil:
                self.paths = grown(self.paths, room)
        self.paths[longer - 1] = 0
        self.insert(path, size, member, longer)
        return longer

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def insert(self, path: Index, size: Index, member: Int, target: Index) -> cython.void:
        # Each place takes the middle one of its old value, its left neighbour and the member: no branches.
        lanes = declare(Int[16])
        at: Index = size // LANES * LANES
        for lane in range(LANES):
            self.paths[target + at + LANES + lane] = BEYOND
        while at >= 0:
            for lane in range(LANES):
                lanes[lane] = max(self.paths[path + at + lane - 1], min(self.paths[path + at + lane], member))
            for lane in range(LANES):
                self.paths[target + at + lane] = lanes[lane]
            at = -1 if target == path and self.paths[path + at - 1] < member else at - LANES

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def emit(self, count: Index, path: Index, size: Index, optional: Index) -> Int:
        if size > self.longest and not self.closed and not self.harvest.top:
            self.longest = size  # all of its subsets are frequent, so they alone may be too many
            self.harvest.check(self.harvest.subsets(self.required, size - self.required))
        target = self.harvest.admit(count, size, optional)
        lanes = declare(Int[16])
        at: Index = 0
        while target >= 0 and at < size:
            for lane in range(LANES):
                lanes[lane] = self.paths[path + at + lane]
            for lane in range(LANES):
                self.harvest.page[target + at + lane] = lanes[lane]
            at += LANES
        return 0
