"""Transactions as flat integer arrays: the form in which they move through the program."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mfistream.kernels.buffers import PADDING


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


class Batch(NamedTuple):
    """What a reader hands on: transactions, each with its line number and, if known, its epoch second."""

    transactions: Transactions
    times: memoryview | None = None
    lines: memoryview | None = None
    source: str = "input"

    @classmethod
    def of(cls, transactions: Transactions, times: array[int], lines: array[int], source: str) -> Batch:
        """`times` and `lines` are empty where the input has no times."""
        if not times:
            return cls(transactions, source=source)
        return cls(transactions, memoryview(times), memoryview(lines), source)

    def place_of(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}" if self.lines else self.source

    def times_or(self, arrival: int) -> memoryview:
        return memoryview(array("q", [arrival]) * self.transactions.size) if self.times is None else self.times

    def between(self, start: int, stop: int) -> Batch:
        times, lines = (None if column is None else column[start:stop] for column in (self.times, self.lines))
        return Batch(self.transactions.between(start, stop), times, lines, self.source)
