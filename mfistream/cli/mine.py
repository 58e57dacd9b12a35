"""`mfistream mine`: its options."""

from typing import Any

import click

from mfistream.cli.launching import launch
from mfistream.cli.params import PATH, Command, option
from mfistream.cli.query_options import order, results, threshold
from mfistream.cli.stream_options import INPUT, RECORDS, UNATTENDED, WINDOW, output

_CHANGES = option("--changes", is_flag=True, help="Only what entered (+) or left (-) since the last report.")


@click.command(
    cls=Command,
    params=[
        click.Argument(["files"], nargs=-1, type=PATH),
        *(*threshold(), *WINDOW, *results(_CHANGES), *INPUT, *RECORDS, *output(order()), *UNATTENDED),
    ],
    epilog="""\b
Examples:
  mfistream mine baskets.csv --top 20 --min-size 2
  mfistream mine sales.csv --id-column Invoice --item-column Product --support 2% --rules
  mfistream mine sales.csv --id-column Invoice --item-column Product --by Store --top 5
  mfistream gen | mfistream mine --window 20K --support 0.1% --every 1000
  tail -F events.jsonl | mfistream mine --input jsonl --columns status,host,route \\
      --time-column ts --window 15m --every 1m --support 2% --target closed --changes
  mfistream mine sales.log --window 500K --support 0.1% --state sales.state -o latest.csv

\b
Exit status: 0 done, 1 bad input, state or output, 2 bad usage, 3 a report was withheld,
129 SIGHUP, 130 SIGINT, 141 the reader has gone, 143 SIGTERM.""",
)
def mine(**options: Any) -> int:
    """Print the frequent itemsets of FILES, or of stdin.

    Files may be compressed (.gz, .bz2, .xz, .zst). Every report is exact for the window that it names.
    """
    return launch(options)
