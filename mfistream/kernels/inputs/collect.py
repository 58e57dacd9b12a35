"""Python iterables of items to flat transactions."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cython import Py_ssize_t as Index, bint, int as Int
from cython import ccall, cclass, cfunc, declare, exceptval, final, inline
from cython.cimports.mfistream.kernels.inputs.blanks import is_ordinary
from cython.cimports.mfistream.kernels.inputs.columnar import CodedColumn, Stretch

from mfistream.errors import InputError
from mfistream.kernels.buffers import grown, zeros
from mfistream.model.batch import Batch, Names, Transactions
from mfistream.model.items import INTEGER_MARK, MAX_ITEM_BYTES

# So many items are gathered before they go to a store together.
PENDING_ITEMS = 1 << 19
NAME_WEIGHT = declare(Index, 8)
LONGEST = declare(Index, MAX_ITEM_BYTES)
MISSING = ("nan", "<NA>", "NaT")
NO_MORE = object()  # JSON's null is a record, so None cannot mark the end


@ccall
def encode_item(item: Any) -> bytes:
    name: bytes
    if isinstance(item, str):
        name = item.encode()
    elif type(item) is int or (hasattr(item, "__index__") and not isinstance(item, bool)):
        name = str(int(item)).encode() + INTEGER_MARK
    else:
        raise TypeError(f"an item is a str or an int, not {item!r}; convert it with str() or int()")
    if not 0 < len(name) <= LONGEST:
        raise InputError(f"an item holds 1 to {LONGEST:,} bytes, not {len(name):,}")
    return name


@cfunc
def require_items(items: object) -> None:
    """Refuse what can be iterated, but not to give its items. The paper's "acd" is three of them."""
    if type(items) is dict or type(items) is Batch:
        raise TypeError("a transaction is an iterable of items: not a dict, and a batch goes to `feed`")
    if isinstance(items, str) and items and not items.isalnum():
        raise InputError(
            f"the transaction {items[:40]!r} is one text, whose letters would be the items; split it first"
        )


@cfunc
@inline
@exceptval(check=False)
def can_be_remembered(item: object) -> bint:
    """1.0 and True equal 1 as keys, but are not the same item."""
    return type(item) is str or type(item) is bytes or type(item) is int


def name_of_value(value: Any) -> bytes:
    """As `encode_item`, but what pandas pads a short row with is no item."""
    if type(value) is not str and (value is None or str(value) in MISSING) and not isinstance(value, str):
        return b""
    return encode_item(value)


