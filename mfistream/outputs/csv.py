"""One row an itemset, rule or change. Items are a JSON array, which loses nothing and never runs as a formula."""

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.outputs.format import Layout
from mfistream.kernels.outputs.framing import Frame, Group
from mfistream.outputs.framed import FramedWriter
from mfistream.outputs.keys import as_cell
from mfistream.outputs.writer import HEADER_NUMBERS, header_fields, json_string


class CsvWriter(FramedWriter):
    def layout(self, columns: Columns) -> Layout:
        return Layout(b",", (b']",', *[b","] * len(columns.measures[1:])), b"\n", b']","[')

    def spell(self, item: str) -> str:
        # A spreadsheet set to split at semicolons must not find a cell that starts inside an item.
        return json_string(item).replace(";", "\\u003b").replace('"', '""')

    def preamble(self, report: AnyReport) -> bytes:
        own = [*HEADER_NUMBERS, *header_fields(report), *report.columns.names]
        keys = [as_cell(f"key.{name}" if name.lower() in own else name) for name in report.key or ()]
        return ",".join([*keys, *own]).encode() + b"\n"

    def frame(self, report: AnyReport) -> Frame:
        keys = "".join(f"{as_cell(value)}," for value in (report.key or {}).values()).encode()
        rest = "".join("," if value is None else f",{value}" for value in header_fields(report).values())
        signs = [f',{group},"['.encode() for group in report.columns.groups]
        group = Group(b"", *signs) if report.columns.is_signed else Group(b"", b',"[', None)
        return Frame((keys, *[b","] * len(HEADER_NUMBERS[1:])), rest.encode(), [group], b"", in_each_row=True)
