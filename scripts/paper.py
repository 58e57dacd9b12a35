"""`make paper`: the experiments of Li and Lee and of Chandrika and Kumar, plotted into docs/paper/."""

import json
import multiprocessing
import subprocess
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from bitarray import bitarray
lazy import matplotlib
lazy from matplotlib import pyplot

from mfistream import TimeWindow, TransactionWindow, generate, read
from mfistream.cli.memory import peak_memory
from mfistream.mining.levelwise import ciga, frequent_extensions
from scripts.benchmarks.datasets import PAPER_UNITS, AbsentError, generated, public
from scripts.benchmarks.measure import COMMAND
from scripts.soak import burst

FOLDER = Path("docs/paper")
SIZES = range(20_000, 100_001, 20_000)
SLIDES = 1000
SUPPORT = 0.001
PHASES = ("Window initialization", f"Sliding by {SLIDES:,}", "Frequent itemsets generation")


class LiteralWindow:
    """MFI-TransSW as printed: w bits for each item, and all of them shifted for each transaction."""

    def __init__(self, size: int) -> None:
        self.size, self.filled = size, 0
        self.bits: dict[int, bitarray] = defaultdict(lambda: bitarray(size))

    def extend(self, transactions: Iterable[list[int]]) -> None:
        for items in transactions:
            if self.filled == self.size:
                for item, sequence in list(self.bits.items()):
                    sequence <<= 1
                    if not sequence.any():
                        del self.bits[item]
            self.filled = min(self.size, self.filled + 1)
            for item in items:
                self.bits[item][self.filled - 1] = 1

    def __len__(self) -> int:
        return self.filled

    def mine(self, min_count: int) -> list[tuple[int, ...]]:
        bits = [sequence for sequence in self.bits.values() if sequence.count() >= min_count]
        level, found = dict.fromkeys(((item,) for item in range(len(bits))), 0), []
        while level:
            found += level
            counted = (frequent_extensions(itemset, items, bits, min_count) for itemset, items in ciga(level))
            level = {itemset: count for part in counted for itemset, count in part.items()}
        return found


METHODS: dict[str, Callable[[int], Any]] = {"Literal MFI-TransSW": LiteralWindow, "mfistream": TransactionWindow}


def phases(method: str, data: str, size: int) -> tuple[list[float], list[float], int]:
    """Seconds for each phase, the megabytes added to the process's peak by its end, and the itemsets found."""
    transactions = list(generate(data, transactions=size + SLIDES))
    window, before = METHODS[method](size), peak_memory()
    steps = [
        lambda: window.extend(transactions[:size]) or len(window),
        lambda: window.extend(transactions[size:]) or len(window),
        lambda: len(window.mine(min_count=round(size * SUPPORT))),
    ]
    seconds, megabytes = [], []
    for step in steps:
        started = time.perf_counter()
        found = step()
        seconds.append(time.perf_counter() - started)
        megabytes.append((peak_memory() - before) / 1e6)
    return seconds, megabytes, found


