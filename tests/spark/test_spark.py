"""Spark's rows are the command's."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet
import pytest
from helpers import ROOT, run as command

from mfistream import Job, run
from mfistream.errors import MisreadError, SettingError
from mfistream.spark import backfill, live
from scripts.examples import with_outputs

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("spark")]


def baskets(seed, size=1500):
    """One large key and many small, with gaps, ties in time, a change of the clocks, and a failing last record."""
    chance, time, rows = random.Random(seed), datetime(2024, 3, 20, 5, 7, tzinfo=UTC), []
    for number in range(size):
        time += timedelta(minutes=chance.choices([0, 7, 60, 6000], [30, 50, 20, 0.3])[0])
        store = chance.choices(["big", "York", None, f"pop-up {number // 200}"], [80, 12, 5, 3])[0]
        items = chance.sample(["tea", "jam", "milk", "crème", "a b", "7"], chance.randint(0, 4))
        is_failing = "jam" in items and number // 250 % 2 and chance.random() < 0.8
        status = 500 if is_failing or chance.random() < 0.02 or number in (0, size - 1) else 200
        rows.append({"n": number, "time": time, "store": store, "items": items, "status": status})
    rows[-1]["time"] += timedelta(hours=30)
    return rows


def one_row_an_item(rows):
    """A later row has no store, and a later time."""
    long = [(row, place, item) for row in rows for place, item in enumerate(row["items"])]
    return [
        {"line": line, "n": row["n"], "item": item, "status": row["status"]}
        | {"time": row["time"] + timedelta(minutes=place), "store": None if place else row["store"]}
        for line, (row, place, item) in enumerate(long)
    ]


def saved(rows, name="rows.parquet"):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), name)
    return str(Path(name).absolute())


def shuffled(spark, rows, partitions=5):
    return spark.read.parquet(saved(random.Random(1).sample(rows, len(rows)), "shuffled.parquet")).repartition(
        partitions
    )


def in_order(rows):
    return sorted(
        rows, key=lambda row: repr([cell.timestamp() if isinstance(cell, datetime) else cell for cell in row])
    )


def assert_same(found, reports):
    expected = [row for report in reports for row in report.to_arrow(header=True).to_pylist()]
    rows = found.toArrow().to_pylist()
    assert len(expected) > 1
    assert set(expected[0]) - set(found.columns) <= {"report", "first", "last"}
    assert in_order(list(row.values()) for row in rows) == in_order(
        [row[name] for name in found.columns] for row in expected
    )


TIMED = {"item_column": "items", "time_column": "time"}
COUNTED = {"item_column": "items", "window": 40, "every": 15, "support": 0.2, "min_count": 2}
DAILY = {**TIMED, "window": "2d", "every": "1d", "timezone": "Europe/London", "support": 0.15, "min_count": 2}
HOURLY = {**TIMED, "window": "5h", "every": "2h", "min_count": 2}
FAILING = {**TIMED, "when": "status>=500"}
JOBS = {
    "days": DAILY,
    "days, keyed changes": {**DAILY, "by": "store", "changes": True},
    "hours, partial": {**HOURLY, "partial": True, "by": "store", "where": "status<500", "target": "closed"},
    "hours, changes": {**HOURLY, "changes": True, "max_basket": 3, "exclude": "7"},
    "gaps between windows": {**TIMED, "window": "1h", "every": "6h", "top": 3, "changes": True, "by": "store"},
    "counts": COUNTED,
    "counts, keyed changes": {**COUNTED, "by": "store", "changes": True, "partial": True, "keep_empty": True},
    "counts, rules": {**COUNTED, **TIMED, "by": "store", "rules": True, "changes": True},
    "counts by time": {**TIMED, "window": 30, "every": "12h", "by": "store", "top": 2},
    "time by counts": {**TIMED, "window": "1d", "every": 25, "by": "store", "top": 2},
    "everything": {**TIMED, "columns": "@weekday", "by": "store", "support": 0.1, "rules": True, "min_confidence": 0.3},
    "explained days": {**FAILING, "window": "2d", "every": "6h", "against": "previous", "by": "store"},
    "explained counts": {**FAILING, "window": 100, "every": 30, "against": "previous"},
    "alerts": {**FAILING, "window": 150, "every": 20, "changes": True},
}


@pytest.mark.parametrize("name", JOBS)
def test_a_backfill_gives_the_rows_of_the_sorted_file(spark, name):
    rows = baskets(name)
    job = Job.of(saved(rows), **JOBS[name])
    assert_same(backfill(shuffled(spark, rows), job, order_by="n"), run(job))


@pytest.mark.parametrize("options", [DAILY, {**COUNTED, "where": "status<500"}], ids=["days", "counts"])
def test_the_rows_of_an_id_may_lie_in_any_partition(spark, options):
    rows, options = one_row_an_item(baskets(2)), options | {"id_column": "n", "item_column": "item", "by": "store"}
    assert_same(backfill(shuffled(spark, rows), order_by="line", **options), run(Job.of(saved(rows), **options)))


@pytest.mark.parametrize("partitions", [1, 40])
def test_any_partitioning_gives_what_the_command_prints(spark, partitions):
    rows = [row | {"time": f"{row['time']:%d/%m/%Y %H:%M}", "a.b": 1} for row in baskets(3, 600)]
    options = {**HOURLY, "time_format": "%d/%m/%Y %H:%M", "item_column": 4, "by": "Store"}
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    printed = csv.DictReader(io.StringIO(command(["mine", saved(rows), "--format", "csv", *words]).stdout))
    spark.conf.set("spark.sql.shuffle.partitions", partitions)
    try:
        found = backfill(shuffled(spark, rows, 41 - partitions), **options).toArrow().to_pylist()
    finally:
        spark.conf.set("spark.sql.shuffle.partitions", 6)
    assert sorted((row["Store"], row["end"].timestamp(), row["items"], row["count"]) for row in found) == sorted(
        (row["Store"], datetime.fromisoformat(row["end"]).timestamp(), json.loads(row["items"]), int(row["count"]))
        for row in printed
    )


@pytest.mark.parametrize("options", [HOURLY, COUNTED], ids=["hours", "counts"])
def test_one_key_is_spread_over_tasks(spark, options):
    from pyspark.sql.functions import spark_partition_id

    found = backfill(shuffled(spark, baskets(4)), order_by="n", **options)
    assert found.select(spark_partition_id()).distinct().count() >= 3


def test_no_rows_give_no_rows(spark):
    nothing = spark.read.parquet(saved(baskets(5, 9))).where("n < 0")
    assert backfill(nothing, **DAILY).count() == backfill(nothing, order_by="n", **COUNTED).count() == 0


def test_what_cannot_work_is_refused_before_any_work(spark):
    frame = spark.read.parquet(saved(baskets(5, 9)))
    stream = spark.readStream.schema(frame.schema).parquet(str(Path.cwd()))
    for call, source, options, cause in (
        (backfill, frame, COUNTED, "give `order_by` or `time_column`"),
        (backfill, frame, DAILY | {"item_column": "product"}, "there is no column 'product'"),
        (backfill, frame, DAILY | {"order_by": "line"}, "there is no column 'line'"),
        (backfill, frame, DAILY | {"time_column": None}, "`time_column`"),
        (backfill, frame, DAILY | {"idle": "1m"}, "clock"),
        (backfill, stream, DAILY, "give it to mfistream.spark.live"),
        (live, frame, DAILY, "give it to mfistream.spark.backfill"),
        (live, stream, DAILY | {"every": None}, "give `every`"),
        (live, stream, DAILY | {"id_column": "n"}, "a row for each transaction"),
    ):
        with pytest.raises((SettingError, MisreadError), match=cause):
            call(source, **options)


def test_a_withheld_report_fails_the_job(spark):
    with pytest.raises(Exception, match="more than 3 itemsets"):
        backfill(spark.read.parquet(saved(baskets(5, 300))), max_itemsets=3, **DAILY).collect()


class Query:
    """Reads the files that have come, in a run of its own each time."""

    def __init__(self, spark, schema):
        self.spark, self.schema, self.folder = spark, schema, Path.cwd()
        Path("in").mkdir()

    def run(self, **options):
        stream = self.spark.readStream.schema(self.schema).parquet(f"{self.folder}/in")
        writer = live(stream, order_by="n", **options).writeStream.option("checkpointLocation", f"{self.folder}/state")
        writer.trigger(availableNow=True).start(f"{self.folder}/out").awaitTermination()
        return self.spark.read.parquet(f"{self.folder}/out")


@pytest.mark.parametrize("name", ["days, keyed changes", "hours, partial", "counts, keyed changes", "alerts"])
def test_a_stream_that_is_stopped_and_restarted_loses_and_doubles_nothing(spark, name):
    rows = baskets(name, 900)
    job = Job.of(saved(rows), **JOBS[name])
    query = Query(spark, spark.read.parquet(job.files[0]).schema)
    for step, (start, stop) in enumerate([(0, 333), (333, 700), (700, 900)]):
        for half in (0, 1):
            saved(rows[start + half : stop : 2], f"in/{step}-{half}.parquet")
        if step == 2:  # as if it had died after writing its rows, and before noting that
            for commit in Path("state/commits").glob("*1*"):
                commit.unlink()
        found = query.run(job=job)
    reports = list(run(job))
    assert_same(found, [report for report in reports if is_scheduled(report.window, job)])


def is_scheduled(window, job):
    return window.end.minute == window.end.second == 0 if window.end else (window.last - job.window) % job.every == 0


def test_a_checkpoint_refuses_another_window(spark):
    rows = baskets(6, 60)
    query = Query(spark, spark.read.parquet(saved(rows[:50], "first.parquet")).schema)
    saved(rows[:50], "in/0.parquet")
    query.run(**COUNTED)
    saved(rows[50:], "in/1.parquet")
    with pytest.raises(Exception, match="was saved with `window` 40, not 50"):
        query.run(**COUNTED | {"window": 50})


def test_the_manual_runs_on_separate_executors(java):
    page = (ROOT / "docs" / "spark.md").read_text()
    assert "local-cluster" in page
    assert with_outputs(page) == page, "run `make docs`"
