"""One file that holds every key's latest report."""

import io
from collections.abc import Sequence

from mfistream.model.keys import key_order, name_of_key
from mfistream.outputs.destinations import Rewriting
from mfistream.outputs.writer import Write, Writer
from mfistream.results.base import AnyReport

_PREAMBLE, _FORM = "preamble", "form"  # no key is called so, as a key's name ends in a NUL


class LatestOfEachKey(Rewriting):
    """A state keeps the texts for the next run."""

    def __init__(self, writer: Writer, durable: bool, path: str) -> None:
        super().__init__(writer, durable, path)
        self._texts: dict[bytes, bytes] = {}
        self._emptied: dict[bytes, object] = {}  # keys whose latest report is of an empty window, each with its end
        self._preamble, self._form = b"", ""

    def deliver(self, reports: Sequence[AnyReport]) -> None:
        for report in (report for report in reports if report.key is not None and not report.withheld):
            self._drop_outdated(report)
            text, name = io.BytesIO(), name_of_key((report.key or {}).values())
            self._writer.render(report, text.write)
            self._texts[name], self.is_stale = text.getvalue(), True
            self._emptied.pop(name, None)
            if not report.window.size:
                self._emptied[name] = report.window.end

    def write_whole(self, write: Write) -> None:
        write(self._preamble)
        for name in sorted(self._texts, key=key_order):
            write(self._texts[name])

    def finish(self) -> None:
        """With no keys at all the file is emptied, or it would still show another run's."""
        self.is_stale |= not self._texts
        self.flush()

    def checkpoint(self) -> dict[str, str]:
        texts = {name.decode(): text.decode() for name, text in self._texts.items() if name not in self._emptied}
        return texts | {_PREAMBLE: self._preamble.decode(), _FORM: self._form}

    def restore(self, saved: dict[str, str]) -> None:
        self._texts = {name.encode(): text.encode() for name, text in saved.items() if name.endswith("\0")}
        self._preamble, self._form = saved.get(_PREAMBLE, "").encode(), saved.get(_FORM, "")

    def _drop_outdated(self, report: AnyReport) -> None:
        """A key that has been reported empty stays until a later moment. Texts in another form do not stay at all."""
        if self._form != (form := f"{type(self._writer).__name__} {' '.join(report.columns.names)}"):
            self._texts, self._preamble, self._form = {}, self._writer.preamble(report), form
        if self._emptied and next(iter(self._emptied.values())) != report.window.end:
            for name in self._emptied:
                del self._texts[name]
            self._emptied = {}
