"""Compressed files, read as their own tools read them: every stream, and an error for anything else."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, Protocol
lazy import bz2
lazy import lzma
lazy import zipfile
lazy from compression import zstd
lazy from zipfile import ZipFile, ZipInfo

from mfistream.errors import InputError

ZIP = ".zip"
_ALWAYS_REASONABLE = 100_000_000  # bytes
_HIGHEST_RATIO = 200  # a dull log has 50


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...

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


_DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    ".gz": _Gzip,
    ".bz2": lambda: bz2.BZ2Decompressor(),
    ".xz": lambda: lzma.LZMADecompressor(),
    ".zst": lambda: zstd.ZstdDecompressor(),
}


def split_compression(path: str) -> tuple[str, str | None]:
    """The name without a compressor's extension, and that extension."""
    stem, extension = os.path.splitext(path)
    return (stem, extension.lower()) if extension.lower() in (*_DECOMPRESSORS, ZIP) else (path, None)


def name_within(path: str) -> str:
    """The name that says what a file holds. For a zip file on disk, that is its member's."""
    stem, extension = split_compression(path)
    if extension == ZIP and os.path.isfile(path):
        with suppress(OSError, zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as archive:
            return next((member.filename for member in _files_in(archive)), stem)
    return stem


def unzipped(file: BinaryIO, name: str, size: int) -> Iterator[bytes]:
    """Chunks of the one file that a zip file holds."""
    try:
        with zipfile.ZipFile(file) as archive:
            if len(members := _files_in(archive)) != 1:
                raise InputError(f"{name}: it holds {len(members)} files, not one; unzip it, and name those to read")
            require_reasonable(members, name)
            with archive.open(members[0]) as member:
                yield from iter(lambda: member.read(size), b"")
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError) as error:
        cause = "it has a password" if "password" in str(error) else f"it is cut off or damaged ({error})"
        raise InputError(f"{name}: {cause}; unzip it first, or copy it again") from None


def require_reasonable(members: list[ZipInfo], name: str) -> None:
    """`zipfile` gives no more than the size that a member declares."""
    size, packed = sum(each.file_size for each in members), sum(each.compress_size for each in members)
    if size > max(_ALWAYS_REASONABLE, _HIGHEST_RATIO * packed):
        raise InputError(
            f"{name}: its {packed:,} bytes would inflate to {size:,}, which is beyond reason; "
            "if you trust it, unpack it or save it as CSV"
        )


def _files_in(archive: ZipFile) -> list[ZipInfo]:
    """Less what a Mac adds."""
    return [each for each in archive.infolist() if not re.search(r"/$|(^|/)(__MACOSX/|\.DS_Store$)", each.filename)]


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
