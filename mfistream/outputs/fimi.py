"""`b c (2)`, under a header line."""

import re

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.outputs.format import Layout
from mfistream.model.items import UNSAFE
from mfistream.outputs.writer import Write, Writer, further_fields, json_key, json_string

_NEEDS_QUOTES = re.compile(f'[\\s"{UNSAFE}]')


class FimiWriter(Writer):
    reserved = frozenset({"#", "+", "-", "=>"})

    def layout(self, columns: Columns) -> Layout:
        further = [f" {name}=".encode() for name in columns.measures[2:]]
        if not further:  # the support alone would add nothing to the count and the header
            return Layout(b" ", (b" (",), b")\n")
        return Layout(b" ", (b" (", b") support=", *further), b"\n", b" => ")

    def spell(self, item: str) -> str:
        return json_string(item) if item in self.reserved or _NEEDS_QUOTES.search(item) else item

    def render(self, report: AnyReport, write: Write) -> None:
        window = report.window
        further = b""
        if window.late is not None or window.capacity is not None or report.withheld:
            fields = further_fields(window) | ({"withheld": "true"} if report.withheld else {})
            further = "".join(f" {name}={value}" for name, value in fields.items() if value is not None).encode()
        if window.key:  # last, as it may hold spaces
            further += f" key={json_key(window.key)}".encode()
        write(
            b"# report=%d first=%d last=%d size=%d min_count=%d%b\n"
            % (report.number, window.first, window.last, window.size, report.min_count, further)
        )
        for text in self.rows(report, b"+ " if report.columns.is_signed else b"", b"- "):
            write(text)
        write(b"\n")
