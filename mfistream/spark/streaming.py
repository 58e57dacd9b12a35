"""Windows in Structured Streaming, held in Spark's own state."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import pandas
import pyarrow
from pyarrow import compute
from pyspark.sql import DataFrame, functions
from pyspark.sql.functions import col, lit
from pyspark.sql.streaming.state import GroupState, GroupStateTimeout

from mfistream.engine import saving
from mfistream.engine.engine import Engine
from mfistream.engine.job import Job
from mfistream.errors import SettingError
from mfistream.results.base import Reports
from mfistream.spark.schemas import in_spark
from mfistream.spark.shaping import Source
from mfistream.spark.tables import Tables
from mfistream.spark.transactions import as_batch, time_passing

# Keys share so many engines, each of which is one group of Spark's state. Checkpoints rely on this number.
_ENGINES = 64


def live(stream: DataFrame, job: Job | None = None, *, order_by: str | Sequence[str] = (), **options: Any) -> DataFrame:
    """A stream of the rows of each scheduled report, to be written in append mode.

    Each micro-batch is sorted by time and then by `order_by`. Give the command's `options`, or a `job`.
    """
    source = Source.of(stream, job, order_by, options)
    job = source.job
    if not stream.isStreaming:
        raise SettingError("this frame is at rest: give it to mfistream.spark.backfill")
    if not job.every:
        raise SettingError("a stream has no final report: give `every`")
    if job.input.id_column:
        raise SettingError(
            "the rows of one id could fall in two micro-batches: give a row for each transaction, with its items "
            "as an array in `item_column`"
        )
    # Time is shared by all keys, so every engine is told how far each partition's records reach.
    rows = source.shaped(source.order(), with_bounds=job.new_engine(job.new_window()).uses_time)
    engines = _ENGINES if job.input.by else 1
    own = functions.array(functions.pmod(functions.xxhash64("key"), lit(engines)))
    wanted = functions.when(col("items").isNull(), functions.sequence(lit(0), lit(engines - 1))).otherwise(own)
    tables = Tables(job)
    # Spark's stateful functions speak pandas, which would make an object of every item, so tables pass as bytes.
    packed = (
        rows.withColumn("engine", functions.explode(wanted))
        .groupBy("engine")
        .applyInPandasWithState(
            partial(_step, job, tables), "rows binary", "saved binary", "append", GroupStateTimeout.NoTimeout
        )
    )
    return packed.mapInArrow(partial(_unpacked, tables.schema), in_spark(tables.schema))


def _step(
    job: Job, tables: Tables, _: Any, frames: Iterator[pandas.DataFrame], state: GroupState
) -> Iterator[pandas.DataFrame]:
    """One engine's part of one micro-batch."""
    rows = pyarrow.Table.from_pandas(pandas.concat(frames), preserve_index=False)
    with closing(job.new_engine(job.new_window(), threads=job.threads or 1, overlap=True)) as engine:
        if state.exists:
            saving.resume(engine, job.input, state.get[0], "Spark's checkpoint")
        reports = ((report, 0) for ready in _ready_reports(job, engine, rows) for report in ready)
        for batch in tables.of(reports):
            yield pandas.DataFrame({"rows": [batch.serialize().to_pybytes()]})
        state.update((saving.as_bytes(engine, job.input),))


def _ready_reports(job: Job, engine: Engine, rows: pyarrow.Table) -> Iterator[Reports]:
    earliest, latest = compute.min_max(rows["moment"]).as_py().values()
    if engine.uses_time and not engine.watermark.has_begun:
        yield from engine.feed(time_passing(earliest, job.input))
    if len(transactions := rows.filter(rows["items"].is_valid())):
        order = ["moment", *(name for name in rows.column_names if name.startswith("order")), "items"]
        for each in transactions.sort_by([(name, "ascending") for name in order]).to_batches():
            yield from engine.feed(as_batch(each, job.input))
    if engine.uses_time:
        yield from engine.feed(time_passing(latest, job.input))
    yield from engine.drain()


def _unpacked(schema: pyarrow.Schema, partition: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
    return (pyarrow.ipc.read_record_batch(cell.as_py(), schema) for rows in partition for cell in rows["rows"])
