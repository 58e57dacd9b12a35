"""Reading on from a cursor, with proof at every chunk that the file is still the one that the cursor has read."""

from mfistream.inputs.files.cursors import MARK_BYTES, Fingerprint
from mfistream.inputs.files.sources import Chunks, Source
from mfistream.inputs.files.survey import ChangedError, File


class Trail:
    """The two ends of the `length` bytes taken so far, as the descriptor in hand has them."""

    def __init__(self, file: File, source: Source, length: int) -> None:
        self._file, self._source, self._length = file, source, length
        size = min(length, MARK_BYTES)
        self._head, self._tail = (source.read_at(start, size) if size else b"" for start in (0, length - size))

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self._length, self._head, self._tail)

    def chunks(self) -> Chunks:
        """Up to the size at which the file was surveyed. What has come since is for the next look to judge."""
        source, size = self._source, self._file.signature.size
        yield b""  # so that whole lines which wait are read
        for chunk in source.chunks(self._length):
            if not source.compression:
                chunk = (chunk or b"")[: max(0, size - self._length)]
                self._require_no_truncation()
            if not chunk:
                return
            self._length += len(chunk)
            self._head += chunk[: MARK_BYTES - len(self._head)]
            self._tail = (self._tail + chunk[-MARK_BYTES:])[-MARK_BYTES:]
            yield chunk
        if source.status().st_size < size:
            raise ChangedError

    def _require_no_truncation(self) -> None:
        """A file can be emptied and refilled at any time, so this is asked after each read and before its use."""
        expected = self._tail if self._length else self._file.head
        if expected and self._source.read_at(max(0, self._length - len(expected)), len(expected)) != expected:
            raise ChangedError
