"""Transactions as flat integer arrays: the form in which they move through the program."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

# Kernels read text a word at a time, so text is followed by this much slack.
PADDING = bytes(16)
LONG_AGO = -(2**62)


class Names(NamedTuple):
    """Item `i` is called `text[starts[i]:starts[i + 1]]`, in UTF-8. An empty name is no item."""

    text: bytes | memoryview
    starts: memoryview

    @classmethod
    def of(cls, names: Sequence[bytes]) -> Names:
        starts = array("i", accumulate(map(len, names), initial=0))
        return cls(b"".join([*names, PADDING]), memoryview(starts))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def each(self, first: int = 0) -> list[bytes]:
        return [bytes(self.text[start:stop]) for start, stop in pairwise(self.starts[first:])]


class Transactions(NamedTuple):
    """Transaction `t` holds the items `ids[offsets[t]:offsets[t + 1]]`."""

    names: Names
    ids: memoryview
    offsets: memoryview

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def occurrences(self) -> int:
        return self.offsets[-1] - self.offsets[0]

    def between(self, start: int, stop: int) -> Transactions:
        return Transactions(self.names, self.ids, self.offsets[start : stop + 1])


class Keys(NamedTuple):
    """Transaction `t` has the key that is called `names[ids[t]]`."""

    names: Names
    ids: memoryview


class Batch(NamedTuple):
    """What a reader hands on: transactions, each with its line number and, if known, its epoch second.

    Records that gave no transaction still move time. If there were any, `watermarks` has the newest of their times
    before each transaction and at the end, and `began` is the time of the first record of all.
    """

    transactions: Transactions
    times: memoryview | None = None
    lines: memoryview | None = None
    source: str = "input"
    watermarks: memoryview | None = None
    began: int | None = None
    keys: Keys | None = None

    @property
    def is_empty(self) -> bool:
        return not self.transactions.size and self.watermarks is None

    @property
    def first_time(self) -> int:
        return self.times_or(0)[0] if self.began is None else self.began

    def watermark_at(self, row: int) -> int:
        return LONG_AGO if self.watermarks is None else self.watermarks[row]

    def rows_before(self, second: int, start: int) -> int:
        """Up to which row, from `start` on, no record that gave no transaction has taken time to `second`."""
        size = self.transactions.size
        return size if self.watermarks is None else bisect_left(self.watermarks, second, start, size)

    def place_of(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}" if self.lines else self.source

    def times_or(self, arrival: int) -> memoryview:
        return memoryview(array("q", [arrival]) * self.transactions.size) if self.times is None else self.times

    def between(self, start: int, stop: int) -> Batch:
        times, lines = (None if column is None else column[start:stop] for column in (self.times, self.lines))
        watermarks = None if self.watermarks is None else self.watermarks[start : stop + 1]
        keys = self.keys and Keys(self.keys.names, self.keys.ids[start:stop])
        return Batch(self.transactions.between(start, stop), times, lines, self.source, watermarks, self.began, keys)

    def time_of(self, row: int) -> Batch:
        """A batch with no transaction, which moves time as that row would have."""
        nothing = self.between(row, row)
        return nothing._replace(watermarks=self.times[row : row + 1], began=self.times[row]) if self.times else nothing

    def without(self, rows: Iterable[int]) -> Iterator[Batch]:
        """The batch in parts. Of each of these rows, which rise, only its time is left."""
        start = 0
        for row in rows:
            yield self.between(start, row)
            yield self.time_of(row)
            start = row + 1
        yield self.between(start, self.transactions.size)
