"""The backfill against MLlib, against itself on one core, and against the command. Each session is a process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

lazy import polars
lazy from pyspark.ml.fpm import FPGrowth
lazy from pyspark.sql import SparkSession

from scripts.benchmarks.datasets import FOLDER, AbsentError, generated, public
from scripts.benchmarks.measure import Row, agree, fastest, mine
lazy from mfistream.spark import backfill

_START = datetime(2023, 1, 1)
_DAYS = 30
_READING = {"item_column": "items", "time_column": "time", "support": 0.001}


def _history(baskets: Path, days: int) -> Path:
    """A basket a row, evenly spread. The last is at a day's last second, so that no window is left over."""
    path = FOLDER / f"{baskets.stem}-{days}d.parquet"
    if not path.exists():
        lines = polars.read_csv(baskets, has_header=False, new_columns=["line"], schema_overrides=[polars.String])
        seconds = polars.int_range(len(lines)) * (days * 86_400 - 1) // (len(lines) - 1)
        items = polars.col("line").str.strip_chars().str.split(" ")
        lines.select(time=_START + polars.duration(seconds=seconds), items=items).write_parquet(
            path, row_group_size=100_000
        )
    return path


def _in_a_session(cores: int, path: Path, work: str, options: dict[str, Any]) -> tuple[float, int]:
    """The seconds after a warm-up, and the rows."""
    if not shutil.which("java"):
        raise AbsentError("Spark needs Java")
    words = [sys.executable, "-m", __name__, str(cores), str(path), work, json.dumps(options)]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    seconds, rows = subprocess.check_output([*pinned, *words], env=environment, stderr=subprocess.DEVNULL).split()
    return float(seconds), int(rows)


def daily_windows() -> Iterator[Row]:
    path, work = _history(public("T5I4D1000K"), _DAYS), f"T5I4D1000K as {_DAYS} daily windows, support 0.1%"
    options = {"window": "1d", "every": "1d"}
    (ours, rows), (theirs, expected) = (_in_a_session(2, path, each, options) for each in ("backfill", "mllib"))
    agree(rows, expected, work)
    yield Row(work, ours, "MLlib's FPGrowth for each", theirs, 20)


def spark_cores() -> Iterator[Row]:
    path = _history(generated("T5.I4.D10M --seed 3"), 730)
    for name, options in (
        ("a week every day", {"window": "7d", "every": "1d"}),
        ("a day every hour, `--rules --top 20`", {"window": "1d", "every": "1h", "rules": True, "top": 20}),
    ):
        work = f"Ten million baskets over two years, {name}"
        (ours, rows), (alone, _) = (_in_a_session(cores, path, "backfill", options) for cores in (2, 1))
        yield Row(work, ours, "ours on one core", alone, 1.6)
        words = (
            f"--{name.replace('_', '-')} {value}".removesuffix(" True") for name, value in (_READING | options).items()
        )
        command = mine(path, " ".join(words), runs=1)
        agree(rows, command.rows, work)
        yield Row(work, ours, "our command", command.seconds)


def _backfill(frame: Any, options: dict[str, Any]) -> int:
    return backfill(frame, **_READING | options).count()


def _mllib(frame: Any, days: int) -> int:
    frame, rows = frame.cache(), 0
    for start in (_START + timedelta(day) for day in range(days)):
        window = frame.where(f"time >= timestamp_ntz'{start}' and time < timestamp_ntz'{start + timedelta(1)}'")
        rows += FPGrowth(minSupport=_READING["support"], itemsCol="items").fit(window).freqItemsets.count()
    return rows


def main(cores: str, path: str, work: str, text: str) -> None:
    settings = {"spark.ui.enabled": "false", "spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "8"}
    with SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate() as spark:
        frame, options = spark.read.parquet(path), json.loads(text)
        if work == "mllib":
            _mllib(frame, 2)
            print(*fastest(lambda: _mllib(frame, _DAYS), 1))
        else:
            _backfill(frame.limit(200_000), options)
            print(*fastest(lambda: _backfill(frame, options), 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
