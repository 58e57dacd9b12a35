"""`mfistream explain`: its options."""

from typing import Any

import click

from mfistream.cli.launching import launch
from mfistream.cli.params import COUNT, ITEM, PATH, Command, option, section
from mfistream.cli.stream_options import INPUT, RECORDS, UNATTENDED, WINDOW, output

_GROUP = section(
    "What to explain",
    option(
        "--when",
        multiple=True,
        metavar="CONDITION",
        help="The records that match, like 'status>=500', against the rest. Repeatable; all must hold.",
    ),
    option(
        "--when-item",
        type=ITEM,
        multiple=True,
        metavar="GLOB",
        help="The baskets that hold such an item, against the rest. Repeatable; any will do.",
    ),
    option(
        "--against",
        type=click.Choice(["previous"]),
        help="The window against the one before it. With a condition, how often that holds.",
    ),
    option("--changes", is_flag=True, help="Only the patterns that appeared (+) or cleared (-)."),
)
_ROWS = section(
    "Which patterns",
    option("--min-ratio", default="2", metavar="RATIO", help="How many times as likely, or as common.  [2]"),
    option(
        "--support",
        metavar="SHARE",
        help="The least share of the group.  [1%; with a condition 20%, unless the ratio is 15 or more]",
    ),
    option("--min-count", type=COUNT, help="The least number of transactions in the group.  [3]"),
    option("--max-size", type=COUNT, help="The most items in a pattern.  [3]"),
    option("--top", type=COUNT, metavar="K", help="The most patterns in a report.  [10]"),
)


@click.command(
    cls=Command,
    params=[
        click.Argument(["files"], nargs=-1, type=PATH),
        *(*_GROUP, *_ROWS, *WINDOW, *INPUT, *RECORDS, *output(), *UNATTENDED),
    ],
    epilog="""\b
Examples:
  mfistream explain requests.jsonl --when 'status>=500'
  mfistream explain requests.jsonl --when 'status>=500' --time-column ts \\
      --window 10m --every 1m --changes --follow
  mfistream explain sales.csv --id-column Invoice --item-column Product \\
      --time-column Date --window 7d --against previous

Exit statuses are those of mine.""",
)
def explain(**options: Any) -> int:
    """Print the few patterns that set a group of transactions apart, in FILES or in stdin.

    Records give every column as items, but for the time and the condition's own. Counts are exact for the window.
    """
    return launch(options)
