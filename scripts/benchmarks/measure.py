"""Timing commands and calls, and the row that a benchmark yields."""

import gc
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = str(Path(sys.executable).with_name("mfistream"))
_MOST_RUNS = 5
_ENOUGH_SECONDS = 2.5


class Row(NamedTuple):
    """`target` is the least wanted ratio of the peer's time to ours."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    one_thread: float | None = None
    megabytes: int | None = None

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        verdict = (
            ""
            if self.target is None
            else f"{round(self.target, 2):,g}" + ("" if ratio >= self.target else " **missed**")
        )
        cells = [
            self.work,
            _time(self.ours),
            _time(self.one_thread),
            self.megabytes or "",
            self.peer,
            _time(self.theirs),
        ]
        return (
            "| "
            + " | ".join(
                map(
                    str,
                    [
                        *cells,
                        f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}" if ratio < 2 else f"{ratio:.1f}",
                        verdict,
                    ],
                )
            )
            + " |"
        )


HEADER = "| Work | Ours | One thread | Peak MB | Peer | Peer's time | Ratio | Target |\n" + "| --- " * 8 + "|"


class Outcome(NamedTuple):
    seconds: float
    rows: int
    megabytes: int


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return (
        f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
    )


def fastest(call: Callable[[], Any], runs: int = _MOST_RUNS) -> tuple[float, Any]:
    """The best of a few runs, or of fewer if they are slow, and the last result."""
    times: list[float] = []
    result = None
    while len(times) < runs and sum(times) < _ENOUGH_SECONDS:
        result = None
        gc.collect(0)
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result


def process(*words: object, stdin: bytes | None = None, runs: int = _MOST_RUNS) -> tuple[float, str]:
    """A whole process with its output discarded: its time and its stderr."""
    arguments = list(map(str, words))
    seconds, done = fastest(
        lambda: subprocess.run(arguments, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True),
        runs,
    )
    return seconds, done.stderr.decode()


def mine(path: object, options: str, runs: int = _MOST_RUNS) -> Outcome:
    seconds, summary = process(COMMAND, "mine", path, *options.split(), "--stats", runs=runs)
    match = re.search(r"reports?, ([\d,]+) \w+; peak memory (\d+) MB", summary)
    assert match, summary
    return Outcome(seconds, int(match[1].replace(",", "")), int(match[2]))


def printed_reports(path: object, options: str) -> Iterator[tuple[dict[str, str], bytes]]:
    """Each report that the command prints as fimi: its header's fields and its rows."""
    with subprocess.Popen(
        [COMMAND, "mine", str(path), *options.split()], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as running:
        assert running.stdout
        pieces: list[bytes] = []
        while chunk := os.read(running.stdout.fileno(), 1 << 20):
            pieces.append(chunk)
            if b"#" in chunk:
                *reports, rest = b"".join(pieces).split(b"# report=")
                yield from map(_parsed, filter(None, reports))
                pieces = [rest]
        yield from map(_parsed, filter(None, b"".join(pieces).split(b"# report=")))


def _parsed(report: bytes) -> tuple[dict[str, str], bytes]:
    header, _, rows = report.partition(b"\n")
    return dict(field.split("=") for field in f"report={header.decode()}".split()), rows[:-1]


def agree(ours: object, theirs: object, work: str) -> None:
    if ours != theirs:
        raise SystemExit(f"{work}: mfistream gives {ours} but the peer {theirs}")
