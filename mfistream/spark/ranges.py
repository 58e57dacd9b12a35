"""How a key's history is cut into ranges that can be mined apart.

A range owns some reports, and is also given the transactions before it that those need: its overlap. The driver
calls `placed`, which names the ranges that each transaction is in. An executor calls `share` for one of them.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Window, functions
from pyspark.sql.functions import col, floor, greatest, least, lit

from mfistream.engine.job import Job
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.duration import Duration, is_duration
from mfistream.model.quantities import parse_span
from mfistream.model.snapshot import Extent
from mfistream.windows.time import TimeWindow

_OVERLAPS_IN_A_RANGE = 3  # at least, so that no more than a third is read twice
_CLOCK_CHANGE = 2 * 3600


class Bounds(NamedTuple):
    """Of the whole frame: its records' `earliest` and `latest` times, and the `length` of a range."""

    earliest: int
    latest: int
    length: int


class Share(NamedTuple):
    """A range's part of the job: it runs from time `began` to time `until`, and gives the reports that it `owns`.

    So many of each key's transactions came `before` its first.
    """

    began: int
    until: int
    owns: Callable[[Extent], bool] = lambda _: True
    before: int = 0
    is_first: bool = True
    is_last: bool = True


class Whole:
    """One range, for reports that may depend on anything before them."""

    def placed(self, rows: DataFrame, order: Sequence[str], block: Column, partitions: int) -> DataFrame:
        """Adds `range` and its `length`. The rows have `earliest`, `latest` and `records`, which are the whole frame's.

        A `block` is a number that never falls as the rows go on in `order`.
        """
        return rows.withColumns({"range": lit(0), "length": lit(0)})

    def share(self, number: int, bounds: Bounds) -> Share:
        return Share(bounds.earliest, bounds.latest)


class ByTime(Whole):
    """Range r owns the reports that end after `earliest + r * length`, up to where the next range starts."""

    def __init__(self, job: Job, window: TimeWindow, every: str | timedelta) -> None:
        self._window, self._every = (
            window.length,
            Duration.parse(every, window.zone).in_units_of(window.unit, "`every`"),
        )
        self._windows = 1 + job.query.needs_previous
        self._overlap = self._windows * self._window.seconds + self._every.seconds
        self._overlap += _CLOCK_CHANGE * bool(self._window.calendar or self._every.calendar)

    def placed(self, rows: DataFrame, order: Sequence[str], block: Column, partitions: int) -> DataFrame:
        span, since = col("latest") - col("earliest"), col("moment") - col("earliest")
        length = greatest(lit(_OVERLAPS_IN_A_RANGE * self._overlap), floor(span / partitions) + 1)
        ranges = functions.sequence(floor(since / length), floor(least(since + self._overlap, span) / length))
        return rows.withColumn("length", length).withColumn("range", functions.explode(ranges))

    def share(self, number: int, bounds: Bounds) -> Share:
        edge = bounds.earliest + number * bounds.length
        start = after = self._every.floor(edge)  # the report that ends there is the one that changes are from
        until = edge + bounds.length
        for _ in range(self._windows):
            start = self._window.before(start)
        began = max(bounds.earliest, self._every.floor(start))
        return Share(
            began,
            min(until, bounds.latest),
            lambda extent: extent.end is not None and extent.end.timestamp() > after,
            is_first=began == bounds.earliest,
            is_last=until > bounds.latest,
        )


class ByCount(Whole):
    """Range r owns the reports that end after its key's transaction `window + r * length`, which is on the grid."""

    def __init__(self, job: Job, window: int, every: int) -> None:
        self._window, self._every = window, every
        self._previous = -(-self._window // self._every) * self._every * job.query.needs_previous

    def placed(self, rows: DataFrame, order: Sequence[str], block: Column, partitions: int) -> DataFrame:
        shortest = greatest(lit(_OVERLAPS_IN_A_RANGE * (self._window + self._previous)), col("records") / partitions)
        length = functions.ceil(shortest / self._every) * self._every

        def owner(number: Column) -> Column:
            return greatest(lit(0), floor((number - self._window - 1) / length))

        last_to_need_it = least(floor((col("number") - 1 + self._previous) / length), owner(col("total")))
        ranges = functions.explode(functions.sequence(owner(col("number")), last_to_need_it))
        return _numbered(rows, order, block).withColumn("length", length).withColumn("range", ranges)

    def share(self, number: int, bounds: Bounds) -> Share:
        if not number:
            return super().share(number, bounds)
        warm_up = self._window + self._previous
        before = number * bounds.length - self._previous
        return Share(bounds.earliest, bounds.latest, lambda extent: extent.last > warm_up, before, is_first=False)


def _numbered(rows: DataFrame, order: Sequence[str], block: Column) -> DataFrame:
    """Adds each row's `number` within its key, and the key's `total`. No task has to sort more than a block."""
    rows, of_key = rows.withColumn("block", block), Window.partitionBy("key")
    sizes = rows.groupBy("key", "block").count()
    before = functions.sum("count").over(of_key.orderBy("block")) - col("count")
    blocks = sizes.select("key", "block", before.alias("before"), functions.sum("count").over(of_key).alias("total"))
    within = functions.row_number().over(Window.partitionBy("key", "block").orderBy(*order))
    return (
        rows.withColumn("within", within)
        .join(blocks, ["key", "block"])
        .withColumn("number", col("before") + col("within"))
    )


def ranges_for(job: Job) -> Whole:
    """An alert stands for as long as its pattern does, so the changes of an explanation have no bounded past."""
    window, every = job.new_window(), job.every
    if every is None or (job.changes and isinstance(job.query, ExplainQuery)):
        return Whole()
    if isinstance(window, TimeWindow) and not isinstance(every, int) and is_duration(every):
        return ByTime(job, window, every)
    if window.reach.transactions and not is_duration(every):
        return ByCount(job, window.reach.transactions, parse_span(str(every), "`every`"))
    return Whole()
