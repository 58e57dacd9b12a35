"""Arrow's columns as Python values. Each distinct one is converted once, to what JSON would have for it."""

from array import array
from typing import Any

import pyarrow
from pyarrow import types
lazy from pyarrow import compute

from mfistream.inputs.formats.typed import as_plain
from mfistream.kernels.inputs.columnar import cells_of, lists_of, records_of
from mfistream.kernels.windows.offsets import to_offsets
from mfistream.model.arrow import integers

type Coded = tuple[list[Any], memoryview]  # the distinct values, and for each row the place of its own


def cells(column: pyarrow.Array) -> list[Any]:
    if isinstance(column, pyarrow.ExtensionArray) and types.is_nested(column.type.storage_type):
        return cells(column.storage)
    if is_list(column.type):
        return lists_of(cells(column.flatten()), offsets_of(column))
    if types.is_struct(column.type):
        names = [field.name for field in column.type]
        return list(records_of(names, [iter(cells(each)) for each in column.flatten()], iter(range(len(column)))))
    if types.is_map(column.type):
        pairs = cells(column.cast(pyarrow.list_(pyarrow.struct([column.type.key_field, column.type.item_field]))))
        return [{str(key): value for key, value in map(dict.values, each)} for each in pairs]
    return cells_of(*coded(column))


def coded(column: pyarrow.Array) -> Coded:
    distinct, codes = _encoded(column)
    return [*_values(distinct), None], codes


def epoch_seconds(times: pyarrow.Array, zone: str) -> pyarrow.Array | None:
    """None unless they are timestamps, none is missing, and none of a naive column is at a change of the clocks."""
    if not types.is_timestamp(times.type) or times.null_count:
        return None
    if not (times.type.tz or zone.upper() == "UTC"):
        try:
            times = compute.assume_timezone(times, zone)
        except pyarrow.ArrowInvalid:
            return None
    whole = compute.floor_temporal(times.cast(pyarrow.timestamp(times.type.unit)), unit="second")
    return whole.cast(pyarrow.timestamp("s")).cast(pyarrow.int64())


def offsets_of(lists: pyarrow.Array) -> memoryview:
    """Where each list lies among the flattened members."""
    lengths = lists.value_lengths().fill_null(0).cast(pyarrow.int32())
    offsets = array("i", bytes(integers(lengths)) + bytes(4))
    to_offsets(offsets, len(lists), 2**31)
    return memoryview(offsets)


def is_list(kind: pyarrow.DataType) -> bool:
    tests = types.is_list, types.is_large_list, types.is_fixed_size_list, types.is_list_view, types.is_large_list_view
    return any(test(kind) for test in tests)


def is_flat(kind: pyarrow.DataType) -> bool:
    return not types.is_nested(getattr(kind, "storage_type", kind))


def _encoded(column: pyarrow.Array) -> tuple[pyarrow.Array, memoryview]:
    """A null's code is one past the last value's."""
    if isinstance(column, pyarrow.ExtensionArray):  # such as a UUID, whose bytes would say nothing
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        column = pyarrow.array(texts, pyarrow.string())
    if types.is_null(column.type) or types.is_float16(column.type):
        column = column.cast(pyarrow.float32())
    if types.is_dictionary(column.type):  # whose categories may be many more than these rows use
        used = column.indices.dictionary_encode()
        distinct = column.dictionary.cast(_without_views(column.type.value_type)).take(used.dictionary)
    else:
        used = column.cast(_without_views(column.type)).dictionary_encode()
        distinct = used.dictionary
    return distinct, integers(used.indices.fill_null(len(distinct)) if used.null_count else used.indices)


def _without_views(kind: pyarrow.DataType) -> pyarrow.DataType:
    """Polars exports these, and Arrow cannot take from them."""
    return {pyarrow.string_view(): pyarrow.large_string(), pyarrow.binary_view(): pyarrow.large_binary()}.get(
        kind, kind
    )


def _values(distinct: pyarrow.Array) -> list[Any]:
    kind = distinct.type
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_string(kind) or types.is_large_string(kind):
        values: list[Any] = distinct.to_pylist()
        return values
    if types.is_float32(kind):  # by way of text, 0.1 stays 0.1
        distinct = distinct.cast(pyarrow.string()).cast(pyarrow.float64())
    elif types.is_timestamp(kind):  # Python has no nanoseconds
        distinct = distinct.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    elif types.is_time64(kind) or types.is_duration(kind):
        distinct = distinct.cast(pyarrow.time64("us") if types.is_time64(kind) else pyarrow.duration("us"), safe=False)
    return list(map(as_plain, distinct.to_pylist()))
