"""A span rewritten for the search: frequent items become ranks, the most frequent first."""

import cython
from cython import Py_ssize_t as Index, int as Int, uchar as Byte
from cython import cclass, cfunc, declare, exceptval, final, nogil

from mfistream.kernels.buffers import zeros
from mfistream.kernels.mining.ordering import pick
from mfistream.model.span import Span

SLACK = declare(cython.const[Index], 64)  # `projection` and `edges` read whole lanes, past the last value
DEEP = declare(cython.const[Index], 255)


@cfunc
@nogil
@exceptval(check=False)
def append_rank(
    rows: Int[::1], occurrences: Int[::1], depths: Byte[::1], rank: Int, start: Index, stop: Index
) -> cython.void:
    for at in range(start, stop):
        row: Index = occurrences[at]
        depth: Index = rows[row]
        depths[at] = min(depth, DEEP)
        rows[row] = depth + 1
        rows[row + 1 + depth] = rank


@final
@cclass
class Ranking:
    """Each row is a length and then that many ranks, rising.

    `occurrences[starts[rank]:starts[rank + 1]]` says where the rows that hold `rank` begin, and `depths` how many
    ranks come before it in each, up to 255. Rows are filled rank by rank from those lists, which sorts them all
    without one comparison. Each window is the rows from its `window_starts` to its `window_stops`.
    """

    rows = declare(Int[::1], visibility="readonly")
    occurrences = declare(Int[::1], visibility="readonly")
    starts = declare(Int[::1], visibility="readonly")
    depths = declare(Byte[::1], visibility="readonly")
    window_starts = declare(object, visibility="readonly")
    window_stops = declare(object, visibility="readonly")
    transactions = declare(Index, visibility="readonly")
    mean_length = declare(Index, visibility="readonly")
    size = declare(Index, visibility="readonly")
    rank_of: Int[::1]
    listed: Int[::1]
    written: Int[::1]

    def __init__(self, span: Span, ranked: Int[::1], counts: Int[::1]) -> None:
        transactions = span.transactions
        self.size = len(ranked)
        if self.size >= 1 << 25:  # a projection packs a rank and six bits into an Int
            raise MemoryError("a window may have 33 million frequent items at most")
        self.rank_of = zeros("i", len(counts))  # rank + 1, or 0 for an item with none
        self.starts = zeros("i", self.size + 1)
        self.listed = zeros("i", self.size + 1)
        self.written = zeros("i", self.size)
        for rank in range(self.size):
            self.rank_of[ranked[rank]] = rank + 1
            self.listed[rank + 1] = self.written[rank] = self.starts[rank]
            self.starts[rank + 1] = self.starts[rank] + counts[ranked[rank]]
        total: Index = self.starts[self.size]
        self.listed[0] = total  # a spare place that unranked items overwrite
        self.occurrences = zeros("i", total + SLACK)
        self.depths = zeros("B", total)
        self.transactions = transactions.size
        self.mean_length = total // max(1, transactions.size)
        self.rows = zeros("i", total + min(total, transactions.size) + SLACK)
        ids: Int[::1] = transactions.ids
        offsets: Int[::1] = transactions.offsets
        row_of: Int[::1] = zeros("i", len(offsets))
        if self.size:
            with nogil:
                self.fill(ids, offsets, row_of)
        self.window_starts, self.window_stops = pick(row_of, span.starts), pick(row_of, span.stops)

    @cfunc
    @nogil
    @exceptval(check=False)
    def fill(self, ids: Int[::1], offsets: Int[::1], row_of: Int[::1]) -> cython.void:
        stretch: Index = max(1 << 16, 8 * self.size)  # rows are finished while they are still in cache
        finished: Index = 0
        row: Index = 0
        for transaction in range(len(offsets) - 1):
            length: Index = 0
            for at in range(offsets[transaction], offsets[transaction + 1]):
                place = self.rank_of[ids[at]]
                listed = self.listed[place]
                self.listed[place] = listed + (place > 0)
                self.occurrences[listed] = row
                length += place > 0
            row += length + (length > 0)
            row_of[transaction + 1] = row
            if row - finished > stretch:
                self.write_rows()
                finished = row
        self.write_rows()

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_rows(self) -> cython.void:
        for rank in range(self.size):
            append_rank(self.rows, self.occurrences, self.depths, rank, self.written[rank], self.listed[rank + 1])
            self.written[rank] = self.listed[rank + 1]
