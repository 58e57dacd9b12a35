"""One item's own transactions: who its frequent partners are, and their bit-sequences over just those.

Such bit-sequences are a few words long where the window's would be hundreds. They are first laid out as a
grid, with a column for each possible partner and a line for each 64 transactions, which is quick to count.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, bint, cast, declare, gil, int as Int, ulonglong as Word
from cython.cimports.mfistream.kernels.bitwise import BitTable, count_columns

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.ranking import Ranking

LANES = declare(cython.const[Index], 8)
DEEP = declare(cython.const[Index], 255)
# Clearing and counting a cell of the grid costs about this many times less than shortlisting an item seen.
CELLS_AN_ITEM = declare(cython.const[Index], 6)


class Projection:
    """A root's partners are the more frequent items or, with `whole_rows`, all items."""

    def __init__(self, ranking: Ranking, whole_rows: bint) -> None:
        self.rows, self.occurrences = ranking.rows, ranking.occurrences
        self.starts, self.depths = ranking.starts, ranking.depths
        self.whole_rows = whole_rows
        self.stride = min(4, ranking.mean_length * (2 + whole_rows) // 2 // LANES + 1) * LANES
        self.seen = zeros("i", 1 << 14)  # column * 64 + bit, for each item in the root's rows
        self.word_ends = zeros("i", (self.starts[1] if ranking.size else 0) // 64 + 1)
        self.tallies = zeros("i", ranking.size)
        self.candidates = zeros("i", ranking.size + 2)
        self.column_of = zeros("i", ranking.size)
        self.columns = zeros("i", ranking.size + LANES)
        self.partners = zeros("i", ranking.size + LANES)
        self.counts = zeros("Q", ranking.size + LANES)
        self.grid = zeros("Q", 1 << 12)

    def find_partners(self, root: Index, least: Index) -> Index:
        """List the ranks that occur with `root` at least `least` times; return how many."""
        self.count = self.starts[root + 1] - self.starts[root]
        self.words = (self.count + 63) // 64
        used = self.read_rows(root)
        columns: Index = len(self.tallies) if self.whole_rows else root
        long_tailed: bint = columns * (self.words + 2) > CELLS_AN_ITEM * used
        if long_tailed:
            columns = self.shortlist(used, least)
        self.width = (columns + 7) // 8 * 8
        self.fill_grid()
        count_columns(self.grid, self.words, self.width, self.counts)
        size: Index = 0
        for column in range(cast(Index, long_tailed), columns):
            self.columns[size] = column
            size += self.counts[column] >= cast(Word, least)
        for partner in range(size):
            self.partners[partner] = (
                self.candidates[self.columns[partner]] if long_tailed else self.columns[partner]
            )
        self.size = size
        return size

    def read_rows(self, root: Index) -> Index:
        # Whole lanes are copied and only the wanted ones are kept: a loop that stopped at the right place
        # would be mispredicted once a row.
        lanes = declare(Int[8])
        used: Index = 0
        first: Index = self.starts[root]
        for position in range(self.count):
            row: Index = self.occurrences[first + position]
            length: Index = self.rows[row] if self.whole_rows else self.depths[first + position]
            while length >= DEEP and not self.whole_rows and self.rows[row + 1 + length] != root:
                length += 1
            if used + length + 4 * LANES > len(self.seen):
                with gil:
                    self.seen = grown(self.seen, used + length + 4 * LANES)
            bit: Int = position & 63
            done: Index = 0
            while done < max(length, self.stride):
                for lane in range(LANES):
                    lanes[lane] = self.rows[row + 1 + done + lane]
                for lane in range(LANES):
                    self.seen[used + done + lane] = lanes[lane] << 6 | bit
                done += LANES
            used += length
            self.word_ends[position >> 6] = used
        return used

    def shortlist(self, used: Index, least: Index) -> Index:
        """Give columns from 1 to the items seen `least` times, and column 0 to all the rest; return how many."""
        columns: Index = 1
        for at in range(used):
            rank = self.seen[at] >> 6
            self.tallies[rank] += 1
            self.candidates[columns] = rank
            columns += self.tallies[rank] == least
        for column in range(1, columns):
            self.column_of[self.candidates[column]] = column
        for at in range(used):
            rank = self.seen[at] >> 6
            self.tallies[rank] = 0
            self.seen[at] = self.column_of[rank] << 6 | self.seen[at] & 63
        for column in range(1, columns):
            self.column_of[self.candidates[column]] = 0
        return columns

    def fill_grid(self) -> Int:
        if self.words * self.width > len(self.grid):
            with gil:
                self.grid = zeros("Q", 2 * self.words * self.width)
        start: Index = 0
        for word in range(self.words):
            line = word * self.width
            for column in range(self.width):
                self.grid[line + column] = 0
            stop: Index = self.word_ends[word]
            for at in range(start, stop):
                self.grid[line + (self.seen[at] >> 6)] |= cast(Word, 1) << (self.seen[at] & 63)
            start = stop
        return 0

    def count_of(self, partner: Index) -> Index:
        return self.counts[self.columns[partner]]

    def write_bits(self, table: BitTable) -> Int:
        """Make each partner's bit-sequence the table's row of the same number."""
        table.blocks = (self.words + 7) // 8
        table.reserve(self.size, 0)
        width = table.width()
        for partner in range(self.size):
            for word in range(8):
                table.words[(partner + 1) * width - 8 + word] = 0
            for word in range(self.words):
                table.words[partner * width + word] = self.grid[word * self.width + self.columns[partner]]
        return 0
