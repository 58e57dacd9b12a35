"""One JSON object a report."""

import json

from mfistream.kernels.outputs.format import Layout
from mfistream.kernels.outputs.framing import Frame, Group
from mfistream.outputs.framed import FramedWriter
from mfistream.outputs.writer import json_key
from mfistream.results.base import AnyReport, Columns
from mfistream.results.headers import HEADER_NUMBERS, header_fields

_LABELS = tuple(f'{"{" if name == "report" else ","}"{name}":'.encode() for name in HEADER_NUMBERS)


class JsonWriter(FramedWriter):
    def layout(self, columns: Columns) -> Layout:
        first, *others = (f',"{name}":'.encode() for name in columns.measures)
        return Layout(b",", (b"]" + first, *others), b"}", f'],"{columns.sides[-1]}":['.encode(), b"null")

    def frame(self, report: AnyReport) -> Frame:
        rest = "".join(f',"{name}":{json.dumps(value)}' for name, value in header_fields(report).items())
        rest += f',"key":{json_key(report.key)}' if report.key else ""
        if report.withheld:
            return Frame(_LABELS, rest.encode(), [], b',"withheld":true}\n')
        opening = b',{"%b":[' % report.columns.sides[0].encode()
        first, *others = report.columns.groups
        groups = [Group(f',"{first}":['.encode(), opening, None)]
        groups += [Group(f'],"{name}":['.encode(), None, opening) for name in others]
        return Frame(_LABELS, rest.encode(), groups, b"]}\n", is_listed=True)
