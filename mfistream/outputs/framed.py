"""What the formats for programs share. Each gives a layout for its rows and a frame for its reports."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from weakref import WeakKeyDictionary

from mfistream.kernels.outputs.digits import as_text
from mfistream.kernels.outputs.format import Formatter, Layout, Pieces, pieces_of, spelled_rows
from mfistream.kernels.outputs.framing import Frame, PackedChangesWriter
from mfistream.mining.union import Selection, Union
from mfistream.model.items import decode_item
from mfistream.outputs.writer import Write, Writer, json_string
from mfistream.results.base import AnyReport, Columns, Reports
from mfistream.results.packed_changes import PackedChanges, rows_in

_FEW_ROWS = 200  # with more in a report, making an object of it costs nothing that shows


class FramedWriter(Writer):
    no_items = b""  # for the pattern that all transactions hold

    def __init__(self) -> None:
        self._spell = lru_cache(1 << 15)(lambda name: self.spell(str(decode_item(name))).encode())
        self._formatters: dict[Columns, Formatter] = {}
        self._spelled: WeakKeyDictionary[Union, Pieces | None] = WeakKeyDictionary()
        self._separator = b""

    @abstractmethod
    def layout(self, columns: Columns) -> Layout: ...

    @abstractmethod
    def frame(self, report: AnyReport) -> Frame: ...

    def spell(self, item: str) -> str:
        return json_string(item)

    def render(self, report: AnyReport, write: Write) -> None:
        frame, window = self.frame(report), report.window
        numbers = report.number, window.first, window.last, window.size, report.min_count
        header = b"".join([b"%b%d" % field for field in zip(frame.labels, numbers, strict=True)]) + frame.rest
        if not frame.in_each_row:
            write(header)
        for heading, *openings in frame.groups:
            write(heading)
            if frame.in_each_row:
                openings = [opening and header + opening for opening in openings]
            rows = self._rows if report.plain_rows is None else self._plain_rows
            for index, text in enumerate(filter(None, rows(report, openings))):
                write(text[frame.is_listed and not index :])
        write(frame.ending)

    def render_all(self, reports: Reports, write: Write) -> None:
        if isinstance(reports, PackedChanges) and len(reports) > 1 and rows_in(reports) < _FEW_ROWS * len(reports):
            formatter = self._formatter(reports[-1].columns)
            if spelled := self._spelled_rows(reports.found.changes.union):
                for text in iter(
                    PackedChangesWriter(formatter, spelled, self.frame(reports[-1]), reports).next_chunk, b""
                ):
                    write(text)
                return
        super().render_all(reports, write)

    def _plain_rows(self, report: AnyReport, openings: list[bytes | None]) -> Iterator[bytes | memoryview]:
        columns, layout = report.columns, self.layout(report.columns)
        for row in report.plain_rows or ():
            sign, (items, *values) = (row[0], row[1:]) if columns.is_signed else ("+", row)
            if (opening := openings[sign == "-"]) is not None:
                spelled = layout.separator.join([self.spell(str(item)).encode() for item in items]) or self.no_items
                measures = zip(layout.measures, columns.measures, values, strict=True)
                figures = [label + _figure(name, value, layout) for label, name, value in measures if label]
                yield b"".join([opening, spelled, *figures, layout.closing])

    def _rows(self, report: AnyReport, openings: list[bytes | None]) -> Iterator[bytes | memoryview]:
        found, formatter = report.records, self._formatter(report.columns)
        formatter.begin(report.window.size, *openings)
        if isinstance(found, Selection) and (spelled := self._spelled_rows(found.union)):
            position = 0
            while position < found.size:
                yield formatter.selected(spelled, found.rows, found.counts, position)
                position = formatter.position
            return
        records = found.as_records()
        items = self._items(records.names)
        for page in records.pages:
            position = 0
            while position < len(page):
                yield formatter.rows(items, page, position)
                position = formatter.position

    def _formatter(self, columns: Columns) -> Formatter:
        if columns not in self._formatters:
            layout = self.layout(columns)
            self._formatters[columns], self._separator = Formatter(layout, len(columns.sides) > 1), layout.separator
        return self._formatters[columns]

    def _items(self, names: list[bytes]) -> Pieces:
        return pieces_of(list(map(self._spell, names)), self._separator)

    def _spelled_rows(self, union: Union) -> Pieces | None:
        """Each of a union's rows is spelled once, for all the reports that select it."""
        if union not in self._spelled:
            self._spelled[union] = spelled_rows(self._items(union.names), union.page, union.starts)
        return self._spelled[union]


def _figure(name: str, value: float, layout: Layout) -> bytes:
    if isinstance(value, int):
        return b"%d" % value
    return layout.infinity if math.isinf(value) else as_text(value, name == "p")
