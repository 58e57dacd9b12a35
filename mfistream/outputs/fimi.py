"""`b c (2)`, under a header line."""

import re

from mfistream.analyses.reports import AnyReport, ChangeReport
from mfistream.kernels.outputs.format import Layout
from mfistream.model.items import UNSAFE
from mfistream.outputs.writer import MEASURES, Write, Writer, further_fields, json_string

_NEEDS_QUOTES = re.compile(f'[\\s"{UNSAFE}]')


class FimiWriter(Writer):
    itemset_layout = Layout(b" ", (b" (",), b")\n")
    rule_layout = Layout(b" ", (b" (", b") support=", *(f" {name}=".encode() for name in MEASURES[2:])), b"\n", b" => ")
    reserved = frozenset({"#", "+", "-", "=>"})

    def spell(self, item: str) -> str:
        return json_string(item) if item in self.reserved or _NEEDS_QUOTES.search(item) else item

    def render(self, report: AnyReport, write: Write) -> None:
        window = report.window
        further = b""
        if window.late is not None or window.capacity is not None or report.withheld:
            fields = further_fields(window) | ({"withheld": "true"} if report.withheld else {})
            further = "".join(f" {name}={value}" for name, value in fields.items() if value is not None).encode()
        write(
            b"# report=%d first=%d last=%d size=%d min_count=%d%b\n"
            % (report.number, window.first, window.last, window.size, report.min_count, further)
        )
        for text in self.rows(report, b"+ " if type(report) is ChangeReport else b"", b"- "):
            write(text)
        write(b"\n")
