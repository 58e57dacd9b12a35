"""A report's rows as an Arrow table, with no Python object for each."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow
from pyarrow.compute import take

from mfistream.analyses.headers import HEADER_NUMBERS, header_fields, key_titles
from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.analyses.tables import measures_of, members_of
from mfistream.model.items import Item, decode_item


def as_arrow(report: AnyReport) -> pyarrow.Table:
    """Items are lists of texts, or of integers if all were given as such. Changes start with which way each went."""
    columns = report.columns
    if report.withheld:
        raise report.withheld
    if report.plain_rows is not None:
        return _of_plain_rows(report, columns)
    records = report.records.as_records()
    page, starts = records.flat()
    names = _items(list(map(decode_item, records.names)))
    sides = (members_of(page, starts, side) for side in range(len(columns.sides)))
    lists = [
        pyarrow.ListArray.from_arrays(_array(offsets), take(names, _array(labels), boundscheck=False))
        for labels, offsets in sides
    ]
    has_left, *measures = map(_array, measures_of(page, starts, report.window.size, len(columns.measures)))
    signs = [pyarrow.array(columns.groups).take(has_left)] * columns.is_signed
    return pyarrow.table([*signs, *lists, *measures], columns.names)


def with_header(report: AnyReport) -> pyarrow.Table:
    """The columns of `csv`: the key and the header's fields, and then the rows' own."""
    rows, window = as_arrow(report), report.window
    numbers = report.number, window.first, window.last, window.size, report.min_count
    header: dict[str, object] = dict(zip(key_titles(report), (report.key or {}).values(), strict=True))
    header |= dict(zip(HEADER_NUMBERS, numbers, strict=True)) | header_fields(report)
    header |= {name: getattr(window, name) for name in ("start", "end") if name in header}
    repeated = [pyarrow.repeat(value, rows.num_rows) for value in header.values()]
    return pyarrow.table([*repeated, *rows.columns], [*header, *rows.column_names])


def _items(items: Sequence[Item]) -> pyarrow.Array:
    if items and all(type(item) is int and abs(item) < 2**63 for item in items):
        return pyarrow.array(items, pyarrow.int64())
    return pyarrow.array(list(map(str, items)), pyarrow.string())


def _of_plain_rows(report: AnyReport, columns: Columns) -> pyarrow.Table:
    rows = report.leading(len(report))
    kind = _items([item for row in rows for item in row["items"]]).type
    for row in rows:
        row["items"] = _items(row["items"]).cast(kind).to_pylist()
        if columns.is_signed:
            row[columns.row] = columns.groups[row[columns.row] == "-"]
    kinds = {columns.row: pyarrow.string(), "items": pyarrow.list_(kind)}
    schema = [
        (name, kinds.get(name, pyarrow.int64() if name.endswith("count") else pyarrow.float64()))
        for name in columns.names
    ]
    return pyarrow.Table.from_pylist(rows, pyarrow.schema(schema))


def _array(values: memoryview) -> pyarrow.Array:
    kind = {"i": pyarrow.int32(), "q": pyarrow.int64(), "d": pyarrow.float64()}[values.format]
    return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(values)])
