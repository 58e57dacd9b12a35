"""What all windows share: the store beneath them, and the questions that they answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import partial, reduce
from operator import and_
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mfistream.analyses.mine import mine_itemsets
from mfistream.analyses.reports import Report
from mfistream.errors import StateError
from mfistream.kernels.buffers import grown
from mfistream.kernels.inputs.collect import Collector, encode_item, name_of_value
from mfistream.kernels.mining.ordering import in_item_order
from mfistream.kernels.windows.selecting import find_ids, gather, ids_counted, measure, ranges_holding, spell_out
from mfistream.kernels.windows.store import Store, count_items, empty_store
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.mining.query import MAX_ITEMSETS, Algorithm, Order, Query, Target
from mfistream.mining.workers import Workers
from mfistream.model.batch import Batch, Transactions
from mfistream.model.items import Item, decode_item
from mfistream.model.quantities import Share
from mfistream.model.snapshot import Snapshot

if TYPE_CHECKING:
    from bitarray import bitarray

# `add` gathers this many items before they go to the store together.
PENDING_ITEMS = 1 << 19

_SPARE_ITEMS = 1 << 18
_SPARE_NAME_BYTES = 1 << 20
_BYTES_AN_ID = 32


class SavedWindow(NamedTuple):
    description: dict[str, Any]
    transactions: Transactions
    extras: list[memoryview]


class Window(ABC):
    """Transactions are first staged in the store, a batch at a time, and then admitted to the window.

    A schedule can so stop at the very transaction at which a report is due.
    """

    kind: ClassVar[str]

    def __init__(self) -> None:
        self._store = empty_store(Vocabulary(), 0, 0)
        self._stop = 0
        self._total = 0
        self._pending = Collector(name_of_value, True)
        self._names_after_pruning = 0

    def __len__(self) -> int:
        return self.snapshot().extent.size

    @property
    def total(self) -> int:
        """How many transactions have ever been added."""
        return self._total + len(self._pending)

    def mine(
        self,
        support: Share | None = None,
        *,
        min_count: int | None = None,
        top: int | None = None,
        target: Target = "all",
        min_size: int = 1,
        max_size: int | None = None,
        containing: Item | Collection[Item] = (),
        sort: Order | None = None,
        algorithm: Algorithm = "search",
        max_itemsets: int = MAX_ITEMSETS,
        threads: int | None = None,
    ) -> Report:
        """The frequent itemsets of the window as it is now. `Query` describes the arguments."""
        query = Query(support, min_count, top, target, min_size, max_size, containing, sort, algorithm, max_itemsets)
        return mine_itemsets(self.snapshot(), query, Workers(threads))

    def count(self, *items: Item) -> int:
        """How many transactions in the window hold all of `items`."""
        transactions = self.snapshot().transactions
        return len(ranges_holding(transactions, _ids_of(transactions, items))) // 2

    def bits(self, item: Item, *others: Item) -> bitarray:
        """The paper's Bit(X) of an item or an itemset: a bit for each transaction in the window, the oldest first."""
        from mfistream.mining.sequences import bit_sequences

        transactions = self.snapshot().transactions
        return reduce(and_, bit_sequences(transactions, _ids_of(transactions, [item, *others])))

    def items(self) -> dict[Item, int]:
        """Each item in the window with its count, in item order."""
        transactions = self.snapshot().transactions
        counts = count_items(transactions)
        ids = in_item_order(transactions.names, ids_counted(counts, 1))
        return {
            decode_item(name): counts[item] for name, item in zip(spell_out(transactions.names, ids), ids, strict=True)
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write the window to a file, atomically. `mfistream.load` reads it back."""
        from mfistream.state import save_window

        save_window(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        from mfistream.state import window_from_bytes, window_to_bytes

        return window_from_bytes, (window_to_bytes(self),)

    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    def feed(self, batch: Batch) -> None:
        """Add a batch, as `mfistream.read` yields them: all of it or, if anything is raised, none."""
        self._flush()
        self._take(self._add, batch)

    def stage(self, batch: Batch) -> None:
        """Take a batch into the store, in the place of whatever is still staged."""
        self._flush()
        self._take(self._stage, batch)

    def admit(self, count: int) -> None:
        """Slide the window over the next `count` staged transactions."""
        self._all_or_nothing(partial(self._admit, count))

    def unstage(self) -> None:
        if self.staged:
            self._store.rewind(self._stop)

    @property
    def staged(self) -> int:
        return int(self._store.size) - self._stop

    def settle(self) -> None:
        """Admit all that is staged or pending."""
        if self.staged:
            self.admit(self.staged)
        self._flush()

    def footprint(self) -> int:
        """About how many bytes the store takes."""
        stored = self._store.transactions()
        return 4 * (stored.occurrences + stored.size) + self._name_bytes()

    def compact(self) -> None:
        """Give back the memory of expired transactions, and of items that no longer occur."""
        self._flush()
        if not self.staged:
            self._prune()

    def export(self) -> SavedWindow:
        self._flush()
        if self._name_bytes() > self._names_after_pruning + _SPARE_NAME_BYTES // 16:
            self.compact()
        stored, ranges = self._store.transactions(), self._live_ranges()
        description, extras = self._describe()
        return SavedWindow({"kind": self.kind, "total": self._total, **description}, _part(stored, ranges), extras)

    def resume(self, saved: SavedWindow) -> None:
        """Take over what another window of the same settings exported. This one must be new."""
        live = saved.transactions
        vocabulary = Vocabulary()
        vocabulary.intern_spans(*live.names, 1)
        if vocabulary.size != live.names.size:
            raise StateError("the saved window is damaged: it names an item twice")
        self._store = Store(vocabulary, live.ids, grown(live.offsets, 0), live.size)
        self._stop, self._total = live.size, saved.description["total"]
        self._names_after_pruning = self._name_bytes()
        self._resume(saved.description, saved.extras)

    def _take(self, step: Callable[[Batch], None], batch: Batch) -> None:
        """Moving is a step of its own, so that the old store is let go before the new one has to grow."""
        self.unstage()
        new_names = self._name_bytes() - self._names_after_pruning
        bloated = new_names > self._room_to_grow(self._names_after_pruning) * 3 // 4 + _SPARE_NAME_BYTES
        if bloated or not self._store.has_room_for(batch.transactions):
            self._all_or_nothing(partial(self._move, batch.transactions.size, batch.transactions.occurrences, bloated))
        self._all_or_nothing(partial(step, batch))

    def _prune(self) -> None:
        self._all_or_nothing(partial(self._move, 0, 0, prune=True))

    def _add(self, batch: Batch) -> None:
        self._stage(batch)
        self._admit(self.staged)

    def _stage(self, batch: Batch) -> None:
        self._store.append(batch.transactions)

    def _admit(self, count: int) -> None:
        self._stop += count
        self._total += count

    def _flush(self) -> None:
        if self._pending:
            self._take(self._add_pending, self._pending_batch())

    def _pending_batch(self) -> Batch:
        return Batch(self._pending.closed())

    def _add_pending(self, batch: Batch) -> None:
        self._pending = Collector(name_of_value, True)
        self._add(batch)

    def _all_or_nothing(self, step: Callable[[], None]) -> None:
        """Ctrl-C, or a lack of memory, can come between any two statements of a step."""
        undo = self._undoing()
        try:
            step()
        except BaseException:
            undo()
            raise

    def _undoing(self) -> Callable[[], None]:
        """A store only grows, and all else is replaced rather than changed, so going back is cheap."""
        attributes, size = vars(self).copy(), self._store.size

        def undo() -> None:
            vars(self).update(attributes)
            self._store.rewind(min(size, self._store.size))

        return undo

    @abstractmethod
    def _live_ranges(self) -> memoryview:
        """Where in the store the transactions lie that may still be reported, as (start, stop) pairs."""

    @abstractmethod
    def _moved(self) -> None:
        """The live transactions now lie side by side from the start of a new store."""

    @abstractmethod
    def _describe(self) -> tuple[dict[str, Any], list[memoryview]]:
        """What this kind of window saves besides its transactions. `settings` are its constructor's."""

    @abstractmethod
    def _resume(self, description: dict[str, Any], extras: list[memoryview]) -> None: ...

    def _room_to_grow(self, live: int) -> int:
        return live // 2

    def _room(self, live: int, coming: int) -> int:
        return live + self._room_to_grow(live) + coming + min(_SPARE_ITEMS, 4 * coming + 4096)

    def _name_bytes(self) -> int:
        names = self._store.transactions().names
        return names.starts[-1] + _BYTES_AN_ID * names.size

    def _move(self, more_transactions: int, more_occurrences: int, prune: bool) -> None:
        """Move to a store with room to spare, leaving behind what has expired."""
        stored, ranges = self._store.transactions(), self._live_ranges()
        size, occurrences = measure(stored, ranges)
        prune = prune or stored.names.size > occurrences + _SPARE_ITEMS
        room = self._room(size, more_transactions), self._room(occurrences, more_occurrences)
        if prune and size < stored.size:
            live = _part(stored, ranges)
            names = self._room(len(ids_counted(count_items(live), 1)), 0) + more_occurrences // 2
            mean_length = stored.names.starts[-1] // (stored.names.size or 1) + 2
            store = empty_store(Vocabulary(names, names * mean_length), *room)
            store.append(live)
        else:
            store = empty_store(self._store.vocabulary, *room)
            store.copy(stored, ranges)
        self._store, self._stop = store, size
        self._moved()
        if prune:
            self._names_after_pruning = self._name_bytes()


def _part(stored: Transactions, ranges: memoryview) -> Transactions:
    return stored.between(*ranges) if len(ranges) == 2 else gather(stored, ranges)


def _ids_of(transactions: Transactions, items: Collection[Item]) -> memoryview:
    return find_ids(transactions.names, list({encode_item(item) for item in items}))
