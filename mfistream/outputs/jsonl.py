"""One JSON object a report."""

import json
from collections.abc import Iterator

from mfistream.analyses.reports import AnyReport, ChangeReport, RuleReport
from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.writer import MEASURES, Write, Writer, header_fields

_LABELS = (b'],"count":', *(f',"{name}":'.encode() for name in MEASURES[1:]))
_ITEMSET = b',{"items":['


class JsonWriter(Writer):
    itemset_layout = Layout(b",", _LABELS[:2], b"}")
    rule_layout = Layout(b",", _LABELS, b"}", b'],"consequent":[', b"null")
    _encode = json.JSONEncoder(separators=(",", ":")).encode

    def render(self, report: AnyReport, write: Write) -> None:
        write(self._encode(header_fields(report))[:-1].encode())
        if report.withheld:
            write(b',"withheld":true')
        elif isinstance(report, RuleReport):
            _array(b"rules", self.rows(report, b',{"antecedent":['), write)
        elif isinstance(report, ChangeReport):
            _array(b"entered", self.rows(report, _ITEMSET), write)
            _array(b"left", self.rows(report, None, _ITEMSET), write)
        else:
            _array(b"itemsets", self.rows(report, _ITEMSET), write)
        write(b"}\n")


def _array(name: bytes, rows: Iterator[memoryview], write: Write) -> None:
    write(b',"%b":[' % name)
    for index, text in enumerate(rows):
        write(text if index else text[1:])  # every row but the first starts with a comma
    write(b"]")
