"""The columns of `csv`, typed, with items as lists."""

from collections.abc import Sequence

import pyarrow.parquet

from mfistream.model.keys import key_order, name_of_key
from mfistream.outputs.documents import DocumentWriter
from mfistream.outputs.writer import Write
from mfistream.results.arrow import with_header
from mfistream.results.base import AnyReport


class ParquetWriter(DocumentWriter):
    def __init__(self) -> None:
        self._latest: dict[bytes, AnyReport | pyarrow.Table] = {}

    def note(self, reports: Sequence[AnyReport]) -> None:
        if not (report := reports[-1]).withheld:
            # A report keeps its transactions alive, which for many keys would be far more than their rows.
            self._latest[name_of_key((report.key or {}).values())] = with_header(report) if report.key else report

    def render(self, report: AnyReport, write: Write) -> None:
        _write([with_header(report)], write)

    def render_latest(self, write: Write) -> None:
        latest = (self._latest[name] for name in sorted(self._latest, key=key_order))
        _write([with_header(each) if isinstance(each, AnyReport) else each for each in latest], write)


def _write(tables: list[pyarrow.Table], write: Write) -> None:
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.concat_tables(tables) if tables else pyarrow.table({}), sink)
    write(memoryview(sink.getvalue()))
