"""Reading, starting, growing and resuming: whole processes against scripts and against ourselves."""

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
