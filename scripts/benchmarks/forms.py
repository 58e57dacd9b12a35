"""The same sliding work in other forms, against the plain one."""

import math
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from scripts.benchmarks.checking import check
from scripts.benchmarks.datasets import first_lines, lines_of, public, with_first_field
from scripts.benchmarks.measure import COMMAND, Row, agree, mine
from scripts.benchmarks.sliding import HEADLINE

_EPOCH = 1_600_000_000
_RULES_A_SECOND = 15_000_000
_LIVE_LINES = 4000


def other_forms() -> Iterator[Row]:
    path = public("T5I4D1000K")
    plain = mine(path, HEADLINE).seconds
    steady = with_first_field(path, "steady", lambda line, _: _EPOCH + line // 10)
    jittered = with_first_field(path, "jittered", lambda line, chance: _EPOCH + line // 10 + chance.randrange(3))
    uneven = with_first_field(path, "uneven", lambda line, _: _EPOCH + int(line / 10 + 300 * math.sin(line / 17_000)))
    keyed = with_first_field(path, "keyed", lambda _, chance: f"k{chance.randrange(10)}")
    in_time = "--time-column 1 --window 2000s --every 100s"
    for work, source, options in (
        ("A time window", steady, f"{in_time} --min-count 20"),
        ("A time window, with times up to 2 s out of order", jittered, f"{in_time} --min-count 20"),
        ("A time window of uneven rate, support 0.1%: the threshold moves", uneven, f"{in_time} --support 0.1%"),
        ("A landmark window, support 0.1%: the threshold moves", path, "--every 1000 --support 0.1%"),
        ("`--top 1000`", path, "--window 20000 --every 1000 --top 1000"),
        ("`--top 18000`", path, "--window 20000 --every 1000 --top 18000"),
        ("`--by`, with ten keys", keyed, f"{HEADLINE} --by 1"),
    ):
        yield _against(plain, "the first row of the headline", work, source, options)
    short, each = first_lines(path, 200_000), "--every 1 --changes"
    plain = mine(short, f"--window 20000 --min-count 20 {each}").seconds
    for work, source, options in (
        ("a landmark window, support 0.1%", short, "--support 0.1% --min-count 20"),
        ("a time window", first_lines(steady, 200_000), "--time-column 1 --window 2000s --min-count 20"),
        ("`--top 100`", short, "--window 20000 --top 100"),
    ):
        yield _against(
            plain, "a window of 20,000, count 20", f"`{each}` on 200K lines: {work}", source, f"{options} {each}"
        )


def _against(plain: float, name: str, work: str, path: Path, options: str) -> Row:
    ours = mine(path, options)
    agree(ours.rows, check(path, options, work).rows, work)
    return Row(work, ours.seconds, name, plain, 0.5, megabytes=ours.megabytes)


def sliding_rules() -> Iterator[Row]:
    path, options = first_lines(public("T5I4D1000K"), 100_000), f"{HEADLINE} --rules"
    ours = mine(path, options)
    work = f"`--rules` on 100K lines: {ours.rows / ours.seconds / 1e6:.1f} million a second"
    agree(ours.rows, check(path, options, work).rows, work)
    yield Row(work, ours.seconds, "15 million a second", ours.rows / _RULES_A_SECOND, 1, megabytes=ours.megabytes)


def live() -> Iterator[Row]:
    """The times are of the CPU."""
    lines, options = lines_of(public("T5I4D1000K")), "--window 20000 --min-count 20"
    reading = _cpu_while_trickling(lines, options)
    for target in ("all", "closed"):
        ours = _cpu_while_trickling(lines, f"{options} --every 1 --changes --target {target}")
        work = f"CPU for {_LIVE_LINES:,} lines on a live pipe, 1,000 a second, `--every 1 --changes`, {target}"
        yield Row(work, ours, "ours with no report", reading)


def _cpu_while_trickling(lines: list[bytes], options: str) -> float:
    def used() -> float:
        user, system = Path(f"/proc/{running.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    words = [COMMAND, "mine", *options.split()]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0) as running:
        assert running.stdin
        running.stdin.write(b"\n".join([*lines[:20_000], b""]))
        time.sleep(1)
        before, started = used(), time.perf_counter()
        for number, line in enumerate(lines[20_000 : 20_000 + _LIVE_LINES]):
            time.sleep(max(0, started + number / 1000 - time.perf_counter()))
            running.stdin.write(line + b"\n")
        return used() - before
