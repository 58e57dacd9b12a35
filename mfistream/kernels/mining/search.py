"""The depth-first search for frequent, closed and maximal itemsets.

Each frequent item is the root of the itemsets in which it is the rarest. At a node, the table's entries from
`start` to `middle` may extend the path. Those from `middle` to `stop` belong to other branches, and are
carried along only to judge closedness and maximality, so roots need nothing from each other and can run on
any thread. An item in every transaction of a node (a perfect extension) is never branched on: it joins the
path, as an optional member when all frequent itemsets are wanted.

The search runs once over a span of windows. What is frequent, or closed, in one of them is so in the span, so it
meets all of those itemsets. `Phases` then says what each is in every window, and drops what is frequent in none.

Where only itemsets with one of some anchors are wanted, the anchors come first in every order. A node then has all
those that can still join it among its entries, and is dropped if it has none, so just the wanted itemsets and their
subsets are found.

Work is counted in a unit of about one AND of 512 bits, and depends on the roots alone, not on who explores them.
"""

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, bint, int as Int, longlong as Long, uchar as Byte
from cython import cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable
from cython.cimports.mfistream.kernels.mining.sink import Sink
from cython.cimports.mfistream.kernels.mining.histories import HistoryWriter
from cython.cimports.mfistream.kernels.mining.ordering import sort_span
from cython.cimports.mfistream.kernels.mining.phases import Phases
from cython.cimports.mfistream.kernels.mining.projection import Projection

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.windows.offsets import lowest

# Paths are copied in whole lanes, as a loop that stopped at the right member would be mispredicted once a node. So
# `paths` and the sink's page must have a lane to spare after whatever is written.
LANES = declare(cython.const[Index], 16)
BEYOND = declare(cython.const[Int], 0x7FFFFFFF)
FEW = declare(cython.const[Index], 64)  # more members than this are sorted into a path, not inserted one by one
NODE = declare(cython.const[Index], 11)  # values on the stack for each node
WORK_A_NODE = declare(cython.const[Index], 128)


