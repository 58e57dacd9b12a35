"""One input being read: its lines, its reader, and how far they have got."""

from collections.abc import Iterator
from typing import Any, TypedDict

from mfistream.errors import InputError
from mfistream.inputs.files.lines import Block, Fault, Lines, LinesState
from mfistream.inputs.files.sources import Chunks, Source
from mfistream.inputs.formats import foreign
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.catalogue import reader_for
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch

_JUDGED_LINES = 20
_OFTEN_MISTAKEN = ("fimi", "ibm", "csv", "jsonl")
_MOST_REMARKS = 10_000


class ReadingState(TypedDict):
    format: str
    lines: LinesState
    reader: Any


class Reading:
    def __init__(self, name: str, input_format: str, shaper: Shaper, bad_lines: BadLines) -> None:
        self.format, self._shaper = input_format, shaper
        self.lines = Lines(shaper.settings.encoding)
        self.reader = reader_for(input_format, shaper, bad_lines, name)
        self._start = b""
        self._to_judge = _JUDGED_LINES * (input_format in _OFTEN_MISTAKEN)

    def chunks(self, source: Source, start: int = 0) -> Chunks:
        """What there is to `push`, from an offset on."""
        return source.chunks(start, self.reader.chunk_bytes)

    def push(self, chunk: bytes, last: bool = False) -> Iterator[Batch]:
        """If this raises an error that has a line, that line and those after it wait to be read again."""
        if self.lines.offset == len(self._start) < foreign.SIGNATURE_BYTES:
            self._start += chunk[: foreign.SIGNATURE_BYTES]
            if description := foreign.binary_format(self._start, self._shaper.settings):
                raise self.reader.misread(1, f"this is {description}")
        try:
            yield from self._read(chunk, last)
        except InputError as error:
            if error.line:
                self.lines.hold_from(error.line, b"")
            raise

    def checkpoint(self) -> ReadingState:
        return {"format": self.format, "lines": self.lines.checkpoint(), "reader": self.reader.checkpoint()}

    def restore(self, state: ReadingState) -> Reading:
        self.lines.restore(state["lines"])
        if self.lines.offset:
            self.reader.restore(state["reader"])
        self._to_judge = max(0, self._to_judge - self.lines.line + 1)
        return self

    def fork(self, shaper: Shaper, bad_lines: BadLines) -> Reading:
        """One that goes on from here by itself."""
        return type(self)("", self.format, shaper, bad_lines).restore(self.checkpoint())

    def _read(self, chunk: bytes, last: bool) -> Iterator[Batch]:
        reader, piece = self.reader, None
        try:
            for piece in self.lines.push(chunk, last):
                if isinstance(piece, Fault):
                    reader.reject(reader.unfinished or piece.line, piece.cause)
                    continue
                self._refuse_if_foreign(piece)
                yield from self._shaper.finished(reader.read(piece))
        except UnicodeError as error:
            encoding = self._shaper.settings.encoding
            raise InputError(f"{reader.source}: it is not {encoding} text ({error}); check --encoding") from None
        if piece and reader.unfinished:
            self.lines.hold_from(reader.unfinished, reader.awaited)

    def _refuse_if_foreign(self, block: Block) -> None:
        start, number = 0, block.first_line
        while self._to_judge and number < _MOST_REMARKS and (stop := block.text.find(b"\n", start)) >= 0:
            line = block.text[start : min(stop, start + 2000)]
            if description := foreign.text_format(line, self.format, self._shaper.settings, self.reader.source):
                raise self.reader.misread(number, f"this is {description}")
            self._to_judge -= line[:1] not in b"#%@"
            start, number = stop + 1, number + 1
