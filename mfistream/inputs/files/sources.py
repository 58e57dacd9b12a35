"""Files, pipes and FIFOs as chunks of bytes, without ever blocking for long."""

import errno
import io
import os
import select
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from mfistream.compression import ZIP, decompressed, split_compression, unzipped
from mfistream.errors import InputError
from mfistream.files import widen_pipe

STDIN = "-"
FRAME = "\0frame"  # stands for data frames, and is no file's name
PATIENCE = 0.05  # seconds between looks at signals and the clock while input is idle

CHUNK_BYTES = 1 << 18
_PAUSE_TO_WORK = 5
_SHORTEST_PAUSE, _LONGEST_ROUND = 0.001, 0.01  # in seconds

type Chunks = Iterator[bytes | None]  # None whenever there is nothing yet


def display_name(path: str) -> str:
    return {STDIN: "stdin", FRAME: "the frame"}.get(path, path)


def is_regular(path: str) -> bool:
    """Whether this is a file on disk or a frame, rather than a pipe, a FIFO or a terminal."""
    with reading(path):
        return path == FRAME or stat.S_ISREG(os.stat(0 if path == STDIN else path).st_mode)


def can_be_read_again(path: str) -> bool:
    """Whether this names a file on disk, or may come to."""
    try:
        return path not in (STDIN, FRAME) and stat.S_ISREG(os.stat(path).st_mode)
    except OSError:
        return True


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
        if isinstance(error, OSError | zlib.error) or type(error).__name__ in ("LZMAError", "ZstdError"):
            raise InputError(f"{path}: cannot be decompressed ({error}); check the file and its extension") from None
        raise


class Source:
    """One open input. Offsets count bytes after decompression. A regular file can be read in several places at once."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.compression = split_compression(path)[1]
        self.waited = 0.0
        self.position = 0  # how far into the input, before any decompression
        with reading(path):
            # Without O_NONBLOCK, opening a FIFO waits for a writer and no signal could get its report.
            self._descriptor = os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        if path != STDIN:
            os.set_blocking(self._descriptor, True)
        self.regular = stat.S_ISREG(self.status().st_mode)
        self._origin = os.lseek(self._descriptor, 0, os.SEEK_CUR) if self.regular else 0  # stdin may be part read
        widen_pipe(self._descriptor)

    def close(self) -> None:
        if self.regular:
            os.lseek(self._descriptor, self._origin + self.position, os.SEEK_SET)
        os.close(self._descriptor)

    def status(self) -> os.stat_result:
        return os.fstat(self._descriptor)

    def chunks(self, start: int = 0, size: int = CHUNK_BYTES) -> Chunks:
        with reading(self.path):
            if not self.compression:
                yield from self._stored(start, size)
                return
            for chunk in self._decompressed(self.compression):
                if chunk is None or len(chunk) > start:
                    yield chunk and chunk[start:]
                start = max(0, start - len(chunk or b""))

    def read_at(self, start: int, size: int) -> bytes:
        position, content = self.position, b""
        for chunk in self.chunks(start, size):
            if len(content := content + (chunk or b"")) >= size:
                break
        self.position = position
        return content[:size]

    def as_file(self) -> BinaryIO:
        """For a library that seeks in a regular file. It has a place of its own, so that several can read at once."""
        return io.BufferedReader(_View(self._descriptor))

    def whole_file(self, input_format: str) -> BinaryIO:
        """For a format that is no stream of lines."""
        if stat.S_ISDIR(self.status().st_mode):
            raise InputError(
                f"{self.path} is a folder; name the files in it. Columns that are only in the names of folders "
                "are not read, so if you need those, give the library a frame of it"
            )
        if not self.regular or self.compression:
            raise InputError(
                f"{display_name(self.path)}: {input_format} is read from a plain file on disk; save or unpack it first"
            )
        return self.as_file()

    def _decompressed(self, extension: str) -> Chunks:
        if extension != ZIP:
            yield from decompressed(self._stored(0, CHUNK_BYTES), extension, CHUNK_BYTES)
            return
        with self.as_file() as file:
            for chunk in unzipped(file, self.path, CHUNK_BYTES):
                self.position = file.tell()
                yield chunk

    def _stored(self, offset: int, size: int) -> Chunks:
        patience = 0.0
        while True:
            if self.regular:
                chunk = os.pread(self._descriptor, size, self._origin + offset)
            elif self._is_ready(patience):
                chunk, patience = os.read(self._descriptor, size), 0.0
            else:
                patience, idle_since = PATIENCE, time.monotonic()
                yield None
                self._let_lines_gather(time.monotonic() - idle_since)
                continue
            if not chunk:
                return
            self.position = offset = offset + len(chunk)
            yield chunk

    def _let_lines_gather(self, busy: float) -> None:
        """The reports that were due took so long. Those of several lines take little longer than one line's."""
        pause = min(_PAUSE_TO_WORK * busy, _LONGEST_ROUND - busy)
        if pause > _SHORTEST_PAUSE:
            time.sleep(pause)
            self.waited += pause

    def _is_ready(self, patience: float) -> bool:
        started = time.monotonic()
        ready = select.select([self._descriptor], [], [], patience)[0]
        self.waited += time.monotonic() - started
        return bool(ready)


class _View(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._offset = descriptor, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._offset, os.fstat(self._descriptor).st_size)[whence]
        if offset < 0:
            raise OSError(errno.EINVAL, "it is shorter than its format allows")
        self._offset = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        self._offset += (count := os.preadv(self._descriptor, [buffer], self._offset))
        return count
