"""A report's rows as an Arrow table, with no Python object for each."""

from __future__ import annotations

import pyarrow

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.analyses.tables import measures_of, members_of
from mfistream.model.items import decode_item

_ITEMS = pyarrow.list_(pyarrow.string())


def as_arrow(report: AnyReport) -> pyarrow.Table:
    """Items are lists of texts. In a report of changes, the first column says which have entered and which left."""
    columns = report.columns
    if report.plain_rows is not None:
        return _of_plain_rows(report, columns)
    records = report.records.as_records()
    page, starts = records.flat()
    names = pyarrow.array([str(decode_item(name)) for name in records.names], pyarrow.string())
    sides = (members_of(page, starts, side) for side in range(len(columns.sides)))
    lists = [pyarrow.ListArray.from_arrays(_array(offsets), names.take(_array(labels))) for labels, offsets in sides]
    has_left, *measures = map(_array, measures_of(page, starts, report.window.size, len(columns.measures)))
    signs = [pyarrow.array(columns.groups).take(has_left)] * columns.is_signed
    return pyarrow.table([*signs, *lists, *measures], columns.names)


def _of_plain_rows(report: AnyReport, columns: Columns) -> pyarrow.Table:
    rows = report.leading(len(report), keep_order=True)
    for row in rows:
        row["items"] = list(map(str, row["items"]))
        if columns.is_signed:
            row[columns.row] = columns.groups[row[columns.row] == "-"]
    kinds = {columns.row: pyarrow.string(), "items": _ITEMS}
    schema = [
        (name, kinds.get(name, pyarrow.int64() if name.endswith("count") else pyarrow.float64()))
        for name in columns.names
    ]
    return pyarrow.Table.from_pylist(rows, pyarrow.schema(schema))


def _array(values: memoryview) -> pyarrow.Array:
    kind = {"i": pyarrow.int32(), "q": pyarrow.int64(), "d": pyarrow.float64()}[values.format]
    return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(values)])
