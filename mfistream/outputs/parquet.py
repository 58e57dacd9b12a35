"""The columns of `csv`, typed, with items as lists."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow.parquet

from mfistream.analyses.arrow import as_arrow
from mfistream.analyses.reports import AnyReport
from mfistream.model.keys import key_order, name_of_key
from mfistream.outputs.documents import DocumentWriter
from mfistream.outputs.writer import HEADER_NUMBERS, Write, header_fields, key_titles


class ParquetWriter(DocumentWriter):
    def __init__(self) -> None:
        self._latest: dict[bytes, AnyReport | pyarrow.Table] = {}

    def note(self, reports: Sequence[AnyReport]) -> None:
        if not (report := reports[-1]).withheld:
            # A report keeps its transactions alive, which for many keys would be far more than their rows.
            self._latest[name_of_key((report.key or {}).values())] = _table_of(report) if report.key else report

    def render(self, report: AnyReport, write: Write) -> None:
        _write([_table_of(report)], write)

    def render_latest(self, write: Write) -> None:
        latest = (self._latest[name] for name in sorted(self._latest, key=key_order))
        _write([_table_of(each) if isinstance(each, AnyReport) else each for each in latest], write)


def _table_of(report: AnyReport) -> pyarrow.Table:
    rows, window = as_arrow(report), report.window
    keys = zip(key_titles(report), (report.key or {}).values(), strict=True)
    numbers = zip(
        HEADER_NUMBERS, (report.number, window.first, window.last, window.size, report.min_count), strict=True
    )
    header: dict[str, object] = {**dict(keys), **dict(numbers), **header_fields(report)}
    header |= {name: getattr(window, name) for name in ("start", "end") if name in header}
    repeated = [pyarrow.repeat(value, rows.num_rows) for value in header.values()]
    return pyarrow.table([*repeated, *rows.columns], [*header, *rows.column_names])


def _write(tables: list[pyarrow.Table], write: Write) -> None:
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.concat_tables(tables) if tables else pyarrow.table({}), sink)
    write(memoryview(sink.getvalue()))
