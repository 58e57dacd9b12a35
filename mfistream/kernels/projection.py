"""One item's own transactions: who its frequent partners are, and their bit-sequences over just those.

Such bit-sequences are a few words long where the window's would be hundreds.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Index, cast, declare, gil, int as Int, ulonglong as Word
from cython.cimports.mfistream.kernels.bitwise import BitTable

from mfistream.kernels.buffers import grown, zeros
from mfistream.kernels.ranking import Ranking

LANES = declare(cython.const[Int], 16)


class Projection:
    def __init__(self, ranking: Ranking) -> None:
        self.rows = ranking.rows
        self.occurrences = ranking.occurrences
        self.starts = ranking.starts
        self.seen = zeros("i", 1 << 14)  # rank * 64 + bit, for each item in the root's rows
        self.word_ends = zeros("i", (self.starts[1] if ranking.size else 0) // 64 + 1)
        self.tallies = zeros("i", ranking.size)  # counted up from `base`, which spares clearing them
        self.partners = zeros("i", ranking.size + 1)
        self.words = zeros("Q", ranking.size)
        self.base = self.count = self.size = 0

    def find_partners(self, root: Index, reach: Index, least: Index) -> Index:
        """List the ranks below `reach` that occur with `root` at least `least` times; return how many."""
        self.base += self.count
        self.count = self.starts[root + 1] - self.starts[root]
        base: Int = self.base
        enough: Int = base + least
        size: Index = 0
        for at in range(self.read_rows(root, reach)):
            rank = self.seen[at] >> 6
            tally: Int = max(self.tallies[rank], base) + 1
            self.tallies[rank] = tally
            self.partners[size] = rank
            size += tally == enough
        self.size = size
        return size

    def read_rows(self, root: Index, reach: Int) -> Index:
        # A fixed number of lanes is copied and only the wanted ones are kept: a loop that stopped at the
        # right place would be mispredicted once a row.
        lanes = declare(Int[16])
        used: Index = 0
        first: Index = self.starts[root]
        for position in range(self.count):
            at: Index = self.occurrences[first + position] + 1
            length: Int = self.rows[at - 1]
            bit: Int = position & 63
            taken: Int = LANES
            while taken == LANES:
                if used + LANES > len(self.seen):
                    with gil:
                        self.seen = grown(self.seen, 0)
                taken = 0
                lane: Int
                for lane in range(LANES):
                    lanes[lane] = self.rows[at + lane]
                    taken += (lanes[lane] < reach) & (lane < length)
                for lane in range(LANES):
                    self.seen[used + lane] = lanes[lane] << 6 | bit
                used += taken
                at += LANES
                length -= LANES
            self.word_ends[position >> 6] = used
        return used

    def count_of(self, partner: Index) -> Index:
        return self.tallies[self.partners[partner]] - self.base

    def write_bits(self, table: BitTable) -> Int:
        """Make each partner's bit-sequence the table's row of the same number."""
        table.blocks = (self.count + 511) // 512
        table.reserve(self.size, 0)
        width = table.width()
        for partner in range(self.size):
            self.words[self.partners[partner]] = 0
            for word in range(width - 8, width):
                table.words[partner * width + word] = 0
        start: Index = 0
        for word in range((self.count + 63) // 64):
            for at in range(start, self.word_ends[word]):
                self.words[self.seen[at] >> 6] |= cast(Word, 1) << (self.seen[at] & 63)
            start = self.word_ends[word]
            for partner in range(self.size):
                table.words[partner * width + word] = self.words[self.partners[partner]]
                self.words[self.partners[partner]] = 0
        return 0
