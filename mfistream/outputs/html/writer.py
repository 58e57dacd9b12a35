"""The page's writer, which remembers enough of each key's reports for a trend."""

import json
from collections.abc import Sequence

from mfistream.mining.query import Query
from mfistream.model.keys import key_order, name_of_key
from mfistream.outputs.documents import DocumentWriter
from mfistream.outputs.html.page import page_of
from mfistream.outputs.html.sections import MOST_ROWS, Summary
from mfistream.outputs.writer import Write
from mfistream.results.base import AnyReport

_MOST_KEYS = 200
_ROWS_A_KEY = 200
_SAVED = "page"


class HtmlWriter(DocumentWriter):
    def __init__(self, query: Query) -> None:
        self._query = query
        self._summaries: dict[bytes, Summary] = {}
        self._left_out: set[bytes] = set()

    def note(self, reports: Sequence[AnyReport]) -> None:
        report = reports[-1]
        name = name_of_key((report.key or {}).values())
        if report.key and not (report.window.size or report.columns.is_signed):
            self._summaries.pop(name, None)
            self._left_out.discard(name)
        elif name in self._summaries or len(self._summaries) < _MOST_KEYS:
            self._left_out.discard(name)
            self._summaries.setdefault(name, self._summary(name)).note(reports)
        else:
            self._left_out.add(name)

    def render(self, report: AnyReport, write: Write) -> None:
        self.note([report])
        name = name_of_key((report.key or {}).values())
        if not (summary := self._summaries.get(name)):
            (summary := self._summary(name)).note([report])
        write(page_of([summary.section], self._query, 0).encode())

    def render_latest(self, write: Write) -> None:
        sections = [self._summaries[name].section for name in sorted(self._summaries, key=key_order)]
        write(page_of(sections, self._query, len(self._left_out)).encode())

    def checkpoint(self) -> dict[str, str]:
        sections = {name.decode(): summary.section for name, summary in self._summaries.items()}
        return {_SAVED: json.dumps([repr(self._query), sections])}

    def restore(self, saved: dict[str, str]) -> None:
        """Another query's rows and trends are dropped."""
        query, sections = json.loads(saved.get(_SAVED, "[null, {}]"))
        for name, section in sections.items() if query == repr(self._query) else ():
            self._summaries[name.encode()] = Summary(self._query, _ROWS_A_KEY if name else MOST_ROWS, section)

    def _summary(self, name: bytes) -> Summary:
        return Summary(self._query, _ROWS_A_KEY if name else MOST_ROWS)
