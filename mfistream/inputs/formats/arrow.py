"""Batches of Arrow columns as records. Each distinct value is converted once, to what JSON would have for it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

import pyarrow

from mfistream.errors import MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.objects import ObjectReader
from mfistream.inputs.formats.typed import as_plain
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.records import Record
from mfistream.kernels.inputs.columnar import CodedColumn, cells_of, lists_of, records_of, run_starts
from mfistream.kernels.inputs.getters import LineNumber
from mfistream.kernels.mining.ordering import pick
from mfistream.model.batch import Batch

_types = pyarrow.types


class ArrowReader(ObjectReader):
    """A line's number is that of the row."""

    is_flat = False
    schema: pyarrow.Schema

    def columns_in_use(self, schema: pyarrow.Schema) -> list[str]:
        self.schema, self.header = schema, schema.names
        with self.judging(1):
            return list(filter(self.wants, schema.names))

    def read(self, block: Block) -> Iterator[Batch]:
        raise self.misread(1, "this is not text")

    def read_rows(self, rows: pyarrow.RecordBatch, first_row: int) -> Iterator[Batch]:
        names, starts = rows.schema.names, None
        if self._can_join(rows):
            starts, columns = _joined(rows, self.finder(self.settings.item_column or "").name)
        else:
            columns = list(map(_cells, rows.columns))
        size = len(starts) - 1 if starts else rows.num_rows
        remaining = iter(range(size))
        place = LineNumber(size - 1, remaining)
        records = records_of(names, list(map(iter, columns)), remaining)
        yield from self.take(records, lambda: first_row + (starts[place()] if starts else place()))

    def baskets(self) -> Callable[[Record], Iterable[Any]]:
        """A lone list is the basket. Other cells are items only if that is said, as a table would give nonsense."""
        settings, cells = self.settings, self.cells()
        kinds = [field.type for field in self.schema if next(cells({field.name: ""}), None)]
        if (len(kinds) == 1 and _is_list(kinds[0])) or (settings.skip_columns and not settings.every_column):
            return lambda record: [value for _, value in cells(record)]
        if settings.every_column:
            return super().baskets()
        raise MisreadError(
            f"this is a table of {', '.join(map(shown, self.schema.names[:30]))}; give --item-column (with --id-column "
            "if each row is one item), --columns or --one-hot, or --skip-columns 0 if every cell is an item"
        )

    def _can_join(self, rows: pyarrow.RecordBatch) -> bool:
        """Whether neighbouring rows that differ only in their item can be one record, which saves most of the time."""
        settings = self.settings
        if not settings.id_column or settings.item_separator or self.sample is not None:
            return False
        tested = [each.column for each in self.shaper.filter.all_conditions]
        others = (*settings.id_column, *settings.columns, *settings.by, *settings.time_columns, *tested)
        item = self.finder(settings.item_column or "")
        is_also_another = any(name != "*" and not name.startswith("@") and self.finder(name) is item for name in others)
        return not (is_also_another or any(_types.is_nested(column.type) for column in rows.columns))


def _joined(rows: pyarrow.RecordBatch, item: str) -> tuple[memoryview, list[Iterable[Any]]]:
    encoded = {name: _encoded(column) for name, column in zip(rows.schema.names, rows.columns, strict=True)}
    starts = run_starts([codes for name, (_, codes) in encoded.items() if name != item], rows.num_rows)
    return starts, [
        CodedColumn(values, codes).stretches(starts) if name == item else cells_of(values, pick(codes, starts[:-1]))
        for name, (values, codes) in encoded.items()
    ]


def _cells(column: pyarrow.Array) -> list[Any]:
    if isinstance(column, pyarrow.ExtensionArray) and _types.is_nested(column.type.storage_type):
        return _cells(column.storage)
    if _is_list(column.type):
        lengths = column.value_lengths().fill_null(0).cast(pyarrow.int32())
        offsets = memoryview(array("i", accumulate(_integers(lengths), initial=0)))
        return lists_of(_cells(column.flatten()), offsets)
    if _types.is_struct(column.type):
        names = [field.name for field in column.type]
        return list(records_of(names, [iter(_cells(each)) for each in column.flatten()], iter(range(len(column)))))
    if _types.is_map(column.type):
        pairs = _cells(column.cast(pyarrow.list_(pyarrow.struct([column.type.key_field, column.type.item_field]))))
        return [{str(key): value for key, value in map(dict.values, each)} for each in pairs]
    return cells_of(*_encoded(column))


def _encoded(column: pyarrow.Array) -> tuple[list[Any], memoryview]:
    """The distinct values, and for each row the place of its own."""
    if isinstance(column, pyarrow.ExtensionArray):  # such as a UUID, whose bytes would say nothing
        column = pyarrow.array(
            [None if value is None else str(value) for value in column.to_pylist()], pyarrow.string()
        )
    if _types.is_null(column.type) or _types.is_float16(column.type):
        column = column.cast(pyarrow.float32())
    encoded = column if _types.is_dictionary(column.type) else column.dictionary_encode()
    codes = encoded.indices.cast(pyarrow.int32())
    codes = codes.fill_null(len(encoded.dictionary)) if codes.null_count else codes
    return [*_values(encoded.dictionary), None], _integers(codes)


def _values(distinct: pyarrow.Array) -> list[Any]:
    kind = distinct.type
    if _types.is_integer(kind) or _types.is_boolean(kind) or _types.is_string(kind) or _types.is_large_string(kind):
        values: list[Any] = distinct.to_pylist()
        return values
    if _types.is_float32(kind):  # by way of text, 0.1 stays 0.1
        distinct = distinct.cast(pyarrow.string()).cast(pyarrow.float64())
    elif _types.is_timestamp(kind):  # Python has no nanoseconds
        distinct = distinct.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    elif _types.is_time64(kind) or _types.is_duration(kind):
        distinct = distinct.cast(pyarrow.time64("us") if _types.is_time64(kind) else pyarrow.duration("us"), safe=False)
    return list(map(as_plain, distinct.to_pylist()))


def _integers(column: pyarrow.Array) -> memoryview:
    return memoryview(
        bytearray(column.buffers()[1] or b"")[4 * column.offset : 4 * (column.offset + len(column))]
    ).cast("i")


def _is_list(kind: pyarrow.DataType) -> bool:
    return bool(_types.is_list(kind) or _types.is_large_list(kind) or _types.is_fixed_size_list(kind))
