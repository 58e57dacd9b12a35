"""Formats that are one whole file, and so cannot be added to."""

import io
import os
from abc import abstractmethod
from collections.abc import Sequence

from mfistream.files import is_special, write_all, writing
from mfistream.outputs.destinations import Destination, Rewriting
from mfistream.outputs.writer import Write, Writer
from mfistream.results.base import AnyReport


class DocumentWriter(Writer):
    """`render` gives a file of one report, and `render_latest` one of every key's latest."""

    @abstractmethod
    def note(self, reports: Sequence[AnyReport]) -> None: ...

    @abstractmethod
    def render_latest(self, write: Write) -> None: ...

    def checkpoint(self) -> dict[str, str]:
        return {}

    def restore(self, saved: dict[str, str]) -> None:
        pass


class OneDocument(Rewriting):
    """A file that is kept up to date. If every report is withheld, it stays as it was."""

    _writer: DocumentWriter
    _has_had_reports = False

    def deliver(self, reports: Sequence[AnyReport]) -> None:
        self._writer.note(reports)
        self.is_stale |= not reports[-1].withheld
        self._has_had_reports = True

    def finish(self) -> None:
        """With no report at all it is written too, or it would still show another run's."""
        self.is_stale |= not self._has_had_reports
        self.flush()

    def checkpoint(self) -> dict[str, str]:
        return self._writer.checkpoint()

    def restore(self, saved: dict[str, str]) -> None:
        self._writer.restore(saved)

    def write_whole(self, write: Write) -> None:
        self._writer.render_latest(write)


class FinalDocument(Destination):
    """Stdout, a device or a FIFO, which gets the document once, at the end."""

    _writer: DocumentWriter

    def __init__(self, writer: DocumentWriter, path: str | None) -> None:
        super().__init__(writer, False)
        self._path = path

    def deliver(self, reports: Sequence[AnyReport]) -> None:
        self._writer.note(reports)

    def finish(self) -> None:
        content = io.BytesIO()
        self._writer.render_latest(content.write)
        with writing(self._path or "stdout"), open(self._path or os.dup(1), "wb", buffering=0) as file:
            write_all(file.fileno(), content.getbuffer())


def document_for(writer: DocumentWriter, durable: bool, path: str | None) -> Destination:
    return FinalDocument(writer, path) if path is None or is_special(path) else OneDocument(writer, durable, path)
