"""Transactions as flat integer arrays: the form in which they move through the program."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from mfistream.kernels.buffers import PADDING

MAX_ITEM_BYTES = 4 << 10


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

    def between(self, start: int, stop: int) -> Batch:
        times, lines = (None if column is None else column[start:stop] for column in (self.times, self.lines))
        return Batch(self.transactions.between(start, stop), times, lines, self.source)
