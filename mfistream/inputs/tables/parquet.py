"""A Parquet file, in batches and only the columns in use."""

from collections.abc import Iterator
from typing import Any

import pyarrow.parquet

from mfistream.errors import InputError
from mfistream.inputs.files.sources import Source
from mfistream.inputs.tables.arrow import ArrowReading, in_chunks

_ROWS_AT_ONCE = 1 << 15


class ParquetReading(ArrowReading):
    def chunks(self, source: Source, start: int = 0) -> Iterator[Any]:
        with source.whole_file(self.format) as file:
            try:
                parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                columns, done = self.reader.columns_in_use(parquet.schema_arrow), 0
                batches = parquet.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False)
                for rows in in_chunks(batches, _ROWS_AT_ONCE):
                    if done + len(rows) > start:
                        yield rows.slice(max(0, start - done))
                    done += len(rows)
                    source.position = source.status().st_size * done // parquet.metadata.num_rows
            except (pyarrow.ArrowException, OSError, UnicodeError) as error:
                raise self.unreadable(error) from None

    def unreadable(self, error: Exception) -> InputError:
        return InputError(f"{super().unreadable(error)}; is it cut off, damaged or not Parquet?")
