"""The first stage: each partition of a frame is read by the job's input options, as a file would be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from warnings import warn

import pyarrow
from pyarrow import compute
from pyspark.sql import Column, DataFrame, functions

from mfistream.engine.job import Job
from mfistream.errors import SettingError
from mfistream.inputs.formats.csv.columns import Columns
from mfistream.inputs.frames import FrameFeed
from mfistream.inputs.settings import InputSettings
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.arrow import as_array
from mfistream.model.batch import Batch
from mfistream.model.duration import is_duration
from mfistream.spark import transactions
from mfistream.spark.schemas import in_spark, outline_of

_NO_TIME = "@no time"  # a reader keeps the numbers of rows only beside their times, so they all get the time 0


class Source(NamedTuple):
    """A frame, how it is to be read, and the columns that put its rows in order where their times do not."""

    frame: DataFrame
    job: Job
    order_by: list[str]

    @classmethod
    def of(cls, frame: DataFrame, job: Job | None, order_by: str | Sequence[str], options: dict[str, Any]) -> Source:
        if not isinstance(frame, DataFrame):
            raise TypeError(f"this takes a Spark DataFrame, not {type(frame).__name__}; for others use mfistream.run")
        if job and options:
            raise SettingError(f"give a job or its options, but not both a job and `{next(iter(options))}`")
        job = (job or Job.of([], **options)).on(())
        if job.adaptive or job.idle:
            raise SettingError("`adaptive` and `idle` go by one machine's clock, so Spark cannot run them")
        if not job.input.time_column and (is_duration(job.window) or is_duration(job.every)):
            raise SettingError("a frame has no arrival times, so a duration needs `time_column`")
        if job.input.where and job.input.id_column and not job.input.fill_down:
            # What one partition suggests, another may not.
            job = replace(job, input=replace(job.input, fill_down=("0",)))
        source = cls(frame, job, order_by.split(",") if isinstance(order_by, str) else list(order_by))
        source.columns(source.order_by)
        return source

    def columns(self, names: Sequence[str]) -> list[Column]:
        """As options name them: in any letter case, by number, or by a dotted path."""
        header = Columns(self.frame.columns, self.job.input)
        is_a_path = {name: "." in name and name not in self.frame.columns for name in names}
        return [self.frame[name] if is_a_path[name] else self._column(header.index(name)) for name in names]

    @property
    def needs_order(self) -> bool:
        """Whether reports depend on the order of the transactions within a second."""
        counts = any(each and not is_duration(each) for each in (self.job.window, self.job.every))
        return counts or (self.job.changes and isinstance(self.job.query, ExplainQuery))

    def order(self) -> list[Column]:
        """What decides that order, before the items do."""
        settings = self.job.input
        if self.needs_order and not (self.order_by or settings.time_column):
            raise SettingError("a frame's rows have no order to count them in: give `order_by` or `time_column`")
        return self.columns(self.order_by or settings.id_column) if self.needs_order else []

    def shaped(self, order: Sequence[Column] = (), with_bounds: bool = False) -> DataFrame:
        """The columns of `transactions.SCHEMA`, and those of each transaction's first row's `order`.

        `with_bounds` adds, for each partition, two rows with no items: its records' earliest and latest times.
        """
        frame, settings = self.frame, self.job.input
        in_use = FrameFeed((), settings).columns_in_use(outline_of(frame.schema))
        # An unused column is not fetched, but keeps its place, as options may go by numbers.
        cells = [self._column(at) if name in in_use else functions.lit(False) for at, name in enumerate(frame.columns)]
        if settings.id_column:
            first_rows_first = self.columns(self.order_by or settings.time_columns)
            frame = frame.repartition(self.partitions, *self.columns(settings.id_column))
            frame = frame.sortWithinPartitions(
                *(each.asc_nulls_last() for each in first_rows_first or [functions.lit(0)])
            )
        frame = frame.select(*(cell.alias(f"column{at}") for at, cell in enumerate([*cells, *order])))
        schema = in_spark(transactions.SCHEMA)
        for at, field in enumerate(frame.schema.fields[len(cells) :]):
            schema.add(f"order{at}", field.dataType)
        return frame.mapInArrow(partial(_shaped, settings, self.frame.columns, with_bounds, schema.names), schema)

    @property
    def partitions(self) -> int:
        wanted = self.frame.sparkSession.conf.get("spark.sql.shuffle.partitions")
        return int(wanted) if wanted.isdecimal() else 200  # Databricks has "auto"

    def _column(self, place: int) -> Column:
        return self.frame["`{}`".format(self.frame.columns[place].replace("`", "``"))]


def _shaped(
    settings: InputSettings,
    names: list[str],
    with_bounds: bool,
    titles: list[str],
    partition: Iterator[pyarrow.RecordBatch],
) -> Iterator[pyarrow.RecordBatch]:
    orders = _Orders()

    def records() -> Iterator[pyarrow.RecordBatch]:
        for rows in partition:
            orders.add(rows.select(range(len(names), rows.num_columns)))
            own = pyarrow.record_batch(rows.columns[: len(names)], names)
            yield own if settings.time_column else own.append_column(_NO_TIME, pyarrow.repeat(0, len(rows)))

    timed = settings if settings.time_column else replace(settings, time_column=_NO_TIME, time_format=None)
    feed = FrameFeed(records(), timed, merge=True)
    for batch in feed:
        if isinstance(batch, Batch) and batch.lines:
            order = orders.take(batch.lines)
            yield pyarrow.record_batch([*transactions.as_columns(batch), *order], titles)
    if skipped := feed.skipped():
        warn(skipped, stacklevel=1)
    times = feed.shaper.times
    if with_bounds and times.earliest <= times.latest:
        schema = pyarrow.schema(zip(titles, [*transactions.SCHEMA.types, *orders.types], strict=True))
        yield pyarrow.RecordBatch.from_pylist([{"moment": times.earliest}, {"moment": times.latest}], schema)


class _Orders:
    """The ordering columns of the rows that have been read, until their transactions have been given."""

    def __init__(self) -> None:
        self._held: list[pyarrow.RecordBatch] = []
        self._first_line = 1
        self.types: list[pyarrow.DataType] = []

    def add(self, rows: pyarrow.RecordBatch) -> None:
        self._held += [rows] if rows.num_columns else []
        self.types = rows.schema.types

    def take(self, lines: memoryview) -> list[pyarrow.Array]:
        """Lines only ever rise."""
        if not self._held:
            return []
        (held,) = pyarrow.Table.from_batches(self._held).combine_chunks().to_batches()
        taken = held.take(compute.subtract(as_array(lines), self._first_line))
        self._held, self._first_line = [held.slice(lines[-1] - self._first_line)], lines[-1]
        columns: list[pyarrow.Array] = taken.columns
        return columns
