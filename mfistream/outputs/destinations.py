"""Where reports go: a stream that they are added to, or files that each hold one."""

import fcntl
import os
import stat
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mfistream.errors import OutputError
from mfistream.files import replacing, widen_pipe, write_all, writing
from mfistream.outputs.keys import as_file_name
from mfistream.outputs.writer import Write, Writer
from mfistream.results.base import AnyReport
lazy from mfistream.outputs.journal import Journal

_GATHER_BYTES = 1 << 16
_LARGEST_SHARE_OF_TIME = 0.1


class Destination(ABC):
    def __init__(self, writer: Writer, durable: bool) -> None:
        self._writer, self._durable = writer, durable

    @abstractmethod
    def deliver(self, reports: Sequence[AnyReport]) -> None:
        """Write reports whole, or raise and leave no part of them where that can be helped."""

    def flush(self, at_once: bool = True) -> None:  # noqa: B027
        """Write whatever has been put off: at once, or if that would not take too much of the time."""

    def finish(self) -> None:  # noqa: B027
        """The run has ended well."""

    def checkpoint(self) -> dict[str, str]:
        return {}

    def restore(self, saved: dict[str, str]) -> None:  # noqa: B027
        pass

    def join(self, state_path: str, number: int, can_be_read_again: bool) -> int:
        """Keep in step with a state that was saved after report `number`. Return the number to go on from."""
        return number

    def before_save(self, number: int) -> None:  # noqa: B027
        """Make sure that what was delivered would outlast a power cut."""

    def after_save(self) -> None:  # noqa: B027
        pass

    def close(self) -> None:  # noqa: B027
        pass


class Appending(Destination):
    """Stdout, a device or a FIFO, or the file of `--append`."""

    def __init__(self, writer: Writer, durable: bool, path: str | None) -> None:
        super().__init__(writer, durable)
        self._path, self._name = path, path or "stdout"
        self._gathered = bytearray()
        self._has_begun = False
        self._journal: Journal | None = None
        self._is_saved = True
        with writing(self._name):
            self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666) if path else os.dup(1)
            self._is_file = stat.S_ISREG(os.fstat(self._descriptor).st_mode)
        widen_pipe(self._descriptor)

    def join(self, state_path: str, number: int, can_be_read_again: bool) -> int:
        if not (self._is_file and fcntl.fcntl(self._descriptor, fcntl.F_GETFL) & os.O_APPEND):
            return number
        with writing(self._name):
            self._journal = Journal(
                f"{os.path.realpath(state_path)}.append", self._descriptor, number, can_be_read_again
            )
        self._is_saved = self._journal.number == number
        return self._journal.number

    def deliver(self, reports: Sequence[AnyReport]) -> None:
        self._is_saved = False
        with writing(self._name):
            length = os.fstat(self._descriptor).st_size if self._is_file else 0
            try:
                if not self._has_begun:
                    self._begin(self._writer.preamble(reports[0]), length)
                self._writer.render_all(reports, self._write)
                self._flush(completes=reports[-1].number)
            except OSError, MemoryError:
                self._gathered.clear()
                if self._is_file and self._is_at_end():
                    with suppress(OSError):
                        os.ftruncate(self._descriptor, length)
                raise

    def before_save(self, number: int) -> None:
        with writing(self._name):
            if self._is_file:
                os.fsync(self._descriptor)
            if self._journal:
                self._journal.before_save(number)

    def after_save(self) -> None:
        self._is_saved = True

    def close(self) -> None:
        if self._journal:
            self._journal.close(self._is_saved)
        os.close(self._descriptor)

    def _is_at_end(self) -> bool:
        """Whether nobody else has written after us, so that cutting the file takes only our own bytes."""
        return os.lseek(self._descriptor, 0, os.SEEK_CUR) == os.fstat(self._descriptor).st_size

    def _begin(self, preamble: bytes, length: int) -> None:
        if self._path and length:
            with open(self._path, "rb") as file:
                if file.read(len(preamble)) != preamble:
                    raise OutputError(f"{self._path} has other columns than these reports; append to a new file")
                file.seek(-1, os.SEEK_END)
                preamble = b"" if file.read() == b"\n" else b"\n"  # a killed run may have left half a line
        self._write(preamble)
        self._has_begun = True

    def _write(self, text: bytes | memoryview) -> None:
        if len(text) >= _GATHER_BYTES:
            self._flush()
            self._send(text, None)
        else:
            self._gathered += text
            if len(self._gathered) >= 4 * _GATHER_BYTES:
                self._flush()

    def _flush(self, completes: int | None = None) -> None:
        gathered, self._gathered = self._gathered, bytearray()
        self._send(gathered, completes)

    def _send(self, text: bytes | bytearray | memoryview, completes: int | None) -> None:
        if self._journal:
            self._journal.before_write(len(text), completes)
        write_all(self._descriptor, text)


class Replacing(Destination):
    """A file that holds the latest report or, with `{report}` or `{key}` in its name, one file for each.

    No such name may come to be one of the `protected` paths.
    """

    def __init__(self, writer: Writer, durable: bool, path: str, protected: Collection[str] = ()) -> None:
        super().__init__(writer, durable)
        self._path, self._protected, self._keeps_each = path, protected, "{report}" in path
        if not (self._keeps_each or "{key}" in path):
            with writing(path):  # fail now, not after an hour of reading
                folder = os.path.dirname(os.path.realpath(path))
                os.listdir(folder)
                if not os.access(folder, os.W_OK):
                    raise PermissionError(13, "Permission denied")

    def deliver(self, reports: Sequence[AnyReport]) -> None:
        printable = [report for report in reports if not report.withheld]
        for report in printable if self._keeps_each else printable[-1:]:
            path = self._path.replace("{report}", str(report.number))
            path = path.replace("{key}", as_file_name(report.key)) if report.key else path
            if os.path.realpath(path) in self._protected:
                raise OutputError(
                    f"{path} is the input or the state, so no report can go there; give -o a folder of its own"
                )
            with self._replacing(path) as file:
                file.write(self._writer.preamble(report))
                self._writer.render(report, file.write)

    @contextmanager
    def _replacing(self, path: str) -> Iterator[BinaryIO]:
        with writing(path):
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with replacing(path, durable=self._durable, exclusive=self._durable) as file:
                yield file


class Rewriting(Replacing):
    """One file that is made of many reports. It is written between blocks of input, if it `is_stale`."""

    is_stale = False
    _next_write = 0.0

    @abstractmethod
    def write_whole(self, write: Write) -> None: ...

    def flush(self, at_once: bool = True) -> None:
        started = time.monotonic()
        if self.is_stale and (at_once or started >= self._next_write):
            with self._replacing(self._path) as file:
                self.write_whole(file.write)
            self.is_stale = False
            self._next_write = started + (time.monotonic() - started) / _LARGEST_SHARE_OF_TIME
