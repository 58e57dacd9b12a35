"""One row an itemset, rule or change. Items are a JSON array, which loses nothing and never runs as a formula."""

from mfistream.analyses.reports import AnyReport, ChangeReport, RuleReport
from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.writer import MEASURES, Write, Writer, header_fields, json_string


class CsvWriter(Writer):
    itemset_layout = Layout(b",", (b']",', b","), b"\n")
    rule_layout = Layout(b",", (b']",', *[b","] * 5), b"\n", b']","[')

    def spell(self, item: str) -> str:
        # A spreadsheet set to split at semicolons must not find a cell that starts inside an item.
        return json_string(item).replace(";", "\\u003b").replace('"', '""')

    def preamble(self, report: AnyReport) -> bytes:
        if isinstance(report, RuleReport):
            columns = ["antecedent", "consequent", *MEASURES]
        else:
            columns = [*["change"] * isinstance(report, ChangeReport), "items", *MEASURES[:2]]
        return ",".join([*header_fields(report), *columns]).encode() + b"\n"

    def render(self, report: AnyReport, write: Write) -> None:
        fields = "".join("," if value is None else f"{value}," for value in header_fields(report).values()).encode()
        change = b"entered," if isinstance(report, ChangeReport) else b""
        for text in self.rows(report, fields + change + b'"[', fields + b'left,"['):
            write(text)
