"""`make soak`: long and bursty streams through the real command. Linux only."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path
from typing import IO, Any

from scripts.benchmarks.measure import COMMAND
from scripts.rotations import MODES, rotate_beside_a_writer

_LINES_A_WRITE = 100_000


def megabytes(process: subprocess.Popen[bytes], field: str) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def peaks_over_distinct_items(options: str, transactions: int) -> list[float]:
    """The process's peak memory so far, after each write."""
    peaks = []
    command = [COMMAND, "mine", *options.split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as mine:
        assert mine.stdin
        for start in range(0, transactions, _LINES_A_WRITE):
            mine.stdin.write(b"item-%d\n" * _LINES_A_WRITE % tuple(range(start, start + _LINES_A_WRITE)))
            peaks.append(megabytes(mine, "VmHWM"))
    require(mine.returncode == 0, f"mine {options} failed")
    return peaks


def burst(rates: list[int], seconds: int) -> list[dict[str, Any]]:
    """RA-FIG's reports, each with the `phase` (a place in `rates`) that its last transaction came in."""
    options = "mine --window 200K --every 1000 --top 2000 --adaptive --format jsonl"
    with subprocess.Popen([COMMAND, *options.split()], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mine:

        def produce(pipe: IO[bytes]) -> None:
            with pipe:
                subprocess.run([COMMAND, "gen", "T15.I6.D199K"], stdout=pipe, check=True)
                for rate in rates:
                    subprocess.run(
                        [COMMAND, "gen", "T15.I6", "-D", str(rate * seconds), "--rate", str(rate)],
                        stdout=pipe,
                        check=True,
                    )

        threading.Thread(target=produce, args=(mine.stdin,)).start()
        assert mine.stdout
        reports = list(_headers(mine.stdout))
    for report in reports:
        position = report["last"] - 199_000
        report["phase"] = next(n for n in range(len(rates)) if position <= seconds * sum(rates[: n + 1]))
    return reports


def _headers(lines: IO[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        yield json.loads(line[: line.index(b',"itemsets"')] + b"}") | {"time": time.monotonic()}


def require(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(f"soak: {failure}")


def rotations(total: int) -> None:
    each = -(-total // (2 * len(MODES)))
    for mode, follow in product(MODES, (True, False)):
        with tempfile.TemporaryDirectory() as folder:
            lines, kills, faults = rotate_beside_a_writer(Path(folder), mode, each, follow)
        way = "followed" if follow else "in repeated runs"
        print(f"logrotate, {mode}, {way}: {each} rotations, {kills} kills, {lines:,} lines")
        require(not faults, "; ".join(faults))


def main() -> None:
    rotations(1000)

    peaks = peaks_over_distinct_items("--window 100K --min-count 2 --every 1M", 50_000_000)
    early = peaks[len(peaks) // 10]
    print(f"50M transactions that never repeat an item: peak {early:.0f} MB after 5M, {peaks[-1]:.0f} MB at the end")
    require(peaks[-1] < 1.1 * early, "memory grew with the stream")

    peak = peaks_over_distinct_items("--window 4M --min-count 2 --adaptive --max-memory 100M", 12_000_000)[-1]
    print(f"An adaptive window of 4M distinct items under --max-memory 100M: peak {peak:.0f} MB")
    require(peak < 100, "the bound was passed")

    seconds = 12
    reports = burst([4000, 40_000, 4000, 4000, 4000, 4000, 4000], seconds)
    sizes = [report["window"] for report in reports]
    steps = [after - before for before, after in pairwise(sizes) if after != before]
    turns = sum((before < 0) != (after < 0) for before, after in pairwise(steps))
    end_of_burst = [report for report in reports if report["phase"] == 1][-1]
    lag = end_of_burst["time"] - reports[0]["time"] - 2 * seconds
    print(
        f"A tenfold burst: window {sizes[0]:,}, then {end_of_burst['window']:,} at factor {end_of_burst['factor']}, "
        f"then {sizes[-1]:,}; {turns} changes of direction; {max(0, lag):.1f} s behind at the burst's end"
    )
    # On a slow machine the whole window is itself a load near the target, at which it rightly stops growing.
    has_recovered = sizes[-1] == sizes[0] or reports[-1]["factor"] >= 0.3
    require(end_of_burst["window"] < sizes[-1] and has_recovered, "the window did not shrink and grow back")
    require(turns <= 3 and lag < 2, "the window oscillated or fell behind")


if __name__ == "__main__":
    main()
