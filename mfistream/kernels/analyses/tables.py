"""Records as the columns of a table."""

from cython import Py_ssize_t as Index, double, int as Int, longlong as Long
from cython import cclass, cfunc, declare, exceptval, final
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, p_value, support

from mfistream.kernels.buffers import zeros


@final
@cclass
class Tabulator:
    """Is given pages that have one record a row: `rows` in all, with `members` items between them.

    A rule has two sides, and two counts after its members. Its `measures` are the first so many of count, support,
    confidence, lift, leverage, conviction and p.
    """

    has_left = declare(object, visibility="readonly")
    counts = declare(object, visibility="readonly")
    ratios: double[::1]
    labels: list
    offsets: list
    rows: Index
    done: Index
    measures: Index
    total: double

    def __init__(self, rows: Index, members: Index, sides: Index, measures: Index, total: double) -> None:
        self.rows, self.done, self.measures, self.total = rows, 0, measures, total
        self.has_left, self.counts = zeros("i", rows), zeros("q", rows)
        self.ratios = zeros("q", rows * (measures - 1) + 1).cast("B").cast("d")
        self.labels = [zeros("i", members + 1) for _ in range(sides)]
        self.offsets = [zeros("i", rows + 1) for _ in range(sides)]

    def add(self, records: Int[::1]) -> None:
        for side in range(len(self.labels)):
            self.add_members(records, side, self.labels[side], self.offsets[side])
        self.add_measures(records, self.has_left, self.counts)

    def sides(self) -> list[tuple[memoryview, memoryview]]:
        """The labels on each, and their offsets."""
        return [
            (labels[: offsets[self.rows]], offsets) for labels, offsets in zip(self.labels, self.offsets, strict=True)
        ]

    def other_measures(self) -> list[memoryview]:
        return [memoryview(self.ratios)[at * self.rows : (at + 1) * self.rows] for at in range(self.measures - 1)]

    @cfunc
    @exceptval(-1)
    def add_members(self, records: Int[::1], side: Int, labels: Int[::1], offsets: Int[::1]) -> Index:
        row: Index = self.done
        used: Index = offsets[row]
        trailing: Index = 2 * (len(self.labels) - 1)
        at: Index = 0
        while at < len(records):
            end: Index = at + 2 + records[at + 1]
            for member in range(at + 2, end):
                labels[used] = records[member] >> 1
                used += records[member] & 1 == side
            row, at = row + 1, end + trailing
            offsets[row] = used
        return 0

    @cfunc
    @exceptval(-1)
    def add_measures(self, records: Int[::1], has_left: Int[::1], counts: Long[::1]) -> Index:
        rows, total, ratios = self.rows, self.total, self.ratios
        at: Index = 0
        while at < len(records):
            row = self.done
            count: Int = max(records[at], ~records[at])
            has_left[row], counts[row], ratios[row] = records[at] < 0, count, support(count, total)
            at += 2 + records[at + 1]
            if self.measures > 2:
                left, right, at = records[at], records[at + 1], at + 2
                ratios[rows + row] = confidence(count, left)
                ratios[2 * rows + row] = lift(count, left, right, total)
                ratios[3 * rows + row] = leverage(count, left, right, total)
                ratios[4 * rows + row] = conviction(count, left, right, total)
                if self.measures > 6:
                    ratios[5 * rows + row] = p_value(count, left, right, total)
            self.done += 1
        return 0
