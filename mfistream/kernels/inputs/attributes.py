"""A record's columns as items like `status=500`. Each value is spelled once, and then looked up."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cython import Py_ssize_t as Index
from cython import cast, cclass, cfunc, declare, exceptval, final
from cython.cimports.mfistream.kernels.inputs.getters import Finder
from cython.cimports.mfistream.kernels.inputs.blanks import is_ordinary

from mfistream.errors import InputError
from mfistream.model.items import MAX_ITEM_BYTES

LONGEST = declare(Index, MAX_ITEM_BYTES)
BYTES_AN_ENTRY = declare(Index, 150)
MOST_VALUES = declare(Index, 2000)  # of one column. A larger table leaves the cache, and ids never come again
MOST_BYTES = declare(Index, 8 << 20)  # of remembered values, after which all are forgotten


class Spelling(NamedTuple):
    """`names_of` gives the items of a value. With a `prefix`, an ordinary word simply follows that."""

    names_of: Callable[[str], list[bytes]]
    prefix: bytes | None


@final
@cclass
class Column:
    """One that has no `spelling` is left out, and so are the `parts` of any object in it."""

    label: str
    spelling: Any
    prefix: bytes | None
    known: dict
    parts: dict

    def __init__(self, label: str, spelling: Spelling | None) -> None:
        self.label, self.spelling, self.prefix = label, spelling, spelling.prefix if spelling else None
        self.known, self.parts = {}, {}

    @cfunc
    def names_of(self, text: str) -> object:
        """One name, or a list of them. A column of ids comes here with every value."""
        if self.prefix is not None and len(self.prefix) + len(text) <= LONGEST and is_ordinary(text):
            return self.prefix + text.encode()
        names: list = self.spelling.names_of(text)
        return names[0] if len(names) == 1 else names


@final
@cclass
class Attributes:
    """Call it with a record. `sources` has a getter and a label for each column; with no getter, it is the record."""

    sources: list
    spelling_of: Any
    columns: list
    remembered: Index

    def __init__(
        self, sources: list[tuple[Callable[[Any], Any] | None, str]], spelling_of: Callable[[str], Spelling | None]
    ) -> None:
        self.sources, self.spelling_of = sources, spelling_of
        self.forget()

    def __call__(self, record: Any) -> list[bytes]:
        if type(record) is not dict and type(record) is not list:
            raise InputError("it is not a JSON object")
        if self.remembered > MOST_BYTES:
            self.forget()
        items: list = []
        source: tuple
        for source in self.columns:
            if type(source[0]) is Finder:  # a call from Python would take longer than all the rest
                self.add(source[1], cast(Finder, source[0]).find(record), items)
            elif source[0] is not None:
                self.add(source[1], source[0](record), items)
            elif type(record) is list:
                self.add(source[1], {str(place + 1): record[place] for place in range(len(record))}, items)
            else:
                self.add(source[1], record, items)
        return items

    @cfunc
    def forget(self) -> None:
        self.columns = [(getter, Column(label, self.spelling_of(label))) for getter, label in self.sources]
        self.remembered = 0

    @cfunc
    @exceptval(-1)
    def add(self, column: Column, value: object, items: list) -> Index:
        if column.spelling is None or value is None:
            return 0
        if type(value) is str or type(value) is int:  # not True, which as a key equals 1
            names = column.known.get(value)
            if names is None:
                text: str = str(value)
                names = column.names_of(text)
                if len(column.known) < MOST_VALUES:
                    column.known[value] = names
                    self.remembered += BYTES_AN_ENTRY + 2 * len(text)
            if type(names) is bytes:
                items.append(names)
            else:
                items.extend(names)
        elif type(value) is dict:
            members: dict = value
            for key, member in members.items():
                part = column.parts.get(key)
                self.add(self.new_part(column, key) if part is None else part, member, items)
        elif type(value) is list:
            for member in value:
                self.add(column, member, items)
        else:
            self.add(column, str(value).lower(), items)
        return 0

    @cfunc
    def new_part(self, column: Column, key: str) -> Column:
        label = f"{column.label}.{key}" if column.label else key
        part = column.parts[key] = Column(label, self.spelling_of(label))
        self.remembered += 4 * BYTES_AN_ENTRY + 2 * len(label)
        return part
