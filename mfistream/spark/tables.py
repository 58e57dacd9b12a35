"""Reports as the rows of a Spark frame."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow

from mfistream.analyses.catalogue import columns_for
from mfistream.engine.job import Job
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.duration import is_duration
from mfistream.results.arrow import as_arrow, schema_of
from mfistream.results.base import AnyReport
from mfistream.results.headers import titles_beside

_ROWS_AT_ONCE = 50_000


class Tables:
    """A report is known by its window: by `start` and `end`, or else by `first` and `last`.

    Its number would depend on all the reports before it, which other tasks give.
    """

    def __init__(self, job: Job) -> None:
        self._is_timed = is_duration(job.window)
        time, number = pyarrow.timestamp("us", "UTC"), pyarrow.int64()
        header = {"start": time, "end": time, "late": number} if self._is_timed else {"first": number, "last": number}
        header |= {"size": number, "min_count": number}
        if isinstance(job.query, ExplainQuery):
            header |= {"group_size": number, "baseline_size": number}
        rows = schema_of(columns_for(job.query, job.changes))
        keys = dict.fromkeys(titles_beside(job.input.by, [*header, *rows.names]), pyarrow.string())
        self._header = pyarrow.schema(keys | header)
        self.schema = pyarrow.schema([*self._header, *rows])

    def of(self, reports: Iterable[tuple[AnyReport, int]]) -> Iterator[pyarrow.RecordBatch]:
        """Each report comes with the number of its key's transactions that came before its task's."""
        headers: list[list[Any]] = []
        tables: list[pyarrow.Table] = []
        held = 0
        for report, before in reports:
            if len(report):  # which raises the error of one that was withheld
                headers.append(self._header_of(report, before))
                tables.append(as_arrow(report))
                held += len(report)
            if held >= _ROWS_AT_ONCE:
                yield from self._joined(headers, tables)
                headers, tables, held = [], [], 0
        if tables:
            yield from self._joined(headers, tables)

    def _header_of(self, report: AnyReport, before: int) -> list[Any]:
        window = report.window
        own = (
            [window.start, window.end, window.late] if self._is_timed else [before + window.first, before + window.last]
        )
        return [*(report.key or {}).values(), *own, window.size, report.min_count, *report.totals.values()]

    def _joined(self, headers: list[list[Any]], tables: list[pyarrow.Table]) -> list[pyarrow.RecordBatch]:
        owners = pyarrow.concat_arrays([pyarrow.repeat(place, len(table)) for place, table in enumerate(tables)])
        header = pyarrow.table(list(map(list, zip(*headers, strict=True))), schema=self._header).take(owners)
        whole = pyarrow.table([*header.columns, *pyarrow.concat_tables(tables).columns], schema=self.schema)
        batches: list[pyarrow.RecordBatch] = whole.combine_chunks().to_batches(_ROWS_AT_ONCE)
        return batches
