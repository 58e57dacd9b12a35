"""Python iterables of items to flat transactions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from cython import Py_ssize_t as Index, bint, ccall, cclass, cfunc, final, int as Int

from mfistream.batch import Names, Transactions
from mfistream.kernels.buffers import grown, zeros


@final
@cclass
class Collector:
    """Gathers transactions until `take`. `name_of` sees each distinct value once; an empty name is no item."""

    name_of: object
    keep_empty: bint
    known: dict
    names: list
    ids: Int[::1]
    offsets: Int[::1]
    size: Index

    def __init__(self, name_of: Callable[[Any], bytes], keep_empty: bint) -> None:
        self.name_of = name_of
        self.keep_empty = keep_empty
        self.clear()

    def __len__(self) -> int:
        return self.size

    @ccall
    def add(self, items: Iterable[Any]) -> Index:
        """Add one transaction, whole or not at all. Return how much is held: items plus transactions."""
        start: Index = self.offsets[self.size]
        used: Index = start
        for item in items:
            # Only these types are remembered: 1.0 and True equal 1 as keys, but are not the same item.
            known = self.known.get(item) if type(item) is str or type(item) is int else None
            found: Index = self.learn(item) if known is None else known
            if used == len(self.ids):
                self.ids = grown(self.ids, 0)
            self.ids[used] = found
            used += found >= 0
        if used > start or self.keep_empty:
            if self.size + 1 == len(self.offsets):
                self.offsets = grown(self.offsets, 0)
            self.size += 1
            self.offsets[self.size] = used
        return used + self.size

    def add_until(self, transactions: Iterable[Iterable[Any]], held: Index) -> bool:
        """Add from an iterator until that much is held. Return whether it may have more."""
        for items in transactions:
            if self.add(items) >= held:
                return True
        return False

    def take(self) -> Transactions:
        taken = Transactions(Names.of(self.names), memoryview(self.ids), memoryview(self.offsets)[: self.size + 1])
        self.clear()
        return taken

    @cfunc
    def learn(self, item: object) -> Index:
        name = self.name_of(item)
        found: Index = -1
        if name:
            found = len(self.names)
            self.names.append(name)
        if type(item) is str or type(item) is int:
            self.known[item] = found
        return found

    @cfunc
    def clear(self) -> None:
        self.known = {}
        self.names = []
        self.ids = zeros("i", 256)
        self.offsets = zeros("i", 64)
        self.size = 0
