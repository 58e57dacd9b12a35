"""Reading, starting, growing and resuming: whole processes against scripts and against ourselves."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Iterator

from scripts.benchmarks.datasets import FOLDER, first_lines, generated, public, written
from scripts.benchmarks.measure import COMMAND, Row, agree, mine, process
from scripts.benchmarks.sliding import HEADLINE

_SPLITTING = """
import collections, sys
window = collections.deque(maxlen=int(sys.argv[2]))
for line in open(sys.argv[1]):
    window.append(set(line.split()))
"""
_THEN_PYFIM = (
    "\nimport fim, sys; print(round(sum(fim.eclat(baskets, supp=-1000, report='#').values())), file=sys.stderr)"
)
_READING_SCRIPTS = {
    "baskets.csv": "import pandas\n"
    "rows = pandas.read_csv(PATH, header=None, names=range(40), dtype=object, na_filter=False)\n"
    "baskets = [[item for item in row if item] for row in rows.values.tolist()]",
    "items.csv": "import pandas\n"
    "baskets = pandas.read_csv(PATH, dtype={'product': object})"
    ".groupby('order', sort=False)['product'].agg(list).tolist()",
    "baskets.jsonl": "import json\nbaskets = [json.loads(line) for line in open(PATH)]",
}


def reading() -> Iterator[Row]:
    path = public("T5I4D1000K")
    work = "Reading and sliding only, T5I4D1000K"
    small, large = (mine(path, f"--window {size} --support 0.5") for size in (20_000, 1_000_000))
    splitting = process(sys.executable, "-c", _SPLITTING, path, 20_000)[0]
    yield Row(
        f"{work}, window 20,000",
        small.seconds,
        "`line.split()` into a `deque` of sets",
        splitting,
        3,
        megabytes=small.megabytes,
    )
    yield Row(
        f"{work}, window 1,000,000", large.seconds, "ours at 20,000", small.seconds, 1 / 1.5, megabytes=large.megabytes
    )
    words = written("words.dat", lambda: ("x" + line[:-1].replace(" ", " x") + "\n" for line in path.open()))
    yield Row(
        f"{work}, items as text", mine(words, "--window 20000 --support 0.5").seconds, "ours on integers", small.seconds
    )
    yield Row("`gen T5.I4.D1000K`", process(COMMAND, "gen")[0], "ours reading it", small.seconds, 1 / 3)
    start = process(COMMAND, "mine", "--min-count", 2, stdin=b"a b\na\nb\n", runs=30)[0]
    yield Row(
        "`mine` on a three-line pipe",
        start,
        "`python -c 'import click'`",
        process(sys.executable, "-c", "import click", runs=30)[0],
        0.5,
    )


def readers() -> Iterator[Row]:
    def baskets() -> Iterator[list[str]]:
        return ([f"sku-{item}" for item in line.split()] for line in public("T5I4D1000K").open())

    def one_row_an_item() -> Iterator[str]:
        yield "order,product\n"
        yield from (f"{order},{item}\n" for order, items in enumerate(baskets()) for item in items)

    files = [
        ("csv", written("baskets.csv", lambda: (",".join(items) + "\n" for items in baskets())), ""),
        ("csv, one row an item", written("items.csv", one_row_an_item), "--id-column order --item-column product"),
        ("jsonl", written("baskets.jsonl", lambda: (json.dumps(items) + "\n" for items in baskets())), ""),
    ]
    for name, path, options in files:
        work, ours = f"A million baskets as {name}, to one report", mine(path, f"{options} --min-count 1000")
        theirs, found = process(
            sys.executable,
            "-c",
            f"PATH = {str(path)!r}\n{_READING_SCRIPTS[path.name]}{_THEN_PYFIM}",
            runs=1,
        )
        agree(ours.rows, int(found), work)
        yield Row(
            work,
            ours.seconds,
            f"{'json' if name == 'jsonl' else 'pandas'}, then pyfim",
            theirs,
            5,
            megabytes=ours.megabytes,
        )


def growth() -> Iterator[Row]:
    long = generated("T5.I4.D10M --seed 3")
    short = first_lines(long, 1_000_000)
    base, ours = mine(short, HEADLINE), mine(long, HEADLINE)
    yield Row(
        "Ten times the stream: 10M lines",
        ours.seconds,
        f"ours on 1M, in {base.megabytes} MB",
        base.seconds,
        1 / 12,
        megabytes=ours.megabytes,
    )
    path = first_lines(long, 2_000_000)
    base, ours = (
        mine(first_lines(path, size + 100_000), f"--window {size} --support 0.001 --every 5000")
        for size in (100_000, 1_000_000)
    )
    yield Row(
        "Ten times the window: 21 reports on 1M",
        ours.seconds,
        f"ours on 100K, in {base.megabytes} MB",
        base.seconds,
        1 / 12,
        megabytes=ours.megabytes,
    )


def cron() -> Iterator[Row]:
    million, log, state = public("T5I4D1000K"), FOLDER / "cron.log", FOLDER / "cron.state"
    options, more = "--window 1M --support 0.001", first_lines(million, 1000).read_text()
    state.unlink(missing_ok=True)
    shutil.copy(million, log)
    runs = []
    for addition in (million.read_text(), *[more] * 5):
        with log.open("a") as file:
            file.write(addition)
        runs.append(mine(log, f"{options} --state {state}", runs=1))
    ours, work = min(runs[1:]), "A cron run: 1,000 lines more in a saved window of 1,000,000"
    agree(runs[-1].rows, mine(log, options, runs=1).rows, work)
    yield Row(
        work,
        ours.seconds,
        "ours reading the million afresh",
        mine(million, options).seconds,
        1,
        megabytes=ours.megabytes,
    )
