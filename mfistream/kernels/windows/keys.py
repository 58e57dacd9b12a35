"""Which stored transactions belong to which key, so that any number of windows can share one store."""

import cython
from cython import Py_ssize_t as Index, int as Int, longlong as Long
from cython import cclass, cfunc, declare, exceptval, final
from cython.cimports.mfistream.kernels.windows.vocabulary import Vocabulary

from mfistream.kernels.buffers import grown, zeros
from mfistream.model.batch import PADDING, Keys, Names, Transactions

NONE = declare(cython.const[Int], -1)
LONG_AGO = declare(cython.const[Long], -(1 << 62))


@final
@cclass
class KeyIndex:
    """A key's rows form a chain from its `latest` back through `previous`, so a key costs a few integers.

    The first `size` rows are in chains; those that follow are only staged. A key with a total of 0 is forgotten.
    """

    vocabulary = declare(Vocabulary, visibility="readonly")
    size = declare(Index, visibility="readonly")
    known = declare(Index, visibility="readonly")
    # By key.
    latest: Int[::1]
    totals = declare(Long[::1], visibility="readonly")
    newest = declare(Long[::1], visibility="readonly")
    late = declare(Long[::1], visibility="readonly")
    # By row. A number counts within the row's key, from 1.
    keys = declare(Int[::1], visibility="readonly")
    previous: Int[::1]
    numbers: Long[::1]
    times = declare(Long[::1], visibility="readonly")
    walked: Int[::1]

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self.size = self.known = 0
        self.latest, self.keys, self.previous = zeros("i", 1), zeros("i", 1), zeros("i", 1)
        self.totals, self.newest, self.late = zeros("q", 1), zeros("q", 1), zeros("q", 1)
        self.numbers, self.times, self.walked = zeros("q", 1), zeros("q", 1), zeros("i", 1)

    def stage(self, keys: Keys, times: Long[::1]) -> None:
        """`times` is empty if there are none."""
        ids: Int[::1] = keys.ids
        starts: Int[::1] = keys.names.starts
        if self.size + len(ids) > len(self.times):
            self.keys = grown(self.keys, self.size + len(ids))
            self.previous = grown(self.previous, self.size + len(ids))
            self.numbers = grown(self.numbers, self.size + len(ids))
            self.times = grown(self.times, self.size + len(ids))
        self.vocabulary.source = keys.names.text
        own: Int[::1] = zeros("i", keys.names.size)  # this index's id + 1, for each of those in use
        for row in range(len(ids)):
            if not own[ids[row]]:
                own[ids[row]] = self.learn(starts[ids[row]], starts[ids[row] + 1]) + 1
            self.keys[self.size + row] = own[ids[row]] - 1
        self.vocabulary.source = PADDING
        for row in range(len(times)):
            self.times[self.size + row] = times[row]

    def admit(self, count: Index) -> None:
        for row in range(self.size, self.size + count):
            key = self.keys[row]
            if not self.totals[key]:
                self.known += 1
                self.latest[key], self.newest[key] = NONE, LONG_AGO
            self.previous[row], self.latest[key] = self.latest[key], row
            self.totals[key] += 1
            self.numbers[row] = self.totals[key]
            self.newest[key] = max(self.newest[key], self.times[row])
        self.size += count

    def rewind(self, size: Index) -> None:
        while self.size > size:
            self.size -= 1
            key = self.keys[self.size]
            self.latest[key] = self.previous[self.size]
            self.totals[key] -= 1
            self.known -= not self.totals[key]

    def until_count(self, staged: Index, first: Long, every: Long) -> int:
        """How many staged rows bring some key's total to first + n * every; one too many, if none do."""
        taken: Index = 0
        is_due: cython.bint = False
        while taken < staged and not is_due:
            key = self.keys[self.size + taken]
            self.totals[key] += 1
            is_due = self.totals[key] >= first and (self.totals[key] - first) % every == 0
            taken += 1
        for row in range(self.size, self.size + taken):
            self.totals[self.keys[row]] -= 1
        return taken + (not is_due)

    def rows_of(self, key: Index, most: Long, low: Long, high: Long, first_row: Index) -> tuple[memoryview, int, int]:
        """The key's `most` latest rows from second `low` up to `high`, and their first and last numbers.

        The rows are in order, and last until the next call.
        """
        room: Index = min(most, self.totals[key], self.size)
        if room > len(self.walked):
            self.walked = zeros("i", 2 * room)
        start: Index = room
        row: Index = self.latest[key]
        # Each step is a miss of the cache, so the chain is walked once, and times are looked up only if they matter.
        while start and row >= first_row:
            self.walked[start - 1] = row
            start -= low == LONG_AGO or low <= self.times[row] < high
            row = self.previous[row]
        rows = memoryview(self.walked)[start:room]
        return (rows, self.numbers[self.walked[start]], self.numbers[self.walked[room - 1]]) if rows else (rows, 0, 0)

    def ranges_of_latest(self, most: Long) -> memoryview:
        """The (start, stop) ranges of the rows that are among their keys' `most` latest."""
        result = zeros("q", self.size + 2)
        ranges: Long[::1] = result
        used: Index = 0
        for row in range(self.size):
            if self.numbers[row] > self.totals[self.keys[row]] - most:
                if not used or ranges[used - 1] != row:
                    ranges[used] = row
                    used += 2
                ranges[used - 1] = row + 1
        return result[:used]

    def keys_since(self, low: Long) -> memoryview:
        """The keys that have a row from second `low` on."""
        result = zeros("i", self.vocabulary.size + 1)
        keys: Int[::1] = result
        found: Index = 0
        for key in range(self.vocabulary.size):
            keys[found] = key
            found += self.totals[key] > 0 and self.newest[key] >= low
        return result[:found]

    def find(self, name: bytes) -> int:
        """The key of this name, or -1 if there is none or it is forgotten."""
        self.vocabulary.source = name + PADDING
        key = self.vocabulary.look_up(0, len(name))
        return key if key != NONE and self.totals[key] else NONE

    def forget_before(self, low: Long, first_key: Index, stop_key: Index) -> None:
        """Of these keys, forget those that have no row from second `low` on."""
        for key in range(first_key, stop_key):
            if self.totals[key] and self.newest[key] < low:
                self.totals[key] = self.late[key] = 0
                self.known -= 1

    def columns(self, ranges: Long[::1], rows: Index) -> tuple[Keys, memoryview, memoryview]:
        """The keys, numbers and times of the so many rows in `ranges`."""
        result = zeros("i", rows), zeros("q", rows), zeros("q", rows)
        keys: Int[::1] = result[0]
        numbers: Long[::1] = result[1]
        times: Long[::1] = result[2]
        at: Index = 0
        for pair in range(len(ranges) // 2):
            for row in range(ranges[2 * pair], ranges[2 * pair + 1]):
                keys[at], numbers[at], times[at] = self.keys[row], self.numbers[row], self.times[row]
                at += 1
        return Keys(self.vocabulary.names(), result[0]), result[1], result[2]

    def load(self, keys: Keys, numbers: Long[::1], times: Long[::1]) -> None:
        """The inverse of `columns`. `describe` must follow."""
        self.stage(keys, times)
        self.admit(len(numbers))
        for row in range(len(numbers)):
            self.numbers[self.size - len(numbers) + row] = numbers[row]

    def table(self) -> tuple[Keys, memoryview]:
        """The known keys, and three figures for each: its total, its newest time and its count of late rows."""
        keys: Int[::1] = self.keys_since(LONG_AGO)
        result = zeros("q", 3 * len(keys))
        figures: Long[::1] = result
        for at in range(len(keys)):
            figures[3 * at] = self.totals[keys[at]]
            figures[3 * at + 1] = self.newest[keys[at]]
            figures[3 * at + 2] = self.late[keys[at]]
        return Keys(self.vocabulary.names(), memoryview(keys)), result

    def describe(self, keys: Keys, figures: Long[::1]) -> None:
        """The inverse of `table`. All other keys are forgotten."""
        ids: Int[::1] = keys.ids
        starts: Int[::1] = keys.names.starts
        with_rows: Index = self.vocabulary.size
        for key in range(with_rows):
            self.totals[key] = 0
        self.vocabulary.source = keys.names.text
        for at in range(len(ids)):
            key = self.learn(starts[ids[at]], starts[ids[at] + 1])
            self.totals[key], self.newest[key], self.late[key] = (
                figures[3 * at],
                figures[3 * at + 1],
                figures[3 * at + 2],
            )
            if key >= with_rows:
                self.latest[key] = NONE
        self.vocabulary.source = PADDING
        self.known = len(ids)

    @cfunc
    @exceptval(-1)
    def learn(self, start: Index, stop: Index) -> Index:
        if self.vocabulary.size == len(self.late):
            self.latest, self.totals = grown(self.latest, 0), grown(self.totals, 0)
            self.newest, self.late = grown(self.newest, 0), grown(self.late, 0)
        return self.vocabulary.intern(start, stop)


@final
@cclass
class Extractor:
    """Copies rows out of a store, with just the names that they use: mining costs by names as well as by rows."""

    places: Int[::1]  # for each of the store's ids, its new id + 1 during a copy, and otherwise 0

    def __init__(self) -> None:
        self.places = zeros("i", 1)

    def extract(self, stored: Transactions, rows: Int[::1]) -> Transactions:
        ids: Int[::1] = stored.ids
        offsets: Int[::1] = stored.offsets
        occurrences: Index = 0
        for row in range(len(rows)):
            start, stop = offsets[rows[row]], offsets[rows[row] + 1]
            # Touching each row's ids here puts many on their way from memory at once. No id is negative.
            occurrences += stop - start if start == stop or ids[start] >= 0 else 0
        if stored.names.size > len(self.places):
            self.places = zeros("i", 2 * stored.names.size)
        result = zeros("i", occurrences), zeros("i", len(rows) + 1)
        new_ids: Int[::1] = result[0]
        new_offsets: Int[::1] = result[1]
        used: Int[::1] = zeros("i", occurrences)
        names: Index = 0
        occurrences = 0
        for row in range(len(rows)):
            for at in range(offsets[rows[row]], offsets[rows[row] + 1]):
                if not self.places[ids[at]]:
                    used[names] = ids[at]
                    names += 1
                    self.places[ids[at]] = names
                new_ids[occurrences] = self.places[ids[at]] - 1
                occurrences += 1
            new_offsets[row + 1] = occurrences
        for name in range(names):
            self.places[used[name]] = 0
        return Transactions(names_of(stored.names, used[:names]), *result)


@cfunc
def names_of(names: Names, ids: Int[::1]) -> Names:
    text: cython.const[cython.uchar][::1] = names.text
    starts: Int[::1] = names.starts
    result = zeros("i", len(ids) + 1)
    new_starts: Int[::1] = result
    for name in range(len(ids)):
        new_starts[name + 1] = new_starts[name] + starts[ids[name] + 1] - starts[ids[name]]
    copied = zeros("B", new_starts[len(ids)] + len(PADDING))
    new_text: cython.uchar[::1] = copied
    for name in range(len(ids)):
        for offset in range(new_starts[name + 1] - new_starts[name]):
            new_text[new_starts[name] + offset] = text[starts[ids[name]] + offset]
    return Names(copied, result)
