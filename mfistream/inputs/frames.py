"""Data frames, or anything else with Arrow's interface, read as a Parquet file of the same data would be."""

import time
from collections.abc import Callable, Iterator, Sized
from itertools import takewhile, tee
from typing import Any

import pyarrow

from mfistream.errors import InputError
from mfistream.inputs.events import Mark
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import FRAME, display_name
from mfistream.inputs.reading import Reading
from mfistream.inputs.scouting import SECONDS_ON_A_PIPE
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.tables.arrow import ArrowReading, in_chunks
from mfistream.model.batch import Batch
from mfistream.model.rows import NotRowsError, is_frame
lazy from mfistream.inputs.tables.pandas import as_table

_ROWS_AT_ONCE = 1 << 17


class FrameFeed(Feed):
    """Reads one frame, or each that an iterable gives."""

    def __init__(self, frames: Any, settings: InputSettings, **options: Any) -> None:
        super().__init__([FRAME], settings, **options)
        self._frames = [frames] if is_frame(frames) else frames
        self._reading = ArrowReading(display_name(FRAME), self.formats[FRAME], self.shaper, self.bad_lines)
        self._columns: list[str] | None = None
        self._rows: Iterator[pyarrow.RecordBatch | None] = self._all_rows()

    def __iter__(self) -> Iterator[Batch | Mark]:
        self.shaper.may_use_the_clock = False
        while (rows := next(self._rows, Mark)) is not Mark:
            yield from [Mark.IDLE] if rows is None else self.push(self._reading, rows)
        if self._columns is not None:
            yield from self.complete(self._reading)
        yield from self.close_group()

    def ahead(self, reading: Reading, taken: list[bytes]) -> Iterator[Any]:
        self._rows, later = tee(self._rows)
        if not isinstance(self._frames, Sized):  # like a pipe, it may never end
            deadline = time.monotonic() + SECONDS_ON_A_PIPE
            later = takewhile(lambda _: time.monotonic() < deadline, later)
        return filter(None, later)

    def _all_rows(self) -> Iterator[pyarrow.RecordBatch | None]:
        """None says that the next frame may be long in coming."""
        for frame in self._frames:
            try:
                yield from in_chunks(_batches_of(frame, self.settings, self.columns_in_use), _ROWS_AT_ONCE)
            except pyarrow.ArrowException as error:
                raise self._reading.unreadable(error) from None
            if not isinstance(self._frames, Sized):
                yield None

    def columns_in_use(self, schema: pyarrow.Schema) -> list[str]:
        """The first frame decides."""
        if self._columns is None:
            self._columns = self._reading.reader.columns_in_use(schema)
        if missing := set(self._columns).difference(schema.names):
            raise InputError(f"a later frame has no column {shown(min(missing))}, which the first had")
        return self._columns


def _batches_of(
    frame: Any, settings: InputSettings, wanted: Callable[[pyarrow.Schema], list[str]]
) -> Iterator[pyarrow.RecordBatch]:
    if not is_frame(frame):
        raise NotRowsError(f"column options need data frames or batches of Arrow rows, not {type(frame).__name__}")
    if hasattr(frame, "iloc"):
        frame = as_table(frame, settings.named_columns, wanted)
    elif isinstance(frame, pyarrow.Array | pyarrow.ChunkedArray):
        frame = pyarrow.table({"items": frame})
    stream = pyarrow.RecordBatchReader.from_stream(frame)
    columns = wanted(stream.schema)
    return (rows.select(columns) for rows in stream)
