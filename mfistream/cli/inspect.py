"""`mfistream inspect`: its options."""

from typing import Any

import click
from click.core import ParameterSource

from mfistream.cli.params import ITEM, PATH, Command, option, section
from mfistream.cli.query_options import form, limit, order, results, threshold
from mfistream.cli.status import Status
from mfistream.files import write_all, writing
from mfistream.model.items import printable
lazy from mfistream.cli.inspection import Inspection


@click.command(
    cls=Command,
    params=[
        click.Argument(["path"], metavar="STATE", type=PATH),
        *section(
            "Questions (in place of the summary)",
            option(
                "--bits",
                type=ITEM,
                metavar="'A B'",
                multiple=True,
                help="Print an itemset's bit-sequence, the oldest transaction first.",
            ),
            option(
                "--count",
                "itemsets",
                type=ITEM,
                metavar="'A B'",
                multiple=True,
                help="Print an itemset's count. Put double quotes around an item that holds spaces.",
            ),
            option(
                "--key",
                multiple=True,
                metavar="VALUE",
                help="Only this key's window. Repeat it for each column of --by.",
            ),
        ),
        *threshold(),
        *results(),
        *section("Output", form(), order(), limit()),
    ],
    epilog="""\b
Examples:
  mfistream inspect sales.state
  mfistream inspect sales.state --top 10 --min-size 2
  mfistream inspect sales.state --count 'bread "whole milk"'""",
)
def inspect(path: str, bits: tuple[str, ...], itemsets: tuple[str, ...], key: tuple[str, ...], **options: Any) -> int:
    """Show what a saved window holds or, with a threshold, mine it. The state is left as it is."""
    inspection = Inspection(path, key)
    source = click.get_current_context().get_parameter_source
    if any(source(name) != ParameterSource.DEFAULT for name in options):
        if bits or itemsets:
            raise click.UsageError("--bits and --count do not go with mining.")
        return inspection.mine(options)
    lines = [*map(inspection.bits, bits), *map(inspection.count, itemsets)] or inspection.summary()
    with writing("stdout"):
        write_all(1, "".join(f"{printable(line)}\n" for line in lines).encode())
    return Status.DONE
