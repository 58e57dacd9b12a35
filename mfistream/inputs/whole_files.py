"""Reading the formats that are no streams of lines. Each is opened as a whole, so it must be a file on disk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from mfistream.errors import InputError
from mfistream.inputs.files.lines import Lines
from mfistream.inputs.files.sources import Source, display_name
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.reading import Reading
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch

if TYPE_CHECKING:
    from pyarrow import RecordBatch

    from mfistream.inputs.formats.arrow import ArrowReader

_ROWS_AT_ONCE = 1 << 15
_FIRST_ROWS = 256  # which are looked at one by one


class SheetReading(Reading):
    def __init__(self, name: str, input_format: str, shaper: Shaper, bad_lines: BadLines) -> None:
        super().__init__(name, input_format, shaper, bad_lines)
        self.lines = Lines("utf-8")

    def chunks(self, source: Source, start: int = 0) -> Iterator[bytes]:
        from mfistream.inputs.formats.xlsx import as_csv

        notify = (lambda _: None) if start else self._shaper.notify
        with _opened(source, self.format) as file:
            for chunk in as_csv(file, display_name(source.path), self._shaper.settings.sheet, notify):
                if len(chunk) > start:
                    yield chunk[start:]
                start = max(0, start - len(chunk))


class ParquetReading(Reading):
    """Its chunks are batches of rows, and its offset counts rows."""

    reader: ArrowReader

    def __init__(self, name: str, input_format: str, shaper: Shaper, bad_lines: BadLines) -> None:
        super().__init__(name, input_format, shaper, bad_lines)
        self._waiting: RecordBatch | None = None  # the rows from one that has to be read again

    def chunks(self, source: Source, start: int = 0) -> Iterator[Any]:
        import pyarrow.parquet

        with _opened(source, self.format) as file:
            try:
                parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                columns, done = self.reader.columns_in_use(parquet.schema_arrow), 0
                for rows in parquet.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
                    parts = [rows] if done else [rows.slice(0, _FIRST_ROWS), rows.slice(_FIRST_ROWS)]
                    for part in parts:
                        yield from filter(len, [part.slice(min(len(part), max(0, start - done)))])
                        done += len(part)
                    source.position = source.status().st_size * done // parquet.metadata.num_rows
            except (pyarrow.ArrowException, OSError, UnicodeError) as error:
                raise self._unreadable(error) from None

    def push(self, chunk: Any, last: bool = False) -> Iterator[Batch]:
        waiting, self._waiting = self._waiting, None
        self.lines.offset += len(chunk)
        if rows := waiting or chunk:
            yield from self._read_rows(rows)

    def fork(self, shaper: Shaper, bad_lines: BadLines) -> Reading:
        copy = ParquetReading("", self.format, shaper, bad_lines)
        copy.reader.columns_in_use(self.reader.schema)
        copy.lines.offset, copy._waiting = self.lines.offset, self._waiting
        return copy

    def _read_rows(self, rows: RecordBatch) -> Iterator[Batch]:
        import pyarrow

        first = self.lines.offset - len(rows) + 1
        try:
            yield from self._shaper.finished(self.reader.read_rows(rows, first))
        except InputError as error:
            self._waiting = rows.slice(error.line - first) if error.line else None
            raise
        except (pyarrow.ArrowException, OverflowError, ValueError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        cause = str(error).partition("\n")[0].rstrip(".")
        return InputError(f"{self.reader.source}: it cannot be read as Parquet ({cause}); is it cut off or damaged?")


@contextmanager
def _opened(source: Source, name: str) -> Iterator[BinaryIO]:
    if not source.regular or source.compression:
        raise InputError(
            f"{display_name(source.path)}: {name} is read from a plain file on disk; save or unpack it first"
        )
    with source.as_file() as file:
        yield file
