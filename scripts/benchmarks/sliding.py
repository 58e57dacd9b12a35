"""Sliding windows through the command, against pyfim counting the same windows."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from scripts.benchmarks import datasets
from scripts.benchmarks.datasets import first_lines, generated, parsed, public
from scripts.benchmarks.measure import Row, agree, mine, printed_reports, process
from scripts.benchmarks.peers import pyfim_counting

_SAMPLED_TRANSACTIONS = 200_000
HEADLINE = "--window 20000 --min-count 20 --every 1000"


def sampled(ends: range, size: int) -> range:
    return ends[:: max(1, len(ends) // min(20, max(2, _SAMPLED_TRANSACTIONS // size)))]


def slide(
    name: str, path: Path, size: int, least: int, every: int, target: str = "all", goal: float = 2, extra: str = ""
) -> Row:
    work = f"{name}, window {size:,}, count {least:,}, every {every:,}" + (f", {target}" if target != "all" else "")
    options = f"--window {size} --min-count {least} --every {every} --target {target}"
    transactions = parsed(path)
    printed = {int(header["last"]): rows.count(b"\n") for header, rows in printed_reports(path, options)}
    ends = sampled(range(size, len(transactions) + 1, every), size)
    seconds, counts = pyfim_counting([(transactions[end - size : end], least) for end in ends], target)
    agree([printed[end] for end in ends], counts, work)
    ours, alone = mine(path, f"{options} {extra}"), mine(path, f"{options} {extra} --threads 1", runs=1)
    agree((ours.rows, alone.rows), (sum(printed.values()),) * 2, work)
    work += f", `{extra}`" if extra else ""
    return Row(work, ours.seconds, "pyfim", seconds * len(printed), goal, alone.seconds, ours.megabytes)


def headline() -> Iterator[Row]:
    for name in ("T5I4D1000K", "T15I6D200K"):
        for target in ("all", "closed", "maximal"):
            yield slide(name, public(name), 20_000, 20, 1000, target, goal=10 if target == "all" else 4)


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
    for target in ("all", "closed", "maximal"):
        yield slide("retail", public("retail"), 20_000, 20, 1000, target)
    for target in ("all", "closed", "maximal"):
        yield slide("chess", public("chess"), 2000, 1300, 3, target)
    for target in ("all", "closed", "maximal"):
        yield slide("mushroom", public("mushroom"), 4000, 600, 10, target)


def writers() -> Iterator[Row]:
    path = first_lines(public("T5I4D1000K"), 200_000)
    for extra in ("--format jsonl", "--format csv", "--format spmf", "--sort count"):
        yield slide("T5I4, 200K lines", path, 20_000, 20, 1000, extra=extra)


def changes() -> Iterator[Row]:
    path, size = public("T5I4D1000K"), 20_000
    transactions = parsed(path)
    ends = range(size, len(transactions) + 1)
    for target, goal in (("all", 2000), ("closed", 1000), ("maximal", None)):
        work, options = (
            f"T5I4D1000K, window 20,000, count 20, `--every 1 --changes`, {target}",
            f"--window {size} --min-count 20 --every 1 --changes --target {target}",
        )
        seconds, counts = pyfim_counting([(transactions[end - size : end], 20) for end in sampled(ends, size)], target)
        held, total, held_at = 0, 0, {}
        for header, rows in printed_reports(path, options):
            held, total = held + rows.count(b"+") - rows.count(b"-"), total + rows.count(b"\n")
            held_at[int(header["last"])] = held
        agree(
            [next(held_at[last] for last in range(end, 0, -1) if last in held_at) for end in sampled(ends, size)],
            counts,
            work,
        )
        ours = mine(path, options)
        agree(ours.rows, total, work)
        yield Row(work, ours.seconds, "pyfim after each", seconds * len(ends), goal, megabytes=ours.megabytes)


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
