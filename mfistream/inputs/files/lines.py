"""Chunks of bytes to blocks of whole lines, keeping the exact place reached in the input."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from mfistream.kernels.inputs.tokenise import count_lines

MAX_LINE_BYTES = 16 << 20

_CONTROL = rb"[\x01-\x08\x0e-\x19\x1c-\x1f]"
_NUL_BETWEEN_LETTERS = rb"\w\0++(?=\w)"


class Block(NamedTuple):
    """Lines of UTF-8, each ending in LF. If a block is `last`, no line of its input follows."""

    text: bytes
    first_line: int
    last: bool


class Fault(NamedTuple):
    line: int
    cause: str


class LinesState(TypedDict):
    """Bytes are kept as the characters of Latin-1."""

    offset: int
    line: int
    waiting: str
    undecoded: tuple[str, int]
    after_cr: bool
    discarding: bool


class Lines:
    """`offset` input bytes have been taken. Of those, `waiting` are not yet read; they start at line `line`."""

    def __init__(self, encoding: str) -> None:
        self.offset = 0
        self.line = 1
        self.waiting = bytearray()
        self._encoding = encoding
        self._decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)("surrogateescape")
        self._cut = b""  # the lines last cut from `waiting`, as they came
        self._cut_line = 1
        self._after_cr = False
        self._discarding = False
        self._awaited = b""

    def push(self, chunk: bytes, last: bool = False) -> Iterator[Block | Fault]:
        """The lines that this chunk completes, with each that is not text as a fault in its place."""
        self.offset += len(chunk)
        if self._decoder:
            chunk = self._decoder.decode(chunk, last).encode(errors="surrogateescape")
        # After a truncation, a writer that does not append goes on at its old offset, behind a run of NULs.
        if self.line == 1 and not self.waiting:
            chunk = chunk.lstrip(b"\0")
        chunk = self._drop_remains(chunk)
        self.waiting += chunk
        end = max(self.waiting.rfind(b"\n"), self.waiting.rfind(b"\r")) + 1
        oversize = len(self.waiting) > MAX_LINE_BYTES
        self._awaited = b"" if self._awaited in chunk else self._awaited
        is_runaway = oversize and bool(self._awaited)
        if last or (oversize and not end):
            self._discarding = not last
            self._cut_at(len(self.waiting))
        elif end and (is_runaway or not self._awaited):
            self._cut_at(end)
        else:
            return
        yield from self._blocks(last or oversize, is_runaway)

    def hold_from(self, line: int, awaited: bytes) -> None:
        """These lines are an unfinished record: offer them again once `awaited` has come."""
        self.waiting[:0] = b"".join(self._cut.splitlines(keepends=True)[line - self._cut_line :])
        self.line, self._awaited, self._after_cr, self._cut = line, awaited, False, b""

    def rewind(self) -> None:
        """Go back to just before what waits, as if it had not been taken."""
        self.offset -= len(self.waiting) if not self._decoder else self._encoded_length()
        self.waiting.clear()
        self._after_cr = self._discarding = False

    def checkpoint(self) -> LinesState:
        undecoded, mode = self._decoder.getstate() if self._decoder else (b"", 0)
        return {
            "offset": self.offset,
            "line": self.line,
            "waiting": self.waiting.decode("latin-1"),
            "undecoded": (undecoded.decode("latin-1"), mode),
            "after_cr": self._after_cr,
            "discarding": self._discarding,
        }

    def restore(self, state: LinesState) -> None:
        self.offset, self.line = state["offset"], state["line"]
        self.waiting = bytearray(state["waiting"], "latin-1")
        self._after_cr, self._discarding = state["after_cr"], state["discarding"]
        if self._decoder and self.offset:
            self._decoder.setstate((state["undecoded"][0].encode("latin-1"), state["undecoded"][1]))

    def _encoded_length(self) -> int:
        assert self._decoder
        undecoded, mode = self._decoder.getstate()
        self._decoder.setstate((b"", mode))
        text = self.waiting.decode(errors="surrogateescape")
        return len(undecoded) + len(text.encode(self._encoding, "surrogateescape")) - len("".encode(self._encoding))

    def _drop_remains(self, chunk: bytes) -> bytes:
        """Drop what belongs to a line already dealt with: the rest of an overlong one, or the LF after its CR."""
        if self._discarding and chunk:
            rest_of_line = chunk.splitlines(keepends=True)[0]
            chunk = chunk[len(rest_of_line) :]
            self._discarding = not rest_of_line.endswith((b"\n", b"\r"))
            self._after_cr = rest_of_line.endswith(b"\r")
        if self._after_cr and chunk:
            chunk, self._after_cr = chunk.removeprefix(b"\n"), False
        return chunk

    def _cut_at(self, end: int) -> None:
        self._cut, self._cut_line = bytes(memoryview(self.waiting)[:end]), self.line
        del self.waiting[:end]
        self._after_cr = self._after_cr if not end else not (self._cut.endswith(b"\n") or self.waiting)
        self._awaited = b""

    def _blocks(self, last: bool, is_runaway: bool) -> Iterator[Block | Fault]:
        text, first = self._cut, self.line
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if first == 1:
            text = text.removeprefix(codecs.BOM_UTF8)
        if text and not text.endswith(b"\n"):
            text += b"\n"
        self.line += count_lines(text)
        if is_runaway:
            yield Fault(first, f"a quote opens here and does not close within {MAX_LINE_BYTES >> 20} MiB")
            text, first = text.partition(b"\n")[2], first + 1
        if not (b"\0" in text or _fault_in(text)):
            yield Block(text, first, last)
            return
        lines, start = text.splitlines(keepends=True), 0
        for index, line in enumerate(lines):
            if cause := _fault_in(line):
                yield Block(_without_nuls(lines[start:index]), first + start, False)
                yield Fault(first + index, cause)
                start = index + 1
        yield Block(_without_nuls(lines[start:]), first + start, last)


def _without_nuls(lines: list[bytes]) -> bytes:
    return b"".join(lines).replace(b"\0", b"")


def _fault_in(text: bytes) -> str | None:
    if len(text) > MAX_LINE_BYTES + 1:
        return f"the line is longer than {MAX_LINE_BYTES >> 20} MiB"
    if b"\0" in text and (re.search(_CONTROL, text) or len(re.findall(_NUL_BETWEEN_LETTERS, text)) > 1):
        return "it holds NUL bytes among its letters, as binary data does"
    try:
        text.isascii() or text.decode()
    except UnicodeDecodeError as error:
        return f"byte {text[error.start]:#04x} is not text here (name the encoding, such as --encoding cp1252)"
    return None
