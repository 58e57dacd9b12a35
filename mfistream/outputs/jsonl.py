"""One JSON object a report."""

import json
from collections.abc import Iterator

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.writer import Write, Writer, header_fields, json_key


class JsonWriter(Writer):
    _encode = json.JSONEncoder(separators=(",", ":")).encode

    def layout(self, columns: Columns) -> Layout:
        first, *others = (f',"{name}":'.encode() for name in columns.measures)
        return Layout(b",", (b"]" + first, *others), b"}", f'],"{columns.sides[-1]}":['.encode(), b"null")

    def render(self, report: AnyReport, write: Write) -> None:
        write(self._encode(header_fields(report))[:-1].encode())
        if report.key:
            write(f',"key":{json_key(report.key)}'.encode())
        opening = b',{"%b":[' % report.columns.sides[0].encode()
        for group, openings in zip(report.columns.groups, [(opening, None), (None, opening)], strict=False):
            if not report.withheld:
                _array(group.encode(), self.rows(report, *openings), write)
        write(b',"withheld":true}\n' if report.withheld else b"}\n")


def _array(name: bytes, rows: Iterator[memoryview], write: Write) -> None:
    write(b',"%b":[' % name)
    for index, text in enumerate(rows):
        write(text if index else text[1:])  # every row but the first starts with a comma
    write(b"]")