def in_own_process(call: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(call, arguments)


def plot_phases(pyplot: Any, data: str) -> None:
    figure, axes = pyplot.subplots(2, 3, figsize=(11, 5.5), sharex=True, layout="constrained")
    runs = {method: [in_own_process(phases, method, data, size) for size in SIZES] for method in METHODS}
    if len({tuple(found for *_, found in results) for results in runs.values()}) > 1:
        raise SystemExit(f"{data}: the two methods disagree")
    for method, results in runs.items():
        for phase, title in enumerate(PHASES):
            for row in range(2):
                axes[row][phase].plot(
                    [size // 1000 for size in SIZES], [run[row][phase] for run in results], "o-", label=method
                )
            axes[0][phase].set(title=title, yscale="log")
            axes[1][phase].set(xlabel="Window (thousands)")
    axes[0][0].set(ylabel="Seconds")
    axes[1][0].set(ylabel="Peak memory added (MB)")
    axes[0][0].legend()
    figure.suptitle(f"{data}, support {SUPPORT:.1%}")
    figure.savefig(FOLDER / f"phases-{data}.png", dpi=80)


def time_windows(path: Path) -> list[tuple[float, float, float, float]]:
    """For each full window: seconds to slide and to mine, peak megabytes, and those of the paper's bits alone."""
    window, rows, started = TimeWindow("5s"), [], time.perf_counter()

    def measure() -> float:
        slid = time.perf_counter()
        window.mine(SUPPORT)
        mined = time.perf_counter()
        rows.append((slid - started, mined - slid, peak_memory() / 1e6, len(window.items()) * len(window) / 8e6))
        return time.perf_counter()

    for batch in read(path, time_column="1"):
        assert batch.times
        boundary = bisect_left(batch.times, batch.times[-1]) if batch.times[-1] != window.now else None
        if boundary is not None and batch.times[-1] > 5:
            window.feed(batch.between(0, boundary))
            started, batch = measure(), batch.between(boundary, len(batch.times))
        window.feed(batch)
    measure()
    return rows


def plot_time_windows(pyplot: Any) -> None:
    sliding, mining, peak, literal = zip(
        *in_own_process(time_windows, generated(f"--units {PAPER_UNITS}")), strict=True
    )
    names = [f"{first}-{first + 4}" for first in range(1, len(peak) + 1)]
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 3.5), layout="constrained")
    left.bar(names, sliding, label="Reading and sliding")
    left.bar(names, mining, bottom=sliding, label="Generation")
    left.set(ylabel="Seconds", xlabel="Time units in the window")
    right.plot(names, literal, "o-", label="The paper's bit-sequences alone (computed)")
    right.plot(names, peak, "o-", label="mfistream's whole process, peak so far")
    right.set(ylabel="MB", xlabel="Time units in the window", ylim=0)
    left.legend()
    right.legend()
    figure.suptitle(f"MFI-TimeSW: T5.I4, support {SUPPORT:.1%}")
    figure.savefig(FOLDER / "time-window.png", dpi=80)


def plot_ra_fig(pyplot: Any) -> None:
    runs = {"A tenfold burst of T15.I6": burst([4000, 40_000, 4000, 4000, 4000, 4000, 4000], 12)}
    try:
        options = "mine --window 1000 --max-window 4000 --support 0.3 --max-size 4 --adaptive --format jsonl"
        lines = public("retail").read_bytes().splitlines(keepends=True)
    except AbsentError as error:
        print(f"skipped retail: {error}")
    else:
        runs["retail at 10,000 a second, support 0.3"] = _paced(options, lines, 10_000)
    figure, axes = pyplot.subplots(2, len(runs), figsize=(11, 5), sharex="col", squeeze=False, layout="constrained")
    for column, (title, reports) in enumerate(runs.items()):
        seconds = [report["time"] - reports[0]["time"] for report in reports]
        for row, (field, label) in enumerate((("window", "Window size"), ("factor", "Adaptation factor"))):
            axes[row][column].plot(seconds, [report[field] for report in reports])
            axes[row][column].set(ylabel=label, ylim=0)
        axes[0][column].set(title=title)
        axes[1][column].axhline(0.4, linestyle=":", color="grey")
        axes[1][column].set(xlabel="Seconds")
    figure.savefig(FOLDER / "ra-fig.png", dpi=80)


def _paced(options: str, lines: list[bytes], rate: int) -> list[dict[str, Any]]:
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen([COMMAND, *options.split()], stdin=subprocess.PIPE, stdout=output, bufsize=0) as mine:
            assert mine.stdin
            for start in range(0, len(lines), rate // 100):
                mine.stdin.write(b"".join(lines[start : start + rate // 100]))
                time.sleep(0.01)
        output.seek(0)
        return [report | {"time": report["last"] / rate} for report in map(json.loads, output)]


def main() -> None:
    matplotlib.use("agg")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for data in ("T5.I4", "T15.I6"):
        plot_phases(pyplot, data)
    plot_time_windows(pyplot)
    plot_ra_fig(pyplot)


if __name__ == "__main__":
    main()
