"""One item's own transactions: who its frequent partners are, and their bit-sequences over just those.

Such bit-sequences are a few words long where the window's would be hundreds. They are first laid out as a
grid, with a column for each possible partner and a line for each 64 transactions, which is quick to count.
"""

import cython
from cython import Py_ssize_t as Index, bint, int as Int, longlong as Long, ulonglong as Word
from cython import cast, declare, gil
from cython.cimports.mfistream.kernels.mining.bitwise import BitTable, count_columns
from cython.cimports.mfistream.kernels.mining.ordering import sort_span

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.mining.ranking import Ranking

LANES = declare(cython.const[Index], 8)
DEEP = declare(cython.const[Index], 255)  # as in `ranking`: a depth that did not fit in its byte
# Clearing and counting a cell of the grid costs about this many times less than shortlisting an item seen.
CELLS_AN_ITEM = declare(cython.const[Index], 6)
STEP = declare(cython.const[Index], 16)  # ranks copied at once. A ranking's SLACK must hold two steps
IN_CACHE = declare(cython.const[Index], 1 << 17)  # rows of more values than this are worth fetching ahead
# Ranks beyond this many for each item of an average row are in under one row in so many.
COMMON_RANKS = declare(cython.const[Index], 128)


class Projection:
    """A root's partners are the more frequent items and, if `judging`, the common ones among the rest.

    The rare ones among the rest are outsiders: their bit-sequences would be nearly all zeros, so they are
    looked for in the rows themselves.
    """

    def __init__(self, ranking: Ranking, judging: bint) -> None:
        self.rows, self.occurrences = ranking.rows, ranking.occurrences
        self.starts, self.depths = ranking.starts, ranking.depths
        self.carried = min(ranking.size, COMMON_RANKS * (ranking.mean_length + 1)) if judging else 0
        self.long_rows = ranking.mean_length * (1 + judging) > STEP
        self.seen = zeros("i", 1 << 14)  # column * 64 + bit, for each item in the root's rows
        self.word_ends = zeros("i", ranking.transactions // 64 + 1)
        self.tallies = zeros("i", ranking.size + 1)
        self.candidates = zeros("i", ranking.size + 3)
        self.column_of = zeros("i", ranking.size + 1)
        self.columns = zeros("i", ranking.size + 2 * LANES)
        self.partners = zeros("i", ranking.size + LANES)
        self.counts = zeros("Q", ranking.size + 2 * LANES)
        self.grid = zeros("Q", 1 << 12)
        self.outside_tallies = zeros("q", ranking.size if judging else 0)
        self.outside_base = self.touched = 0

    def find_partners(self, root: Index, least: Index) -> Index:
        """List the ranks that occur with `root` at least `least` times; return how many, and note the `work`."""
        self.root = root
        self.count = self.starts[root + 1] - self.starts[root]
        self.words = (self.count + 63) // 64
        cutoff: Index = max(root, self.carried)
        used = self.read_rows(cutoff)
        self.work = 16 * self.count + 2 * used
        long_tailed: bint = cutoff * (self.words + 2) > CELLS_AN_ITEM * used
        columns: Index = self.shortlist(used, cutoff, least) if long_tailed else cutoff
        self.width = (columns + LANES) // LANES * LANES  # whole blocks, with room for the spare column
        self.fill_grid()
        count_columns(self.grid, self.words, self.width, self.counts)
        size: Index = 0
        self.counts[0 if long_tailed else columns] = 0  # the spare column
        for block in range(self.width // LANES):
            shortfall: Long = -1  # stays negative unless a column has enough; most blocks have none
            for column in range(block * LANES, (block + 1) * LANES):
                shortfall &= cast(Long, self.counts[column]) - least
            if shortfall >= 0:
                for column in range(block * LANES, (block + 1) * LANES):
                    self.columns[size] = column
                    size += self.counts[column] >= cast(Word, least)
        for partner in range(size):
            column = self.columns[partner]
            self.partners[partner] = self.candidates[column] if long_tailed else column
        self.size = size
        self.work += self.words * self.width + 8 * size
        return size

    def are_together(self, ranks: Index, least: Index) -> bint:
        """Whether `least` rows hold all of the first so many `ranks`."""
        if ranks >= len(self.starts):
            return False
        for at in range(self.starts[ranks - 1], self.starts[ranks]):
            row: Index = self.occurrences[at]
            least -= self.rows[row] >= ranks and self.rows[row + ranks] == ranks - 1
            if not least:
                return True
        return False

    def read_rows(self, cutoff: Int) -> Index:
        """Gather the root's rows into `seen`. Ranks from `cutoff` on become `cutoff`, a spare column."""
        used: Index = 0
        first: Index = self.starts[self.root]
        whole: bint = self.root < cutoff
        for word in range(self.words):
            start: Index = first + 64 * word
            stop: Index = min(start + 64, first + self.count)
            if len(self.rows) > IN_CACHE:
                self.fetch(start, stop)
            for at in range(start, stop):
                row: Index = self.occurrences[at] + 1
                length: Index = self.rows[row - 1] if whole or self.depths[at] == DEEP else self.depths[at]
                if used + length + 2 * STEP > len(self.seen):
                    with gil:
                        self.seen = grown(self.seen, used + length + 2 * STEP)
                # Whole steps are copied and only the wanted part is kept: a loop that stopped at the right
                # place would be mispredicted once a row.
                self.copy_step(row, used, cutoff, at - start)
                if self.long_rows or length > STEP:
                    self.copy_step(row + STEP, used + STEP, cutoff, at - start)
                    done: Index = 2 * STEP
                    while done < length:
                        self.copy_step(row + done, used + done, cutoff, at - start)
                        done += STEP
                used += length
            self.word_ends[word] = used
        return used

    def copy_step(self, source: Index, target: Index, cutoff: Int, bit: Int) -> cython.void:
        lanes = declare(Int[16])
        for lane in range(STEP):
            lanes[lane] = min(self.rows[source + lane], cutoff)
        for lane in range(STEP):
            self.seen[target + lane] = lanes[lane] << 6 | bit

    def fetch(self, start: Index, stop: Index) -> cython.void:
        """Touch these rows, so that all are on their way from memory at once."""
        touched: Index = 0
        for at in range(start, stop):
            touched += self.rows[self.occurrences[at]] + self.rows[self.occurrences[at] + STEP]
        self.touched = touched  # kept, or the compiler would drop the loads

    def shortlist(self, used: Index, cutoff: Index, least: Index) -> Index:
        """Give columns from 1 to the items seen `least` times, and column 0 to the rest; return how many."""
        columns: Index = 1
        self.tallies[cutoff] = least  # past the mark already, so the spare column is never listed
        for at in range(used):
            rank = self.seen[at] >> 6
            self.tallies[rank] += 1
            self.candidates[columns] = rank
            columns += self.tallies[rank] == least
        self.work += 4 * used + 2 * sort_span(self.candidates, 1, columns)  # as they would be with no shortlist
        for column in range(1, columns):
            self.column_of[self.candidates[column]] = column
        for at in range(used):
            rank = self.seen[at] >> 6
            self.tallies[rank] = 0
            self.seen[at] = self.column_of[rank] << 6 | self.seen[at] & 63
        for column in range(1, columns):
            self.column_of[self.candidates[column]] = 0
        self.tallies[cutoff] = 0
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
        table.blocks = self.count // 512 + 1  # a range may end at the bit after the last
        table.reserve(self.size, 0)
        width = table.width()
        for partner in range(self.size):
            for word in range(8):  # only the last block can have words that are not written next
                table.words[(partner + 1) * width - 8 + word] = 0
            for word in range(self.words):
                table.words[partner * width + word] = self.grid[word * self.width + self.columns[partner]]
        return 0

    def has_outsider(self, table: BitTable, cover: Index, low: Index, count: Index, least: Index) -> bint:
        """Whether an outsider is in `least` of the `count` rows that `cover` marks from bit `low` on; -1 marks all.

        It reads only as many as it takes to tell, and notes the `last_read`.
        """
        lowest: Index = max(self.root + 1, self.carried)
        if lowest >= len(self.outside_tallies):
            self.last_read = -1
            return False
        base: Long = self.outside_base  # tallies count up from here, which spares clearing them
        self.outside_base += count
        best: Long = base
        position: Index = low - 1
        remaining: Index = count
        while best - base < least <= best - base + remaining:
            position = position + 1 if cover < 0 else table.next_one(cover, position + 1)
            at: Index = self.occurrences[self.starts[self.root] + position]
            at += self.rows[at]
            while self.rows[at] >= lowest:  # a row is sorted and holds the root, so this stops there at the latest
                tally: Long = max(self.outside_tallies[self.rows[at]], base) + 1
                self.outside_tallies[self.rows[at]] = tally
                best = max(best, tally)
                at -= 1
                table.work += 2
            remaining -= 1
        table.work += 8 * (count - remaining)
        self.last_read = position
        return best - base >= least
