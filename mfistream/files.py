"""Writing to files and pipes."""

import errno
import fcntl
import os
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mfistream.compression import split_compression
from mfistream.errors import OutputError, SettingError


def is_special(path: str) -> bool:
    """Whether this is a device, a FIFO or a descriptor's name, which must be written to and not replaced."""
    return path.startswith(("/dev/std", "/dev/fd/", "/proc/")) or (os.path.exists(path) and not os.path.isfile(path))


def require_plain(path: str) -> None:
    if split_compression(path)[1]:
        raise SettingError(
            f"output is not compressed: in place of -o {path}, pipe it through gzip, bzip2, xz, zstd or zip"
        )


def widen_pipe(descriptor: int) -> None:
    with suppress(AttributeError, OSError):
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = (
            "free some space"
            if error.errno in (errno.ENOSPC, errno.EDQUOT)
            else "check the name, the folder and their permissions"
        )
        raise OutputError(f"cannot write to {name}: {error.strerror}; {remedy}") from None


def write_all(descriptor: int, text: bytes | bytearray | memoryview) -> None:
    rest = memoryview(text)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # another program made the shared descriptor non-blocking
            select.select([], [descriptor], [])


@contextmanager
def replacing(path: str, *, mode: int = 0o666, durable: bool = False, exclusive: bool = False) -> Iterator[BinaryIO]:
    """A new file that takes the place and permissions of `path` if the block ends well, atomically.

    A writer that is `exclusive` always uses the same temporary name, so being killed leaves no pile of them.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:200]}.{'new' if exclusive else os.urandom(4).hex()}.tmp")
    try:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                os.chmod(file.fileno(), os.stat(target).st_mode & 0o777)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    if durable:
        directory = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)
