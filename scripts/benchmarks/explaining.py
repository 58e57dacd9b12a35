"""`explain` against pysubgroup and against reading, and narrowed rules against all of them."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from mfistream import ExplainQuery, TransactionWindow, read
from mfistream.analyses.catalogue import analysis_for
from mfistream.mining.workers import usable_cores
from mfistream.model.snapshot import Slides
from scripts.benchmarks.datasets import PUBLIC, AbsentError, public, written
from scripts.benchmarks.measure import COMMAND, Row, agree, fastest, mine, process
from scripts.incidents import Fault, f1, known_incidents, requests

_WHEN = ["--when", "status>=500"]
_VALUES = {"region": "eu-west", "version": "2.4.1"}
# pysubgroup asks for a NumPy that this Python has no build of, so it is installed apart, and uses the current one.
_PEER = Path("build/pysubgroup")
_SUBGROUPS = """
import sys, time, pandas
sys.path.append(sys.argv[3])
import pysubgroup as ps
frame = pandas.read_json(sys.argv[1], lines=True, dtype=False)
failed = frame.pop("status") >= 500
# On text or categories it takes many minutes, so it gets integers.
values = {name: pandas.factorize(frame[name]) for name in frame if name != "ts"}
frame = pandas.DataFrame({name: codes.astype("int8") for name, (codes, _) in values.items()} | {"failed": failed})
selectors = [ps.EqualitySelector(name, code) for name, (_, texts) in values.items() for code in range(len(texts))]
started = time.perf_counter()
task = ps.SubgroupDiscoveryTask(
    frame, ps.BinaryTarget("failed", True), selectors, result_set_size=10, depth=3, qf=ps.WRAccQF()
)
best = getattr(ps, sys.argv[2])().execute(task).to_descriptions()[0][1]
items = [f"{each.attribute_name}={values[each.attribute_name][1][each.attribute_value]}" for each in best.selectors]
print(time.perf_counter() - started, *sorted(items))
"""


def log(hours: int, with_ids: bool = False) -> Path:
    """A million requests. One version fails in one region for a tenth of the time."""

    def lines() -> Iterator[str]:
        seconds, chance = 3600 * hours, random.Random(3)
        for record in requests(hours, seconds, 1_000_000, [Fault(_VALUES, 0.5 * seconds, 0.6 * seconds, 0.5)]):
            record["ts"] = f"{datetime.fromtimestamp(record['ts'], UTC):%Y-%m-%dT%H:%M:%S}.{chance.randrange(1000):03}Z"
            if with_ids:
                record |= {"request": f"{chance.getrandbits(64):016x}", "latency": round(chance.expovariate(0.01), 2)}
            yield json.dumps(record, separators=(",", ":")) + "\n"

    return written(f"requests-{hours}h{'-ids' * with_ids}.jsonl", lines)


def _reading(path: Path) -> float:
    """Into a window of everything, with next to nothing to mine."""
    return mine(path, "--columns * --time-column ts --support 100% --max-size 1").seconds


def _explaining(path: Path, *options: str) -> tuple[float, int]:
    seconds, summary = process(COMMAND, "explain", path, "--time-column", "ts", "--stats", *options)
    return seconds, int(summary.split("peak memory ")[1].split()[0])


def _loaded(path: Path) -> float:
    query, window = ExplainQuery(when=_WHEN[1]), TransactionWindow(None)
    for batch in read(path, time_column="ts", **query.reading):
        window.feed(batch)
    analysis = analysis_for(query, usable_cores())
    return fastest(lambda: list(analysis.submit(Slides(window.snapshot()), 1)))[0]


def _subgroups(path: Path, algorithm: str) -> tuple[float, list[str]]:
    if not _PEER.exists():
        packages = ["--no-deps", "--only-binary", ":all:", "pysubgroup", "statsmodels", "patsy", "formulaic"]
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", _PEER, *packages], check=True)
    seconds, *items = subprocess.check_output(
        [sys.executable, "-c", _SUBGROUPS, path, algorithm, _PEER], text=True
    ).split()
    return float(seconds), items


def explain() -> Iterator[Row]:
    path = log(1)
    work, reading, (ours, megabytes) = "`--when` on a million JSON records", _reading(path), _explaining(path, *_WHEN)
    report = subprocess.check_output([COMMAND, "explain", path, "--time-column", "ts", *_WHEN, "--format", "jsonl"])
    theirs, items = min(_subgroups(path, algorithm) for algorithm in ("BeamSearch", "DFS"))
    agree(json.loads(report)["patterns"][0]["items"], items, work)
    yield Row(f"{work}, already loaded", _loaded(path), "pysubgroup, already loaded", theirs, 10)
    yield Row(work, ours, "pysubgroup, already loaded", theirs, 10, megabytes=megabytes)
    yield Row(work, ours, "our reading", reading, 1 / 1.5)
    with_ids, megabytes = _explaining(log(1, with_ids=True), *_WHEN)
    yield Row(
        "The same with a column of ids and one of raw numbers", with_ids, "without them", ours, None, None, megabytes
    )
    for hours in (1, 24):
        path = log(hours)
        reading = _reading(path)
        for name, options in (
            ("`--when`", _WHEN),
            ("`--when --changes`", [*_WHEN, "--changes"]),
            ("`--when --against previous`", [*_WHEN, "--against", "previous"]),
            ("`--against previous`", ["--against", "previous"]),
        ):
            ours, megabytes = _explaining(path, "--window", "10m", "--every", "10s", *options)
            work = f"{name}, 10 minutes every 10 seconds, over {hours} h"
            yield Row(work, ours, "our reading", reading, 1 / 3, megabytes=megabytes)


def narrowed_rules() -> Iterator[Row]:
    if not (groceries := PUBLIC / "groceries.csv").exists():
        raise AbsentError(f"{groceries} is absent")
    for name, path, threshold, common, rare in (
        ("groceries, count 5", groceries, "--min-count 5", "yogurt", "mustard"),
        ("retail, count 9", public("retail"), "--min-count 9", "39", "110"),
        ("T10I4D100K, count 20", public("T10I4D100K"), "--min-count 20", "368", "25"),
        ("chess, count 2,400", public("chess"), "--min-count 2400", "58", "9"),
    ):
        everything = mine(path, f"{threshold} --rules").seconds
        for options in ("--significant", f"--if {common} --if {rare}", f"--then {common}", "--rank leverage --top 100"):
            ours = mine(path, f"{threshold} --rules {options}").seconds
            yield Row(f"{name}: `{options}`", ours, "all the rules", everything, 1)


def incidents() -> Iterator[str]:
    """Each incident goes through the command as a table with a row for each viewer."""
    if not (path := PUBLIC / "incidents.jsonl.gz").exists():
        raise AbsentError(f"{path} is absent")
    for minutes, options in ((1, []), (2, ["--window", "1m", "--against", "previous"])):
        results = []
        for incident in known_incidents(path):
            rows = [
                f"{minute},{int(stalled)},{','.join(values)}\n" * count
                for minute, values, stalled, count in incident.viewers(minutes)
            ]
            words = ["explain", "--input", "csv", "--time-column", "minute", "--when", "stalled=1", "--format", "jsonl"]
            table = "".join([f"minute,stalled,{','.join(incident.columns)}\n", *rows])
            report = subprocess.check_output([COMMAND, *words, *options], input=table, text=True)
            results.append((incident, [row["items"] for row in json.loads(report)["patterns"]]))
        yield f"F1 on {len(results)} known incidents, with `{' '.join(['--when', *options[2:]])}`: {f1(results):.3f}"
