"""How transactions enter a window's store, and how what is still live moves to a new one when that is full."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from mfistream.kernels.inputs.collect import Collector, name_of_value
from mfistream.kernels.windows.selecting import (
    gather,
    ids_counted,
    measure,
    ranges_from,
)
from mfistream.kernels.windows.store import count_items, empty_store
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.model.batch import Batch, Transactions

_SPARE_ITEMS = 1 << 18
SPARE_NAME_BYTES = 1 << 20
_BYTES_AN_ID = 32


class Storage(ABC):
    """Transactions are first staged in the store, a batch at a time, and then admitted to the window.

    A schedule can so stop at the very transaction at which a report is due.
    """

    def __init__(self) -> None:
        self._store = empty_store(Vocabulary(), 0, 0)
        self._stop = 0
        self._total = 0
        self._saved = self._in_file = 0  # the rows of the store that a checkpoint has covered, and those in its file
        self._pending = Collector(name_of_value, True)
        self._names_after_pruning = 0

    @property
    def total(self) -> int:
        """How many transactions have ever been added."""
        return self._total + len(self._pending)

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

    def _held(self) -> int:
        return measure(self._store.transactions(), self._live_ranges())[0]

    def _take(self, step: Callable[[Batch], None], batch: Batch) -> None:
        """Moving is a step of its own, so that the old store is let go before the new one has to grow."""
        self.unstage()
        new_names = self._name_bytes() - self._names_after_pruning
        bloated = new_names > self._room_to_grow(self._names_after_pruning) * 3 // 4 + SPARE_NAME_BYTES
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

    def _moved(self, ranges: memoryview) -> None:  # noqa: B027
        """The transactions of these ranges now lie side by side from the start of a new store."""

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
            live = part_of(stored, ranges)
            names = self._room(len(ids_counted(count_items(live), 1)), 0) + more_occurrences // 2
            mean_length = stored.names.starts[-1] // (stored.names.size or 1) + 2
            store = empty_store(Vocabulary(names, names * mean_length), *room)
            store.append(live)
        else:
            store = empty_store(self._store.vocabulary, *room)
            store.copy(stored, ranges)
        self._saved = size - measure(stored, ranges_from(ranges, self._saved))[0]
        self._store, self._stop = store, size
        self._moved(ranges)
        if prune:
            self._names_after_pruning = self._name_bytes()


def part_of(stored: Transactions, ranges: memoryview) -> Transactions:
    return stored.between(*ranges) if len(ranges) == 2 else gather(stored, ranges)
