"""Every report over a frame at rest."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any

import pyarrow
from pyarrow import compute
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.functions import col, lit

from mfistream.engine.job import Job
from mfistream.errors import SettingError
from mfistream.results.base import AnyReport, Reports
from mfistream.spark.ranges import Bounds, Share, Whole, ranges_for
from mfistream.spark.schemas import in_spark
from mfistream.spark.shaping import Source
from mfistream.spark.tables import Tables
from mfistream.spark.transactions import as_batch, time_passing

_ENDS = (functions.min, "earliest"), (functions.max, "latest")
_TIMESTAMPS = types.TimestampType, types.TimestampNTZType


def backfill(
    frame: DataFrame, job: Job | None = None, *, order_by: str | Sequence[str] = (), **options: Any
) -> DataFrame:
    """A frame of the rows of every report that the command would print, given these rows as a sorted file.

    That is sorted by time and then by `order_by`. Give the command's `options`, or a `job`, whose files are not read.
    """
    source = Source.of(frame, job, order_by, options)
    job, ranges, partitions = source.job, ranges_for(source.job), source.partitions
    if frame.isStreaming:
        raise SettingError("this frame is a stream: give it to mfistream.spark.live")
    order_columns = source.order()
    order = ["moment", *(f"order{at}" for at in range(len(order_columns))), "items"]
    bounds, block = _bounds_and_block(source)
    rows = ranges.placed(source.shaped(order_columns).crossJoin(functions.broadcast(bounds)), order, block, partitions)
    # Small keys share a task, and so an engine.
    task = col("range").cast("long") * partitions + functions.pmod(functions.xxhash64("key"), lit(partitions))
    in_tasks = rows.withColumn("task", task).repartition(partitions, "task")
    in_order = in_tasks.sortWithinPartitions("task", *(order if source.needs_order else ["moment"]))
    needed = in_order.select("task", "range", *Bounds._fields, "key", "moment", "items")
    tables = Tables(job)
    return needed.mapInArrow(lambda rows: tables.of(_reports(job, ranges, rows)), in_spark(tables.schema))


def _bounds_and_block(source: Source) -> tuple[DataFrame, Column]:
    """One row, with `earliest`, `latest` and `records`. And a transaction's block, by its time or else its order."""
    frame, settings = source.frame, source.job.input
    records = frame.agg(functions.count("*").alias("records"))
    if settings.time_column:
        times, place = _times(source), col("moment")
    else:
        first = frame.select(next(iter(source.order()), lit(None)))
        is_a_number = isinstance(first.schema[0].dataType, (types.NumericType, types.TimestampType))
        times = first.select((first[0] if is_a_number else lit(0)).try_cast("long").alias("moment"))
        place = col("order0").try_cast("long") if is_a_number else lit(0)
    ends = times.agg(*(functions.coalesce(end("moment"), lit(0)).alias(name) for end, name in _ENDS))
    share = (place.cast("double") - col("earliest")) / (col("latest").cast("double") - col("earliest") + 1)
    return ends.crossJoin(records), functions.coalesce(functions.floor(share * source.partitions), lit(-1))


def _times(source: Source) -> DataFrame:
    """Among these `moment`s are the earliest and the latest. A record that gives no transaction still moves time."""
    frame, settings = source.frame, source.job.input
    cells = source.columns(settings.time_columns)
    names = [f"time{at}" for at in range(len(cells))]
    if settings.id_column:
        first_row = functions.struct(*source.columns(source.order_by or settings.time_columns))
        of_ids = frame.where(cells[0].isNotNull()).groupBy(*source.columns([*settings.id_column, *settings.by]))
        frame = of_ids.agg(functions.min_by(functions.struct(*cells), first_row).alias("@first")).select("`@first`.*")
    times = (frame if settings.id_column else frame.select(*cells)).toDF(*names)
    if len(names) == 1 and isinstance(times.schema[0].dataType, _TIMESTAMPS):
        # Of each day, since the very latest may be so far ahead that it is a bad line.
        ends = times.groupBy(functions.to_date("time0")).agg(functions.array(*(end("time0") for end, _ in _ENDS)))
        times = ends.select(functions.explode(ends[1]).alias("time0"))
    else:
        times = times.distinct()
    spelling = {"time_format": settings.time_format, "timezone": settings.timezone}
    only_times = Job.of([], time_column=names, skip_columns=0, on_error="skip", top=1, **spelling)
    return Source(times, only_times, []).shaped(with_bounds=True)


def _reports(job: Job, ranges: Whole, partition: Iterator[pyarrow.RecordBatch]) -> Iterator[tuple[AnyReport, int]]:
    for _, pieces in groupby(chain.from_iterable(map(_by_task, partition)), itemgetter(0)):
        rest = map(itemgetter(1), pieces)
        first = next(rest)
        share = ranges.share(first["range"][0].as_py(), Bounds(*(first[name][0].as_py() for name in Bounds._fields)))
        for ready in _ready_reports(job, share, chain([first], rest)):
            yield from ((report, share.before) for report in ready if share.owns(report.window))


def _by_task(rows: pyarrow.RecordBatch) -> Iterator[tuple[int, pyarrow.RecordBatch]]:
    runs = compute.run_end_encode(rows["task"])
    for task, (start, stop) in zip(runs.values.to_pylist(), pairwise([0, *runs.run_ends.to_pylist()]), strict=True):
        yield task, rows.slice(start, stop - start)


def _ready_reports(job: Job, share: Share, pieces: Iterator[pyarrow.RecordBatch]) -> Iterator[Reports]:
    options = {"partial": job.partial and share.is_first, "threads": job.threads or 1, "overlap": True}
    with closing(job.new_engine(job.new_window(), **options)) as engine:
        if engine.uses_time:
            yield from engine.feed(time_passing(share.began, job.input))
            pieces = (rows.filter(compute.greater_equal(rows["moment"], share.began)) for rows in pieces)
        for batch in map(partial(as_batch, settings=job.input), filter(len, pieces)):
            yield from engine.feed(batch)
        if engine.uses_time:
            yield from engine.feed(time_passing(share.until, job.input))
        yield from engine.finish() if share.is_last else engine.drain()