@final
@cclass
class Collector:
    """Gathers transactions until `take`.

    `name_of` sees each distinct value once, and gives its name or a list of names. An empty name is no item.
    If it `takes_names`, a value of `bytes` is a name already, and so is an ordinary word.
    """

    name_of = declare(object, visibility="public")
    keep_empty: bint
    takes_names: bint
    known: dict
    names: list
    ids: Int[::1]
    offsets: Int[::1]
    size: Index
    used: Index

    def __init__(
        self, name_of: Callable[[Any], bytes | list[bytes]], keep_empty: bint, takes_names: bint = False
    ) -> None:
        self.name_of = name_of
        self.keep_empty, self.takes_names = keep_empty, takes_names
        self.clear()

    def __len__(self) -> int:
        return self.size

    @ccall
    @exceptval(-1)
    def add(self, items: Iterable[Any]) -> Index:
        """Add one transaction, whole or not at all. Return how much is held, in the room that an id takes."""
        if type(items) is not list:
            require_items(items)
        self.used = self.offsets[self.size]  # an interrupt may have left a part of the last one
        self.extend(items)
        if self.keep_empty or self.used > self.offsets[self.size]:
            self.close()
        return self.used + self.size + NAME_WEIGHT * len(self.names)

    @ccall
    def extend(self, items: Iterable[Any]) -> None:
        """Add all of these, or none, to the open transaction."""
        used: Index = self.used
        if type(items) is Stretch:
            used = self.put_stretch(used, items)
        else:
            for item in items:
                used = self.put_all(used, self.ids_of(item))
        self.used = used

    @ccall
    def close(self) -> None:
        if self.size + 1 == len(self.offsets):
            self.offsets = grown(self.offsets, 0)
        self.offsets[self.size + 1] = self.used
        self.size += 1

    @property
    def open_size(self) -> int:
        return self.used - self.offsets[self.size]

    def open_names(self) -> list[bytes]:
        return [self.names[self.ids[at]] for at in range(self.offsets[self.size], self.used)]

    def add_until(self, transactions: Iterable[Iterable[Any]], held: Index) -> bool:
        """Add from an iterator until that much is held. Return whether it may have more."""
        for items in transactions:
            if self.add(items) >= held:
                return True
        return False

    def add_labelled(
        self,
        records: Iterable[Any],
        items_of: Callable[[Any], Any] | None,
        moment_of: Callable[[Any], int] | None,
        timing: Any,
        line: Callable[[], int],
        key_of: Callable[[Any], str] | None,
        keys: Any,
    ) -> None:
        """Add a transaction for each record, listing its time and line in `timing` and its key's id in `keys`."""
        moment: object = None
        key: object = None
        add_key = keys.ids.append if key_of is not None else None
        for record in records:
            if moment_of is not None:
                moment = moment_of(record)
            if key_of is not None:
                key = keys[key_of(record)]
            before: Index = self.size
            self.add(record if items_of is None else items_of(record))
            if add_key is not None and self.size > before:
                add_key(key)
            if moment_of is None:
                continue
            if self.size == before:
                timing.pass_over(moment)
                continue
            if timing.began is None:
                timing.began = moment
            timing.times.append(moment)
            timing.lines.append(line())

    def extend_while(
        self, records: Iterable[Any], key_of: Callable[[Any], object], key: object, items_of: Callable[[Any], Any]
    ) -> Any:
        """Extend the open transaction by the records that have this key; return the first that has not, or NO_MORE."""
        for record in records:
            if key_of(record) != key:
                return record
            self.extend(items_of(record))
        return NO_MORE

    def closed(self) -> Transactions:
        return Transactions(Names.of(self.names), memoryview(self.ids), memoryview(self.offsets)[: self.size + 1])

    def take(self) -> Transactions:
        """The closed transactions. The open one stays."""
        still_open = self.open_names()
        taken = self.closed()
        self.clear()
        self.ids = grown(self.ids, len(still_open))
        self.names = still_open
        self.used = len(still_open)
        for at in range(self.used):
            self.ids[at] = at
        return taken

    @cfunc
    @exceptval(-1)
    def put_stretch(self, used: Index, stretch: Stretch) -> Index:
        column: CodedColumn = stretch.column
        if column.looked_up_in is not self.known:
            column.ids, column.looked_up_in = [None] * len(column.values), self.known
        for row in range(stretch.start, stretch.stop):
            code: Index = column.codes[row]
            if column.ids[code] is None:
                column.ids[code] = self.ids_of(column.values[code])
            used = self.put_all(used, column.ids[code])
        return used

    @cfunc
    @inline
    def ids_of(self, item: object) -> Any:
        """One, or a list of them."""
        known = self.known.get(item) if can_be_remembered(item) else None
        return self.learn(item) if known is None else known

    @cfunc
    @inline
    @exceptval(-1)
    def put_all(self, used: Index, ids: Any) -> Index:
        if type(ids) is not list:
            return self.put(used, ids)
        for member in ids:
            used = self.put(used, member)
        return used

    @cfunc
    @inline
    @exceptval(-1)
    def put(self, used: Index, item: Index) -> Index:
        if used == len(self.ids):
            self.ids = grown(self.ids, 0)
        self.ids[used] = item
        return used + (item >= 0)

    @cfunc
    def learn(self, item: object) -> Any:
        if self.takes_names and type(item) is str and len(item) <= LONGEST and is_ordinary(item):
            named: Any = item.encode()
        else:
            named = item if self.takes_names and type(item) is bytes else self.name_of(item)
        found = [self.number(name) for name in named] if type(named) is list else self.number(named)
        if can_be_remembered(item):
            self.known[item] = found
        return found

    @cfunc
    def number(self, name: bytes) -> Index:
        if not name:
            return -1
        self.names.append(name)
        return len(self.names) - 1

    @cfunc
    def clear(self) -> None:
        self.known = {}
        self.names = []
        self.ids = zeros("i", 256)
        self.offsets = zeros("i", 64)
        self.size = self.used = 0


def regular_rows(
    rows: Iterable[list], width: Index, may_be_wider: bint, first_heading: str, mend: Callable[[list], list | None]
) -> Iterator[list]:
    """CSV rows as they are if they are plainly data of the right width; otherwise as `mend` has them, if at all."""
    row: list
    cell: str
    for row in rows:
        if width > 0 and (len(row) == width or (may_be_wider and len(row) > width)):
            cell = row[0]
            if cell and " " < cell[0] < "\x7f" and cell != first_heading:
                yield row
                continue
        if (mended := mend(row)) is not None:
            yield mended
