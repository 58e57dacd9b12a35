"""`mfistream peek`: its options."""

from typing import Any

import click

from mfistream.cli.params import COUNT, NAMES, PATH, Command, option
from mfistream.cli.stream_options import INPUT, RECORDS
from mfistream.files import write_all, writing
from mfistream.model.items import printable
lazy from mfistream.cli.messages import say
lazy from mfistream.cli.peeking import lines_about
lazy from mfistream.errors import in_option_words


@click.command(
    cls=Command,
    params=[
        click.Argument(["path"], metavar="[FILE]", type=PATH, default="-"),
        *INPUT,
        *RECORDS,
        option("--by", type=NAMES, default=(), metavar="A[,B]", help="Show each transaction's key."),
        option("-n", "--count", type=COUNT, default=5, help="How many transactions to show.  [5]"),
    ],
    epilog="""\b
Examples:
  mfistream peek access.log
  mfistream peek sales.xlsx --id-column Invoice --item-column Product --time-column Date""",
)
def peek(path: str, count: int, **options: Any) -> int:
    """Show how the first transactions of FILE, or of stdin, are read: the format, columns, times and items."""
    for line in lines_about(path, count, options, lambda notice: say(in_option_words(notice))):
        with writing("stdout"):
            write_all(1, f"{printable(line)}\n".encode())
    return 0
