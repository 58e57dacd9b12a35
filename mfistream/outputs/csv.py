"""One row an itemset, rule or change. Items are a JSON array, which loses nothing and never runs as a formula."""

from mfistream.kernels.outputs.format import Layout
from mfistream.kernels.outputs.framing import Frame, Group
from mfistream.outputs.framed import FramedWriter
from mfistream.outputs.keys import as_cell
from mfistream.outputs.writer import json_string
from mfistream.results.base import AnyReport, Columns
from mfistream.results.headers import HEADER_NUMBERS, header_fields, key_titles


class CsvWriter(FramedWriter):
    between, quote = ",", '"'  # the quote is that around an array

    def layout(self, columns: Columns) -> Layout:
        closing, further = f"]{self.quote}{self.between}", [self.between.encode()] * len(columns.measures[1:])
        return Layout(b",", (closing.encode(), *further), b"\n", f"{closing}{self.quote}[".encode())

    def spell(self, item: str) -> str:
        # A spreadsheet set to split at semicolons must not find a cell that starts inside an item.
        return json_string(item).replace(";", "\\u003b").replace('"', f'"{self.quote}')

    def preamble(self, report: AnyReport) -> bytes:
        names = [*map(self._cell, key_titles(report)), *HEADER_NUMBERS, *header_fields(report), *report.columns.names]
        return self.between.join(names).encode() + b"\n"

    def frame(self, report: AnyReport) -> Frame:
        between, opening = self.between, f"{self.between}{self.quote}["
        keys = "".join(self._cell(value) + between for value in (report.key or {}).values()).encode()
        rest = "".join(f"{between}{'' if value is None else value}" for value in header_fields(report).values())
        signs = [f"{between}{group}{opening}".encode() for group in report.columns.groups]
        group = Group(b"", *signs) if report.columns.is_signed else Group(b"", opening.encode(), None)
        return Frame(
            (keys, *[between.encode()] * len(HEADER_NUMBERS[1:])), rest.encode(), [group], b"", in_each_row=True
        )

    def _cell(self, value: str) -> str:
        return as_cell(value, self.between)


class TsvWriter(CsvWriter):
    """No cell holds a tab or a line break, so an array needs no quotes, and `cut` can take it out."""

    between, quote = "\t", ""
