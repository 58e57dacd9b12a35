"""Transactions as the rows that Spark shuffles: a key, a time and the items, each under its final name."""

from array import array

import pyarrow
from pyarrow import compute

from mfistream.inputs.formats.arrow_cells import offsets_of
from mfistream.inputs.settings import InputSettings
from mfistream.model.arrow import as_array, integers
from mfistream.model.batch import PADDING, Batch, Keys, Names, Transactions

SCHEMA = pyarrow.schema({"key": pyarrow.binary(), "moment": pyarrow.int64(), "items": pyarrow.binary()})

# Spark moves one value for each row far faster than a list. No UTF-8 has this byte.
_BETWEEN_ITEMS = b"\xfe"
_NO_TRANSACTIONS = Transactions(Names.of([]), memoryview(array("i")), memoryview(array("i", [0])))


def as_columns(batch: Batch) -> list[pyarrow.Array]:
    """Those of `SCHEMA`. The batch must have times."""
    (names, ids, offsets), size = batch.transactions, batch.transactions.size
    members = _spelled(names, ids[offsets[0] : offsets[-1]])
    lists = pyarrow.ListArray.from_arrays(compute.subtract(as_array(offsets), offsets[0]), members)
    keys = _spelled(*batch.keys) if batch.keys else pyarrow.repeat(b"", size)
    return [keys, as_array(batch.times_or(0)), compute.binary_join(lists, _BETWEEN_ITEMS)]


def as_batch(rows: pyarrow.RecordBatch, settings: InputSettings) -> Batch:
    lists = compute.split_pattern(rows["items"], _BETWEEN_ITEMS)
    transactions = Transactions(*_coded(lists.flatten()), offsets_of(lists))
    times = integers(rows["moment"]) if settings.time_column else None
    return Batch(transactions, times, source="the frame", keys=Keys(*_coded(rows["key"])) if settings.by else None)


def time_passing(moment: int, settings: InputSettings) -> Batch:
    """What a record of that time gives if it is dropped. So a task learns how far the other tasks' records reach."""
    keys = Keys(_NO_TRANSACTIONS.names, _NO_TRANSACTIONS.ids) if settings.by else None
    nothing, watermarks = memoryview(array("q")), memoryview(array("q", [moment]))
    return Batch(_NO_TRANSACTIONS, nothing, watermarks=watermarks, began=moment, keys=keys)


def _spelled(names: Names, ids: memoryview) -> pyarrow.Array:
    buffers = [None, pyarrow.py_buffer(names.starts), pyarrow.py_buffer(names.text)]
    return pyarrow.Array.from_buffers(pyarrow.binary(), names.size, buffers).take(as_array(ids))


def _coded(column: pyarrow.Array) -> tuple[Names, memoryview]:
    encoded = column.dictionary_encode()
    distinct = encoded.dictionary.cast(pyarrow.binary())
    starts = integers(pyarrow.Array.from_buffers(pyarrow.int32(), len(distinct) + 1, distinct.buffers()[:2]))
    return Names(bytes(distinct.buffers()[2] or b"")[: starts[-1]] + PADDING, starts), integers(encoded.indices)
