"""Compressed files, read as their own tools read them: every stream, and an error for anything else."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Protocol


class Decompressor(Protocol):
    eof: bool
    needs_input: bool
    unused_data: bytes

    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Gzip:
    """zlib's decompressor, with the interface that the others share."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        text = self._stream.decompress(self._stream.unconsumed_tail + data, max_length)
        self.eof, self.needs_input, self.unused_data = (
            self._stream.eof,
            len(text) < max_length,
            self._stream.unused_data,
        )
        return text


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    ".gz": _Gzip,
    ".bz2": lambda: import_module("bz2").BZ2Decompressor(),
    ".xz": lambda: import_module("lzma").LZMADecompressor(),
    ".zst": lambda: import_module(_ZSTD).ZstdDecompressor(),
}


def split_compression(path: str) -> tuple[str, str | None]:
    """The name without a compressor's extension, and that extension."""
    stem, extension = os.path.splitext(path)
    return (stem, extension.lower()) if extension.lower() in _DECOMPRESSORS else (path, None)


def decompressed(chunks: Iterable[bytes | None], extension: str, size: int) -> Iterator[bytes | None]:
    """Chunks of at most `size` bytes. None, for "nothing yet", is passed on.

    `lzma.open` and `bz2.open` would take padding, or a damaged later stream, for the end of the file.
    """
    stream: Decompressor | None = None
    for data in chunks:
        if data is None:
            yield None
            continue
        while data := data if stream else data.lstrip(b"\0"):
            stream = stream or _DECOMPRESSORS[extension]()
            yield stream.decompress(data, size)
            while not (stream.eof or stream.needs_input):
                yield stream.decompress(b"", size)
            data, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
    if stream:
        raise EOFError
