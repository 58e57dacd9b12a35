"""`b c (2)`, under a header line."""

import re

from mfistream.kernels.outputs.format import Layout
from mfistream.kernels.outputs.framing import Frame, Group
from mfistream.model.items import UNSAFE
from mfistream.outputs.framed import FramedWriter
from mfistream.outputs.writer import json_key, json_string
from mfistream.results.base import AnyReport, Columns
from mfistream.results.headers import HEADER_NUMBERS, header_fields

_NEEDS_QUOTES = re.compile(f'[\\s"{UNSAFE}]')
_LABELS = tuple(f"{'#' * (name == 'report')} {name}=".encode() for name in HEADER_NUMBERS)
_SIGNED, _UNSIGNED = Group(b"", b"+ ", b"- "), Group(b"", b"", None)


class FimiWriter(FramedWriter):
    no_items = b"*"
    reserved = frozenset({"#", "+", "-", "=>"})

    def layout(self, columns: Columns) -> Layout:
        if columns.measures[1:] == ("support",):  # which alone would add nothing to the count and the header
            return Layout(b" ", (b" (",), b")\n")
        further = [f" {name}=".encode() for name in columns.measures[2:]]
        return Layout(b" ", (b" (", f") {columns.measures[1]}=".encode(), *further), b"\n", b" => ")

    def spell(self, item: str) -> str:
        return json_string(item) if item in self.reserved or _NEEDS_QUOTES.search(item) else item

    def frame(self, report: AnyReport) -> Frame:
        fields = header_fields(report) | ({"withheld": "true"} if report.withheld else {})
        if report.key:  # last, as it may hold spaces
            fields["key"] = json_key(report.key)
        rest = "".join([f" {name}={value}" for name, value in fields.items() if value is not None]).encode()
        return Frame(_LABELS, rest + b"\n", [_SIGNED if report.columns.is_signed else _UNSIGNED], b"\n")
