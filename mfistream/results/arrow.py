"""A report's rows as an Arrow table, with no Python object for each."""

from collections.abc import Sequence

import pyarrow
from pyarrow.compute import take

from mfistream.kernels.analyses.tables import Tabulator
from mfistream.kernels.mining.sorting import spelled_out_size
from mfistream.model.arrow import as_array
from mfistream.model.items import Item, decode_item
from mfistream.results.base import AnyReport, Columns
from mfistream.results.headers import HEADER_NUMBERS, header_fields, key_titles

_TEXT = pyarrow.string()


def as_arrow(report: AnyReport) -> pyarrow.Table:
    """Items are lists of texts, or of integers if all were given as such. Changes start with which way each went."""
    columns = report.columns
    if report.withheld:
        raise report.withheld
    if report.plain_rows is not None:
        return _of_plain_rows(report, columns)
    records = report.records.as_records()
    sizes = (spelled_out_size(page, records.trailing)[2] for page in records.pages)
    table = Tabulator(records.size, sum(sizes), len(columns.sides), len(columns.measures), report.window.size)
    for page in records.expanded():
        table.add(page)
    names = _items(list(map(decode_item, records.names)))
    lists = [
        pyarrow.ListArray.from_arrays(as_array(offsets), take(names, as_array(labels), boundscheck=False))
        for labels, offsets in table.sides()
    ]
    signs = [pyarrow.array(columns.groups).take(as_array(table.has_left))] if columns.is_signed else []
    return pyarrow.table([*signs, *lists, *map(as_array, (table.counts, *table.other_measures()))], columns.names)


def with_header(report: AnyReport) -> pyarrow.Table:
    """The columns of `csv`: the key and the header's fields, and then the rows' own."""
    rows, window = as_arrow(report), report.window
    numbers = report.number, window.first, window.last, window.size, report.min_count
    header: dict[str, object] = dict(zip(key_titles(report), (report.key or {}).values(), strict=True))
    header |= dict(zip(HEADER_NUMBERS, numbers, strict=True)) | header_fields(report)
    header |= {name: getattr(window, name) for name in ("start", "end") if name in header}
    repeated = [pyarrow.repeat(value, rows.num_rows) for value in header.values()]
    return pyarrow.table([*repeated, *rows.columns], [*header, *rows.column_names])


def schema_of(columns: Columns, item: pyarrow.DataType = _TEXT) -> pyarrow.Schema:
    kinds = dict.fromkeys(columns.names, _TEXT) | dict.fromkeys(columns.sides, pyarrow.list_(item))
    kinds |= {name: pyarrow.int64() if name.endswith("count") else pyarrow.float64() for name in columns.measures}
    return pyarrow.schema(kinds)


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
    return pyarrow.Table.from_pylist(rows, schema_of(columns, kind))
