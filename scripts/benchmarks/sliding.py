"""Sliding windows through the command, against pyfim counting the same windows."""

from collections.abc import Iterator
from pathlib import Path

from scripts.benchmarks import datasets
from scripts.benchmarks.checking import check
from scripts.benchmarks.datasets import first_lines, generated, mostly_equal, parsed, public
from scripts.benchmarks.measure import Row, agree, mine, printed_reports, process
from scripts.benchmarks.peers import pyfim_counting

HEADLINE = "--window 20000 --min-count 20 --every 1000"
TARGETS = ("all", "closed", "maximal")


def slide(
    name: str, path: Path, size: int, least: int, every: int, target: str = "all", goal: float = 2, extra: str = ""
) -> Row:
    work = f"{name}, window {size:,}, count {least:,}, every {every:,}" + (f", {target}" if target != "all" else "")
    work += f", `{extra}`" if extra else ""
    options = f"--window {size} --min-count {least} --every {every} --target {target} {extra}"
    checked = check(path, f"{options} --format fimi", work)
    ours, alone = mine(path, options), mine(path, f"{options} --threads 1", runs=1)
    agree((ours.rows, alone.rows), (checked.rows, checked.rows), work)
    return Row(work, ours.seconds, "pyfim", checked.peer_seconds, goal, alone.seconds, ours.megabytes)


def headline() -> Iterator[Row]:
    for name in ("T5I4D1000K", "T15I6D200K"):
        for target in TARGETS:
            yield slide(name, public(name), 20_000, 20, 1000, target, goal=25 if target == "all" else 20)
    yield slide("T5I4D1000K", public("T5I4D1000K"), 500_000, 500, 1000, goal=200)


def floor() -> Iterator[Row]:
    """The least that the headline job could take: `cat` of its input and its output, both to a real pipe."""
    path = public("T5I4D1000K")
    output = datasets.FOLDER / "headline.out"
    command = f"{datasets.COMMAND} mine {path} {HEADLINE}"
    process("sh", "-c", f"{command} > {output}", runs=1)
    size = output.stat().st_size / 1e6
    ours = process("sh", "-c", f"{command} | cat")[0]
    yield Row(
        f"The first row into a pipe ({size:.0f} MB)",
        ours,
        "`cat` of that input and output",
        process("sh", "-c", f"cat {path} {output} | cat")[0],
    )
    output.unlink()


def shapes() -> Iterator[Row]:
    t5 = public("T5I4D1000K")
    yield slide("T5I4, 5,000 lines", first_lines(t5, 5000), 1000, 5, 1)
    yield slide("T5I4, 20,500 lines", first_lines(t5, 20_500), 20_000, 20, 1)
    yield slide("T5I4D1000K", t5, 1000, 10, 200)
    yield slide("T5I4D1000K", t5, 20_000, 20, 20_000)
    yield slide("T5.I4.D2000K seed 9", generated("T5.I4.D2000K --seed 9"), 1_000_000, 1000, 250_000)
    yield slide("T10I4D100K", public("T10I4D100K"), 10_000, 15, 500)
    yield slide("T20.I5.N5000 seed 23", generated("T20.I5.D200K.N5000.L4000 --seed 23"), 50_000, 40, 10_000)
    yield slide("T25.I8.N100 seed 5", generated("T25.I8.D30K.N100.L50 --seed 5"), 10_000, 1000, 500)
    yield slide("Zipf words", datasets.long_tailed(), 100_000, 10, 20_000)
    for target in TARGETS:
        yield slide("retail", public("retail"), 20_000, 20, 1000, target)


def dense() -> Iterator[Row]:
    for name, path, size, least, every in (
        ("chess", public("chess"), 2000, 1300, 3),
        ("mushroom", public("mushroom"), 4000, 600, 10),
        ("40 columns, 99% usual", mostly_equal(40, 0.99), 20_000, 19_300, 1000),
        ("40 columns, 28 of them ids", mostly_equal(12, 1), 20_000, 200, 1000),
    ):
        for target in TARGETS:
            yield slide(name, path, size, least, every, target, goal=5)


def untuned() -> Iterator[Row]:
    """Seeds and settings that were chosen after the tuning was done."""
    short, long = generated("T8.I4.D600K.N2000 --seed 71"), generated("T18.I5.D150K.N1500.L3000 --seed 72")
    for target in TARGETS:
        yield slide("T8.I4.N2000 seed 71", short, 30_000, 24, 700, target)
    yield slide("T8.I4.N2000 seed 71", short, 150_000, 90, 400)
    yield slide("T8.I4.N2000 seed 71", short, 30_000, 24, 7, "closed", extra="--changes")
    yield slide("T18.I5.N1500 seed 72", long, 12_000, 18, 300)
    yield slide("T18.I5.N1500 seed 72", long, 12_000, 18, 50, "maximal", extra="--changes")


def writers() -> Iterator[Row]:
    path = first_lines(public("T5I4D1000K"), 200_000)
    for extra in ("--format jsonl", "--format csv", "--format spmf", "--sort count"):
        yield slide("T5I4, 200K lines", path, 20_000, 20, 1000, extra=extra)


def changes() -> Iterator[Row]:
    for name, every, target, goal in (
        ("T5I4D1000K", 1000, "all", 25),
        ("T5I4D1000K", 1, "all", 10_000),
        ("T5I4D1000K", 1, "closed", 6000),
        ("T5I4D1000K", 1, "maximal", 6000),
        ("T15I6D200K", 1, "closed", 3000),
    ):
        yield slide(name, public(name), 20_000, 20, every, target, goal, "--changes")


def time_units() -> Iterator[Row]:
    path, work = (
        generated(f"--units {datasets.PAPER_UNITS}"),
        "The paper's ten time units, window of five, support 0.001",
    )
    options = "--time-column 1 --window 5s --every 1s --support 0.001"
    printed = [(header, rows.count(b"\n")) for header, rows in printed_reports(path, options)]
    header, itemsets = printed[0]
    transactions = [row[1:] for row in parsed(path, int(header["last"]))]
    parsed.cache_clear()
    # Only the first window is timed: the peer's time is in proportion to a window's size.
    seconds, counts = pyfim_counting([(transactions, int(header["min_count"]))], runs=1)
    agree([itemsets], counts, work)
    theirs = seconds * sum(int(header["size"]) for header, _ in printed) / len(transactions)
    ours = mine(path, options)
    yield Row(
        work, ours.seconds, "pyfim", theirs, 4, mine(path, f"{options} --threads 1", runs=1).seconds, ours.megabytes
    )
