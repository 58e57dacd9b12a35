"""An input whose chunks are batches of Arrow rows, and whose offset counts rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow

from mfistream.errors import InputError
from mfistream.inputs.formats.arrow import ArrowReader
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.reading import Reading
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch

_FIRST_ROWS = 256  # which are looked at one by one


class ArrowReading(Reading):
    reader: ArrowReader
    _waiting: pyarrow.RecordBatch | None = None  # the rows from one that has to be read again

    def push(self, chunk: Any, last: bool = False) -> Iterator[Batch]:
        waiting, self._waiting = self._waiting, None
        self.lines.offset += len(chunk)
        if rows := waiting or chunk:
            yield from self._read_rows(rows)

    def fork(self, shaper: Shaper, bad_lines: BadLines) -> Reading:
        copy = type(self)("", self.format, shaper, bad_lines)
        copy.reader.columns_in_use(self.reader.schema)
        copy.lines.offset, copy._waiting = self.lines.offset, self._waiting
        return copy

    def unreadable(self, error: Exception) -> InputError:
        cause = str(error).partition("\n")[0].rstrip(".")
        return InputError(f"{self.reader.source}: it cannot be read ({cause})")

    def _read_rows(self, rows: pyarrow.RecordBatch) -> Iterator[Batch]:
        first = self.lines.offset - len(rows) + 1
        try:
            yield from self._shaper.finished(self.reader.read_rows(rows, first))
        except InputError as error:
            self._waiting = rows.slice(error.line - first) if error.line else None
            raise
        except (pyarrow.ArrowException, OverflowError, ValueError) as error:
            raise self.unreadable(error) from None


def in_chunks(batches: Iterable[pyarrow.RecordBatch], most_rows: int) -> Iterator[pyarrow.RecordBatch]:
    """None is empty, and the first is short."""
    size = _FIRST_ROWS
    for rows in batches:
        while len(rows):
            yield rows.slice(0, size)
            rows, size = rows.slice(min(size, len(rows))), most_rows
