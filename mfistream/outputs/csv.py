"""One row an itemset, rule or change. Items are a JSON array, which loses nothing and never runs as a formula."""

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.keys import as_cell
from mfistream.outputs.writer import Write, Writer, header_fields, json_string


class CsvWriter(Writer):
    def layout(self, columns: Columns) -> Layout:
        return Layout(b",", (b']",', *[b","] * len(columns.measures[1:])), b"\n", b']","[')

    def spell(self, item: str) -> str:
        # A spreadsheet set to split at semicolons must not find a cell that starts inside an item.
        return json_string(item).replace(";", "\\u003b").replace('"', '""')

    def preamble(self, report: AnyReport) -> bytes:
        return ",".join([*_key_columns(report), *header_fields(report), *report.columns.names]).encode() + b"\n"

    def render(self, report: AnyReport, write: Write) -> None:
        fields = "".join("," if value is None else f"{value}," for value in header_fields(report).values())
        if report.key:
            fields = "".join(f"{as_cell(value)}," for value in report.key.values()) + fields
        groups = [f"{group}," for group in report.columns.groups] if report.columns.is_signed else [""]
        for text in self.rows(report, *(f'{fields}{group}"['.encode() for group in groups)):
            write(text)


def _key_columns(report: AnyReport) -> list[str]:
    taken = {*header_fields(report), *report.columns.names}
    return [as_cell(f"key.{name}" if name.lower() in taken else name) for name in report.key or ()]
