"""Files, pipes and FIFOs as chunks of bytes, without ever blocking for long."""

from __future__ import annotations

import os
import select
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import BinaryIO

from mfistream.errors import InputError
from mfistream.files import split_compression, widen_pipe

STDIN = "-"
PATIENCE = 0.05  # seconds between looks at signals and the clock while input is idle

_CHUNK_BYTES = 1 << 18


def display_name(path: str) -> str:
    return "stdin" if path == STDIN else path


def is_regular(path: str) -> bool:
    """Whether this is a file on disk, rather than a pipe, a FIFO or a terminal."""
    with reading(path):
        return stat.S_ISREG(os.stat(0 if path == STDIN else path).st_mode)


def can_be_read_again(path: str) -> bool:
    """Whether this names a file on disk, or may come to."""
    return path != STDIN and (os.path.isfile(path) or not os.path.exists(path))


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turn whatever the system or a decompressor raises into one plain line."""
    try:
        yield
    except EOFError:
        raise InputError(f"{path}: the compressed file is cut off; copy or download it again") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{display_name(path)}: {error.strerror}; check its name and permissions") from None
        if isinstance(error, OSError | zlib.error) or type(error).__name__ == "LZMAError":
            raise InputError(f"{path}: cannot be decompressed ({error}); check the file and its extension") from None
        raise


class Source:
    """One open input. Positions count bytes after decompression."""

    def __init__(self, path: str) -> None:
        self.path = path
        compressor = split_compression(path)[1]
        self.compressed = compressor is not None
        self.waited = 0.0
        with reading(path):
            # Without O_NONBLOCK, opening a FIFO waits for a writer and no signal could get its report.
            descriptor = os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                self._raw = os.fdopen(descriptor, "rb", buffering=0)
            except OSError:
                os.close(descriptor)
                raise
            if path != STDIN:
                os.set_blocking(descriptor, True)
            self.status = os.fstat(descriptor)
            self._file: BinaryIO = import_module(compressor).open(self._raw) if compressor else self._raw
        self.regular = stat.S_ISREG(self.status.st_mode)
        widen_pipe(descriptor)

    def close(self) -> None:
        self._file.close()
        self._raw.close()

    def chunks(self) -> Iterator[bytes | None]:
        """What there is to read, with None whenever there is nothing yet."""
        patience = 0.0
        while True:
            if not self.regular and not self._is_ready(patience):
                patience = PATIENCE
                yield None
                continue
            patience = 0.0
            with reading(self.path):
                chunk = self._file.read(_CHUNK_BYTES)
            if chunk == b"":
                return
            yield chunk

    def read_at(self, position: int, size: int) -> bytes:
        with reading(self.path):
            self._file.seek(position)
            return self._file.read(size)

    def peek_at(self, position: int, size: int) -> bytes:
        """Bytes of a plain file, leaving the place of reading as it is."""
        with reading(self.path):
            return os.pread(self._raw.fileno(), size, position)

    def _is_ready(self, patience: float) -> bool:
        started = time.monotonic()
        ready = select.select([self._raw], [], [], patience)[0]
        self.waited += time.monotonic() - started
        return bool(ready)

    @property
    def position(self) -> int:
        """How far into the file on disk, before any decompression."""
        return self._raw.tell()
