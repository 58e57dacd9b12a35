"""`mfistream gen`."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import click

from mfistream.cli.messages import warn_if_uncompiled
from mfistream.cli.params import COUNT, COUNTS, PATH, Command, option, section
from mfistream.cli.status import Status
from mfistream.errors import SettingError
lazy from mfistream.files import is_special, replacing, require_plain, widen_pipe, write_all, writing
lazy from mfistream.quest import Quest

_BURSTS_A_SECOND = 100


@click.command(
    cls=Command,
    params=[
        click.Argument(["name"], default=""),
        *section(
            "Shape (each overrides NAME)",
            option("-T", "transaction_size", type=float, metavar="MEAN", help="Size of a transaction.  [5]"),
            option("-I", "pattern_size", type=float, metavar="MEAN", help="Size of a pattern.  [4]"),
            option("-D", "transactions", type=COUNT, help="Number of transactions.  [1000K]"),
            option("-N", "items", type=COUNT, help="Number of items.  [1000]"),
            option("-L", "patterns", type=COUNT, help="Number of patterns.  [2000]"),
            option(
                "--seed",
                type=click.IntRange(0),
                metavar="N",
                help="The same seed gives the same bytes on any machine.  [1]",
            ),
        ),
        *section(
            "Stream",
            option("--endless", is_flag=True, help="Never stop."),
            option("--rate", type=COUNT, help="Write this many transactions a second."),
            option("--drift", type=COUNT, help="Draw new patterns every N transactions."),
            option(
                "--units",
                type=COUNTS,
                help="Time units of these sizes, in place of -D. Each line starts with its unit's id.",
            ),
            option("-o", "--output", type=PATH, metavar="FILE", help="Write to a file."),
        ),
    ],
    epilog="""\b
Examples:
  mfistream gen T15.I6.D200K --seed 7 -o t15.dat
  mfistream gen --endless --rate 5K --drift 50K | mfistream mine --window 20K --top 20 --live
  mfistream gen --units 200K,400K,800K | mfistream mine --time-column 1 --window 2s --every 1s --support 1%""",
)
def gen(name: str, endless: bool, rate: int | None, output: str | None, **shape: Any) -> None:
    """Generate IBM Quest baskets. NAME is like T5.I4.D1000K, the default."""
    warn_if_uncompiled()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Status.TERMINATED))
    if rate == 0:
        raise SettingError("`rate` is a number of transactions a second, from 1")
    given = {field: value for field, value in shape.items() if value is not None}
    quest = Quest.named(name, **given | ({"transactions": None} if endless else {}))
    chunks = _paced(quest.chunks(max(1, rate // _BURSTS_A_SECOND)), rate) if rate else quest.chunks()
    with writing(output or "stdout"), ExitStack() as files:
        descriptor = 1
        if output and output != "-":
            require_plain(output)
            # A paced or endless file is there to be read while it grows.
            in_place = endless or rate or is_special(output)
            descriptor = files.enter_context(open(output, "wb") if in_place else replacing(output)).fileno()  # noqa: SIM115
        widen_pipe(descriptor)
        for text, _ in chunks:
            write_all(descriptor, text)


def _paced(chunks: Iterator[tuple[bytes, int]], rate: int) -> Iterator[tuple[bytes, int]]:
    due = None
    for text, lines in chunks:
        due = due or time.monotonic()
        time.sleep(max(0.0, due - time.monotonic()))
        due += lines / rate
        yield text, lines
