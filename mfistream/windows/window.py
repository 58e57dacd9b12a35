"""What all windows share: the questions that they answer, and how they are saved."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection
from functools import reduce
from operator import and_
from os import PathLike, fspath
from typing import Any, ClassVar, Self, TypedDict

lazy from bitarray import bitarray

from mfistream.analyses.itemsets import mine_itemsets
from mfistream.checkpoint.sections import Section, packed, unpacked
from mfistream.kernels.buffers import grown
from mfistream.kernels.inputs.collect import encode_item
from mfistream.kernels.mining.ordering import in_item_order
from mfistream.kernels.windows.selecting import (
    find_ids,
    ids_counted,
    ranges_from,
    ranges_holding,
    spell_out,
)
from mfistream.kernels.windows.store import Store, concatenated, count_items
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.mining.limits import Budget
from mfistream.mining.query import MAX_ITEMSETS, Algorithm, Order, Query, Target
from mfistream.mining.workers import Workers
from mfistream.model.batch import Transactions
from mfistream.model.items import Item, decode_item
from mfistream.model.quantities import Share
from mfistream.model.snapshot import Reach, Slides, Snapshot
from mfistream.model.watermark import Watermark, WatermarkState
from mfistream.results.itemsets import Report
from mfistream.windows.storage import SPARE_NAME_BYTES, Storage, part_of
lazy from mfistream.checkpoint import file
lazy from mfistream.checkpoint.file import Contents
lazy from mfistream.mining.sequences import bit_sequences


class WindowState(TypedDict, total=False):
    """`settings` are the constructor's, and `held` counts the live transactions. The rest are some kinds' own."""

    kind: str
    settings: dict[str, Any]
    total: int
    held: int
    watermark: WatermarkState
    late: int
    capacity: int
    until_slide: int
    filled: bool
    target: float
    by: list[str]
    previous: int  # if that window is kept: how many of those held are its, or the first second that was seen
    keys: dict[str, list[int]]  # each key's total, newest time and count of late transactions


# The saved columns of some transactions in a row, by name.
type Segment = dict[str, memoryview]


class Window(Storage):
    """A kind of window says which of the stored transactions are live, and gives a `snapshot` of them."""

    kind: ClassVar[str]
    adapts: ClassVar[bool] = False
    size: int | None = None  # the most transactions that it holds
    watermark: Watermark | None = None
    late = 0
    is_sliding = False  # whether reports are due on windows that overlap, which makes it worth keeping copies in order
    keeps_previous = False  # whether the window of the same length before this one is held too
    by: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.snapshot().extent.size

    @property
    def has_filled(self) -> bool:
        """Whether it has had as many transactions as it can hold."""
        return self.total >= (self.size or 0)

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
        snapshot = self.snapshot()
        return mine_itemsets(snapshot, query, Budget.of(query, snapshot.transactions, Workers(threads)))

    def count(self, *items: Item) -> int:
        """How many transactions in the window hold all of `items`."""
        transactions = self.snapshot().transactions
        ids = _ids_of(transactions, items)
        return len(ranges_holding(transactions, ids, len(ids))) // 2

    def bits(self, item: Item, *others: Item) -> bitarray:
        """The paper's Bit(X) of an item or an itemset: a bit for each transaction in the window, the oldest first."""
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
        file.StateFile(fspath(path)).write({"window": self.checkpoint(), "run": None}, self.sections())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._unpickled, (file.as_bytes({"window": self.checkpoint(), "run": None}, self.sections()),)

    @property
    @abstractmethod
    def reach(self) -> Reach: ...

    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    @abstractmethod
    def with_previous(self, snapshot: Snapshot) -> Snapshot | None:
        """A window that is due, with the one just before it. None says that there has been no whole one yet."""

    def until_count(self, first: int, every: int) -> int:
        """How many more transactions bring the total to `first`, or a multiple of `every` beyond it."""
        ahead = first - self.total
        return ahead if ahead > 0 else (ahead - 1) % every + 1

    def latest(self, step: int = 0) -> Slides:
        """The window that the last transaction went into and, if it can tell them, those each `step` staged ones on."""
        return Slides(self.snapshot())

    def busiest(self, whole: Snapshot, most: int) -> list[Slides]:
        """The window as `whole` has it or, with keys, the windows of those that have had the most transactions."""
        return [Slides(whole)]

    def note_late(self) -> None:
        """The next staged transaction has missed a report that it belonged in."""
        self.late += 1

    def give_way(self) -> bool:
        """Memory has run out. Return whether the window has made itself smaller."""
        return False

    def checkpoint(self) -> WindowState:
        self._flush()
        return {"kind": self.kind, "total": self._total, "held": self._held()}

    def sections(self, unsaved_only: bool = False) -> dict[str, Section]:
        """The live transactions, as a segment that is named so as to sort after those saved before it."""
        if not unsaved_only and self._name_bytes() > self._names_after_pruning + SPARE_NAME_BYTES // 16:
            self.compact()
        first_row = self._saved * unsaved_only
        ranges = ranges_from(self._live_ranges(), first_row)
        if unsaved_only and not ranges:
            return {}
        rows = part_of(self._store.transactions(), ranges)
        columns = {
            "items": packed(concatenated([rows]).transactions() if unsaved_only else rows),
            **self._columns(ranges, first_row),
        }
        return {f"rows/{self._total * unsaved_only}/{name}": section for name, section in columns.items()}

    def mark_saved(self, unsaved_only: bool) -> None:
        self._in_file = self._in_file + self._stop - self._saved if unsaved_only else self._held()
        self._saved = self._stop

    @property
    def has_outgrown_its_file(self) -> bool:
        """Whether most of the transactions in the file would be ones that have expired."""
        return self._in_file + self._stop - self._saved > 2 * self._held()

    @classmethod
    def saved_in(cls, contents: Contents) -> Self:
        window = cls(**contents.tree["window"]["settings"])
        window.restore(contents)
        return window

    def restore(self, contents: Contents) -> None:
        """Take over what a window of the same settings saved. This one must be new."""
        by_number: defaultdict[int, Segment] = defaultdict(dict)
        for name, section in contents.sections.items():
            if name.startswith("rows/"):
                _, number, column = name.split("/")
                by_number[int(number)][column] = section
        segments = [by_number[number] for number in sorted(by_number)]
        self._store = _store_of([segment["items"] for segment in segments])
        self._stop = self._saved = self._in_file = self._store.size
        self._total, self.keeps_previous = contents.tree["window"]["total"], "previous" in contents.tree["window"]
        self._names_after_pruning = self._name_bytes()
        self._restore(contents.tree["window"], segments)

    @classmethod
    def _unpickled(cls, content: bytes) -> Self:
        return cls.saved_in(file.parse(memoryview(content), "the pickle"))

    def _columns(self, ranges: memoryview, first_row: int) -> dict[str, Section]:
        """What is saved of these live transactions, none before `first_row`, besides their items."""
        return {}

    def _restore(self, state: WindowState, segments: list[Segment]) -> None:
        """The store holds the segments' transactions, one after another."""


def _store_of(sections: list[memoryview]) -> Store:
    """The first section's arrays become the store's own, as that one is by far the largest."""
    later = list(map(unpacked, sections[1:]))
    first, vocabulary = unpacked(sections[0], spare=sum(rows.occurrences for rows in later)), Vocabulary()
    vocabulary.intern_spans(*first.names, 1)
    if vocabulary.size != first.names.size:
        raise ValueError("an item is named twice")
    store = Store(
        vocabulary, first.ids, grown(first.offsets, len(first.offsets) + sum(rows.size for rows in later)), first.size
    )
    for rows in later:
        store.append(rows)
    return store


def _ids_of(transactions: Transactions, items: Collection[Item]) -> memoryview:
    return find_ids(transactions.names, list({encode_item(item) for item in items}))