@final
@cclass
class Search:
    projection: Projection
    table: BitTable
    phases: Phases
    histories: HistoryWriter
    sink: Sink
    check_in: Callable[[int, int], None]
    labels: Int[::1]
    members: Int[::1]
    paths: Int[::1]
    stack: Long[::1]
    next_twins: Int[::1]
    twins: Int[::1]
    is_anchor: Byte[::1]
    closed: bint
    maximal: bint
    stacked: Index
    credit: Index
    min_count: Index
    shortest: Index
    shared: Index
    required: Index
    longest: Index
    first_root: Index

    def __init__(
        self,
        projection: Projection,
        phases: Phases,
        labels: Int[::1],
        shared: Int[::1],
        next_twins: Int[::1],
        is_anchor: Byte[::1],
        histories: HistoryWriter,
        sink: Sink,
        check_in: Callable[[int, int], None],
        credit: Index,
    ) -> None:
        """`labels` are by rank. `shared` lists, in order, the members that are in every transaction.

        `next_twins`, unless empty, chains to each label the unranked ones that go wherever it does.
        `is_anchor`, unless empty, is by label.
        `check_in` is told the work done and the values stored, whenever the work exceeds `credit`.
        """
        self.projection, self.phases, self.table = projection, phases, phases.table
        self.histories, self.sink = histories, sink
        self.check_in, self.credit = check_in, credit
        self.labels = labels
        self.members = zeros("i", len(labels))  # by row of the table
        self.next_twins, self.is_anchor = next_twins, is_anchor
        self.twins = zeros("i", len(next_twins))
        self.stack = zeros("q", 32 * NODE)
        self.stacked = 0
        self.closed, self.maximal = phases.closed, phases.maximal
        self.min_count = lowest(phases.window_thresholds)
        self.shortest = sink.min_size  # the least length of a path that is wanted, once its twins have joined it
        for at in range(len(next_twins)):
            self.shortest -= next_twins[at] > 0
        self.shared = self.required = self.longest = len(shared)
        # A path is its members in item order, between a zero and a run of BEYOND.
        self.paths = zeros("i", 3 * self.shared + 1024)
        for at in range(self.shared):
            self.paths[LANES + at] = shared[at]
            self.required -= shared[at] & 1
        self.end_path(LANES, self.shared)
        self.copy_required(LANES, self.shared, self.above(LANES, self.shared))
        self.first_root = max(0, self.shortest - self.shared - 1)
        if self.required >= sink.max_size:
            self.first_root = len(labels)
        while self.maximal and phases.windows == 1 and projection.are_together(self.first_root + 2, self.min_count):
            self.first_root += 1  # the next rank extends all that this root could find

    def take_shared(self, starts: Int[::1], stops: Int[::1]) -> None:
        """Emit the family that all transactions hold, in the windows from `starts` to `stops`."""
        self.phases.open_all(starts, stops)
        if not self.closed and self.phases.judge():
            self.emit(LANES, self.shared, self.shared - self.required)
        self.report()

    def explore(self, roots: range) -> None:
        root: Index = roots.start
        step: Index = roots.step
        remaining: Index = len(roots)
        with nogil:
            for _ in range(remaining):
                self.visit_root(root)
                while self.stacked:
                    self.descend()
                root += step
        self.report()

    @cfunc
    @nogil
    @exceptval(-1)
    def visit_root(self, root: Index) -> Int:
        count: Index = self.projection.starts[root + 1] - self.projection.starts[root]
        if count < self.sink.floor or root < self.first_root or not self.phases.open_root(root):
            return 0
        self.report_if_due()
        if self.is_last_step(self.required):
            path = self.branch(self.above(LANES, self.shared), self.required, 2 * self.labels[root])
            return self.emit(path, self.required + 1, 0) if self.phases.judge() else 0
        path = self.branch(LANES, self.shared, 2 * self.labels[root])
        if self.is_beaten(count, path, self.shared + 1, self.required + 1):
            return 0
        partners = self.projection.find_partners(root, self.least())
        self.table.work += self.projection.work
        self.table.reserve(0, partners)
        middle = self.push_partners(0, 0, root)
        stop = self.push_partners(middle, root + 1, len(self.labels))
        if self.closed and self.is_covered(-1, count, middle, stop):
            return 0
        if len(self.is_anchor) and self.lacks_an_anchor(path, self.shared + 1, 0, middle):
            return 0
        if self.has_phases() or (middle and (self.closed or (middle > 1 and self.required + 2 < self.sink.max_size))):
            self.projection.write_bits(self.table)
        return self.visit(count, -1, path, self.shared + 1, self.shared - self.required, 0, middle, stop)

    @cfunc
    @nogil
    @exceptval(check=False)
    def push_partners(self, top: Index, first: Index, beyond: Index) -> Index:
        """Make entries, from `top`, of the root's partners whose ranks are from `first` to `beyond`; return the end."""
        for partner in range(self.projection.size):
            rank = self.projection.partners[partner]
            self.members[partner] = 2 * self.labels[rank]
            self.table.rows[top] = partner
            self.table.counts[top] = self.projection.count_of(partner)
            top += (first <= rank) & (rank < beyond)
        return top

    @cfunc
    @inline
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
        """Emit the open itemset, and stack it if it has branches. Row `cover` marks its transactions; -1 is all."""
        if start < stop and (self.closed or self.has_phases()):
            kept = self.phases.weigh(cover, count, start, middle, start)
            middle, stop = kept, self.phases.weigh(cover, -1, middle, stop, kept)
        perfect = self.absorb(path, size, start, middle, count)
        size += perfect
        optional += 0 if self.closed else perfect
        self.table.work += 2 * (middle - start)
        first: Index = middle  # the other entries are sorted, so that the rarest are tried first and prune the most
        for entry in range(middle - 1, start - 1, -1):
            if self.table.counts[entry] < count:
                first -= 1
                self.settle(entry, first, middle)
        if self.is_wanted(count, cover):
            self.emit(path, size, optional)
        if first == middle or size - optional >= self.sink.max_size:
            return 0
        if len(self.is_anchor):
            self.put_anchors_first(first, middle)
        below = max(cover + 1, self.projection.size)
        self.table.reserve(below + 1, 2 * stop - first)
        last: Index = first + max(0, self.shortest - size - 1)
        first_phase, stop_phase = self.phases.start, self.phases.stop
        if self.maximal:
            last = max(last, self.last_maximal_branch(cover, below, path, size, first, middle, stop))
        if optional and self.is_last_step(size - optional):
            self.copy_required(path, size, path)
            size, optional = size - optional, 0
        at = self.stacked  # a stack of our own, since recursion as deep as a long transaction would overflow C's
        if at + NODE > len(self.stack):
            with gil:
                self.stack = grown(self.stack, at + NODE)
        self.stack[at], self.stack[at + 1], self.stack[at + 2] = middle - 1, first, last
        self.stack[at + 3], self.stack[at + 4], self.stack[at + 5] = stop, cover, below
        self.stack[at + 6], self.stack[at + 7], self.stack[at + 8] = path, size, optional
        self.stack[at + 9], self.stack[at + 10] = first_phase, stop_phase
        self.stacked += NODE
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def descend(self) -> Int:
        """Visit the top node's next branches, from the rarest down to entry `last`, until one is stacked itself."""
        at = self.stacked - NODE
        following, first, last = self.stack[at], self.stack[at + 1], self.stack[at + 2]
        stop, cover, below = self.stack[at + 3], self.stack[at + 4], self.stack[at + 5]
        path, size, optional = self.stack[at + 6], self.stack[at + 7], self.stack[at + 8]
        first_phase, stop_phase = self.stack[at + 9], self.stack[at + 10]
        last_step = self.is_last_step(size - optional)
        entry: Index
        for entry in range(following, last - 1, -1):
            narrowed: Index = self.table.counts[entry]
            if narrowed < self.sink.floor:
                continue
            self.report_if_due()
            row: Index = self.table.rows[entry]
            longer = self.branch(path, size, self.members[row])
            if self.is_beaten(narrowed, longer, size + 1, size - optional + 1):
                continue
            self.table.work += WORK_A_NODE
            new_middle: Index = stop
            new_stop: Index = stop
            extends: bint = self.closed or (entry > first and not last_step)
            if extends or stop_phase - first_phase > 1:
                self.table.intersect(row if cover < 0 else cover, row, below)
                if self.phases.is_mostly_unmoved and self.phases.is_unmoved(below, narrowed):
                    continue
            if extends:
                new_middle = new_stop = self.table.sift(below, first, entry, stop, self.least())
                if self.closed:
                    new_stop = self.table.sift(below, entry + 1, stop, new_middle, self.least())
                    if self.is_covered(below, narrowed, new_middle, new_stop):
                        continue
            if len(self.is_anchor) and self.lacks_an_anchor(longer, size + 1, stop, new_middle):
                continue
            if not self.phases.open(below, narrowed, first_phase, stop_phase):
                continue
            self.visit(narrowed, below, longer, size + 1, optional, stop, new_middle, new_stop)
            if self.stacked > at + NODE:
                self.stack[at] = entry - 1
                return 0
        self.stacked = at
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def last_maximal_branch(
        self, cover: Index, below: Index, path: Index, size: Index, first: Index, middle: Index, stop: Index
    ) -> Index:
        """The path is frequent with all the entries up to some one, which so extends all that earlier ones lead to.

        If that is every entry, emit the whole and return `middle`, which leaves no branch.
        """
        row: Index = self.table.rows[first]
        count: Index = self.table.counts[first]
        self.table.intersect(row if cover < 0 else cover, row, below)
        for entry in range(first + 1, middle):
            self.table.work += 2 * self.table.blocks + 2
            count = self.table.count_shared(below, self.table.rows[entry])
            if count < self.min_count or not self.phases.keeps_up(below, self.table.rows[entry]):
                return entry - 1
            self.table.intersect(below, self.table.rows[entry], below)
        if count >= self.sink.floor and self.phases.open(below, count, self.phases.start, self.phases.stop):
            self.phases.weigh(below, -1, stop, self.table.sift(below, middle, stop, stop, self.min_count), stop)
            if self.is_wanted(count, below):
                self.emit(path, size + self.absorb(path, size, first, middle, 0), 0)
        return middle

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_wanted(self, count: Index, cover: Index) -> bint:
        """Judge the open itemset in each phase, by its rivals and then by the outsiders; return if it passes in any."""
        if not self.phases.judge():
            return False
        if not self.closed or (self.maximal and not self.has_outsider(cover, count, self.min_count)):
            return True
        if not self.has_phases():
            return not self.maximal  # outsiders were looked for in the whole, by `is_covered` or just now
        is_wanted: bint = False
        witness: Index = BEYOND  # a window that holds the rows up to this one has no outsider in all of them
        for phase in range(self.phases.stop - 1, self.phases.start - 1, -1):
            own: Index = self.phases.counts[phase]
            if own >= 0 and self.phases.ranges.highs[phase] <= witness:
                least: Index = self.phases.thresholds[phase] if self.maximal else own
                if self.projection.has_outsider(self.table, cover, self.phases.ranges.lows[phase], own, least):
                    self.phases.counts[phase] = ~own
                else:
                    is_wanted, witness = True, BEYOND if self.maximal else self.projection.last_read
        return is_wanted

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def report_if_due(self) -> Int:
        if self.table.work > self.credit:
            with gil:
                self.report()
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def has_phases(self) -> bint:
        return self.phases.stop - self.phases.start > 1

    def report(self) -> None:
        self.check_in(self.table.work, self.sink.values)
        self.table.work = self.sink.values = 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_last_step(self, required: Index) -> bint:
        """Whether one more member fills an itemset, which then has no use for optional ones or for extensions."""
        return not self.closed and required + 1 == self.sink.max_size

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_beaten(self, count: Index, path: Index, size: Index, required: Index) -> bint:
        """Whether the path's `required` members, and so all below them, lose a tie with the sink's bar."""
        if not len(self.sink.bar) or count > self.sink.bar[0]:
            return False
        if required != self.sink.bar[1]:
            return required > self.sink.bar[1]
        rival: Index = 2
        for at in range(path, path + size):
            if not self.paths[at] & 1:
                if self.paths[at] != self.sink.bar[rival]:
                    return self.paths[at] > self.sink.bar[rival]
                rival += 1
        return False

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def least(self) -> Index:
        # An extension below the floor is not wanted itself, but still keeps its subsets from being maximal.
        return self.min_count if self.maximal else self.sink.floor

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
        return self.projection.has_outsider(self.table, cover, 0, count, least)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def settle(self, entry: Index, place: Index, middle: Index) -> cython.void:
        """Move an entry among those from `place` to `middle`, which are in falling order of count."""
        row, count, start = self.table.rows[entry], self.table.counts[entry], place
        while place + 1 < middle and self.table.counts[place + 1] > count:
            self.table.rows[place] = self.table.rows[place + 1]
            self.table.counts[place] = self.table.counts[place + 1]
            place += 1
        self.table.work += place - start
        self.table.rows[place] = row
        self.table.counts[place] = count

    @cfunc
    @nogil
    @exceptval(check=False)
    def lacks_an_anchor(self, path: Index, size: Index, start: Index, stop: Index) -> bint:
        """Whether there is no anchor in the path, or among the entries that may extend it."""
        anchors: Index = 0
        for at in range(path, path + size):
            anchors += self.is_anchor[self.paths[at] >> 1]
        for entry in range(start, stop):
            anchors += self.is_anchor[self.members[self.table.rows[entry]] >> 1]
        return not anchors

    @cfunc
    @nogil
    @exceptval(check=False)
    def put_anchors_first(self, start: Index, stop: Index) -> cython.void:
        """The others stay in their order."""
        top: Index = stop - 1
        for entry in range(stop - 1, start - 1, -1):
            row, count = self.table.rows[entry], self.table.counts[entry]
            if not self.is_anchor[self.members[row] >> 1]:
                self.table.rows[entry], self.table.counts[entry] = self.table.rows[top], self.table.counts[top]
                self.table.rows[top], self.table.counts[top] = row, count
                top -= 1

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def branch(self, path: Index, size: Index, member: Int) -> Index:
        """Copy a path further up the stack, with one more member; return where."""
        longer = self.above(path, size)
        room = longer + size + len(self.labels) + 3 * LANES
        self.table.work += 20 + size // 4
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
    def above(self, path: Index, size: Index) -> Index:
        """Where the next path may start: past this one's last lane, its lane of BEYOND, and the next one's zero."""
        return path + (size // LANES + 3) * LANES

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def end_path(self, path: Index, size: Index) -> cython.void:
        for lane in range(LANES):
            self.paths[path + size + lane] = BEYOND

    @cfunc
    @nogil
    @exceptval(check=False)
    def copy_required(self, path: Index, size: Index, target: Index) -> cython.void:
        required: Index = 0
        for at in range(path, path + size):
            member = self.paths[at]
            self.paths[target + required] = member
            required += ~member & 1
        self.end_path(target, required)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def absorb(self, path: Index, size: Index, start: Index, stop: Index, least: Index) -> Index:
        """Add to the path the entries whose count reaches `least`; return how many."""
        added: Index = 0
        for entry in range(start, stop):
            if self.table.counts[entry] >= least:
                member: Int = self.members[self.table.rows[entry]] + (not self.closed)
                if added < FEW:
                    self.insert(path, size + added, member, path)
                    self.table.work += 4 + size // 8
                else:
                    self.paths[path + size + added] = member
                added += 1
        if added > FEW:
            self.table.work += 2 * sort_span(self.paths, path, path + size + added)
            self.end_path(path, size + added)
        return added

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def insert(self, path: Index, size: Index, member: Int, target: Index) -> cython.void:
        # Each place takes the middle one of its old value, its left neighbour and the member: no branches. That needs
        # a zero before the path and BEYOND after it. It goes from the last lane, so that `target` may be `path`.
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
    def emit(self, path: Index, size: Index, optional: Index) -> Int:
        if size > self.longest and not self.closed and not self.sink.top:
            self.longest = size  # all of its subsets are frequent, so they alone may be too many
            self.sink.check(self.sink.subsets(self.required, size - self.required))
        history = self.histories.write(self.phases)
        if history < 0:
            return 0
        twins = self.list_twins(path, size) if len(self.twins) else 0
        target = self.sink.start_record(history, size + twins, optional)
        self.table.work += size + 4 * twins
        lanes = declare(Int[16])
        at: Index = 0
        while target >= 0 and at < size:
            for lane in range(LANES):
                lanes[lane] = self.paths[path + at + lane]
            for lane in range(LANES):
                self.sink.page[target + at + lane] = lanes[lane]
            at += LANES
        if target >= 0 and twins:
            for at in range(twins):
                self.sink.page[target + size + at] = self.twins[at]
            self.table.work += 4 * sort_span(self.sink.page, target, target + size + twins)
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def list_twins(self, path: Index, size: Index) -> Index:
        listed: Index = 0
        for at in range(path, path + size):
            label = self.next_twins[self.paths[at] >> 1]
            while label:
                self.twins[listed] = 2 * label
                listed += 1
                label = self.next_twins[label]
        return listed
