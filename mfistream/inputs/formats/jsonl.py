"""JSON Lines: an array of items on each line, or an object."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypedDict

import msgspec

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines, RecordReader
from mfistream.inputs.formats.layouts import doubt_lists
from mfistream.inputs.formats.lists import members_of, names_of_cell, split_cell
from mfistream.inputs.shaping.attributes import Spellings
from mfistream.inputs.shaping.naming import shown, trim
from mfistream.inputs.shaping.records import Getter, Record
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.attributes import Attributes
from mfistream.kernels.inputs.getters import Field, LineNumber, number_as_text
from mfistream.model.batch import Batch

_RECORDS_TO_SHOW_A_COLUMN = 1000
_SAMPLED_RECORDS = 200
_SURROGATES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|(NaN|-?Infinity)')  # not JSON, but Python writes them


class JsonState(TypedDict):
    unseen: list[str]


class JsonReader(RecordReader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._decode = msgspec.json.Decoder(float_hook=number_as_text).decode
        self._unseen: set[str] = set()
        self._records = 0
        self._example: Record = None
        self._item_column = self._finder(self.settings.item_column) if self.settings.item_column else None
        self._attributes = self._attributes_of(self.settings.columns or ["*"] * self.settings.may_be_a_table)
        self._positions = {int(name) for name in (*self.settings.by, *self.settings.time_columns) if name.isdecimal()}
        self._shape = self.shape(self._attributes if self.settings.columns else self._basket, _name_of_value)
        # The first ids and item values, while it is open whether those are lists in text.
        self._sample: list[tuple[str, str]] | None = (
            [] if self._item_column and not self.settings.item_separator else None
        )

    def read(self, block: Block) -> Iterator[Batch]:
        lines = block.text.splitlines()
        remaining = iter(lines)
        line = LineNumber(block.first_line + len(lines) - 1, remaining)
        while True:
            try:
                self.shaper.take(self._decoded(remaining), self._shape, line)
                break
            except InputError as error:
                yield from self.fail(line(), error)
            except (msgspec.DecodeError, RecursionError) as error:
                if line() == 1 and lines[0].strip() in (b"[", b"{"):
                    raise self.misread(
                        1, "this is one JSON document, not a value a line; convert it with jq -c '.[]'"
                    ) from None
                yield from self.fail(line(), f"it is not one JSON value ({error})")
        yield from self.shaper.batches(self.source)

    def check(self) -> None:
        if self._unseen and self._records:
            self._point_out_unseen(is_last=True)
        if doubt := self._doubt_lists():
            raise self.misread(1, doubt)

    def checkpoint(self) -> JsonState:
        return {"unseen": sorted(self._unseen)}

    def restore(self, state: JsonState) -> None:
        self._unseen.intersection_update(state["unseen"])
        self._sample = None

    def getter(self, column: str) -> Getter:
        find = self._finder(column)
        return Field(column, lambda record: _text_of(find(record)))

    def _decoded(self, lines: Iterator[bytes]) -> Iterator[Record]:
        decode = self._decode
        for line in lines:
            try:
                record = decode(line)
            except msgspec.DecodeError:
                if line := trim(line.decode()).encode():
                    record = decode(_SURROGATES.sub(_spelt_out, _NOT_FINITE.sub(_quoted, line)))
                elif self.settings.keep_empty and not (self._shape.time or self._shape.id or self._shape.key):
                    record = {} if self._item_column or self.settings.columns else []
                else:
                    continue
            if self._unseen:
                self._watch(record)
            yield record

    def _finder(self, column: str) -> Callable[[Record], Any]:
        self._unseen.add(column)
        path = column.split(".")

        def find(record: Record) -> Any:
            if type(record) is dict and column in record:
                return record[column]
            return _follow(record, path)

        return find

    def _watch(self, record: Record) -> None:
        self._records += 1
        self._example = record
        self._unseen = {column for column in self._unseen if _follow(record, column.split(".")) is None}
        if self._unseen and self._records == _RECORDS_TO_SHOW_A_COLUMN:
            self._point_out_unseen(is_last=False)

    def _point_out_unseen(self, is_last: bool) -> None:
        """It may be a typing error, but a field that is seldom there is normal in a log."""
        fields = ", ".join(map(shown, list(dict(_leaves(self._example, "")))[:12]))
        message = f"no record so far has a value for {shown(min(self._unseen))}; the latest has {fields}"
        item_columns = {self.settings.item_column, *self.settings.columns} - {None}
        if is_last and item_columns and item_columns <= self._unseen:
            raise self.misread(1, message)
        self.shaper.notify(f"{self.source}: {message}")
        self._unseen = set()

    def _basket(self, record: Record) -> Iterable[Any]:
        if not self._item_column:
            if type(record) is list:
                if self._positions:
                    return [item for place, item in enumerate(record, 1) if place not in self._positions]
                return record
            if type(record) is dict and self.settings.may_be_a_table:
                return self._attributes(record)
            if type(record) is dict:
                raise MisreadError(
                    f"this is an object, with {', '.join(map(shown, list(record)[:8]))}; "
                    "name its array with --item-column, or its fields with --columns"
                )
            raise InputError("it is not an array of items")
        value = self._item_column(record)
        if self._sample is not None:
            self._take_sample(self._sample, record, value)
        if type(value) is list:
            return value
        if type(value) is str and (between := self.settings.between_items):
            return split_cell(value, between)
        return (value,)

    def _take_sample(self, sample: list[tuple[str, str]], record: Record, value: Any) -> None:
        text = value if type(value) is str and members_of(value) is None else ""
        sample.append((self._shape.id(record) if self._shape.id else "", text))
        if len(sample) == _SAMPLED_RECORDS:
            doubt, self._sample = self._doubt_lists(), None
            if doubt:
                raise MisreadError(doubt)

    def _doubt_lists(self) -> str | None:
        ids, values = [key for key, _ in self._sample or []], [value for _, value in self._sample or []]
        return doubt_lists(values, not self._shape.id or len(set(ids)) == len(ids) > 1)

    def _attributes_of(self, columns: Sequence[str]) -> Attributes:
        settings, bins = self.settings, self.shaper.bins
        named = {name.casefold(): name for name in (*bins, *columns) if name != "*"}
        finders = [(self._finder(name), name) for name in named.values()]
        left_out, sources = [*settings.by, *self.marked_columns], list[tuple[Callable[[Record], Any] | None, str]]()
        if "*" in columns:  # which has the binned ones already, as the input spells them
            left_out += [name for name in (*settings.time_columns, *settings.skip_columns) if name not in columns]
            finders = [(find, name) for find, name in finders if name in columns]
            sources.append((None, ""))
        return Attributes([*finders, *sources], Spellings(left_out, bins, lambda _: None, settings.every_column))


def _quoted(match: re.Match[bytes]) -> bytes:
    return b'"%b"' % match[1] if match[1] else match[0]


def _spelt_out(match: re.Match[bytes]) -> bytes:
    """Half of a surrogate pair, as when a text was cut in the middle of an emoji, stays as its escape."""
    return b"\\" + match[1] if match[1] else match[0]


def _follow(value: Any, path: list[str]) -> Any:
    """The value at a dotted path, in any letter case. A number picks from an array; a name goes into each member."""
    if not path:
        return value
    if type(value) is list:
        if path[0].isdecimal():
            return _follow(value[int(path[0]) - 1], path[1:]) if 0 < int(path[0]) <= len(value) else None
        found = [_follow(member, path) for member in value]
        return [leaf for member in found for _, leaf in _leaves(member, "")] or None
    if type(value) is not dict:
        return None
    if path[0] in value:
        return _follow(value[path[0]], path[1:])
    for length in range(len(path), 0, -1):  # a key may hold dots of its own
        wanted = ".".join(path[:length]).casefold()
        for key, member in value.items():
            if trim(key).casefold() == wanted:
                return _follow(member, path[length:])
    return None


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if type(value) is dict:
        for key, member in value.items():
            yield from _leaves(member, f"{name}.{key}" if name else key)
    elif type(value) is list:
        for member in value:
            yield from _leaves(member, name)
    elif value is not None:
        yield name, value


def _text_of(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) in (list, dict):
        raise InputError("it has an array or an object where one value should be (a dotted path reaches inside)")
    return "" if value is None else str(value).lower()


def _name_of_value(value: Any) -> bytes | list[bytes]:
    return names_of_cell(_text_of(value))
