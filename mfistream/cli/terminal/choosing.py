"""Whether there is a person to draw for. rich is imported only if there is."""

import os

from mfistream.cli.terminal.display import Display
from mfistream.errors import SettingError
from mfistream.mining.query import Query
from mfistream.outputs.catalogue import format_for, writer_for
from mfistream.outputs.writer import Writer
lazy from mfistream.cli.terminal.dashboard import Dashboard
lazy from mfistream.cli.terminal.progress import Progress
lazy from mfistream.cli.terminal.table import TableWriter


def display_for(live: bool, quiet: bool, stats: bool, shares_terminal: bool) -> Display:
    """`shares_terminal` says whether the reports go to a terminal too."""
    if live:
        if not os.isatty(2):
            raise SettingError("`live` draws on a terminal, and stderr is not one")
        return Dashboard(quiet, stats, shares_terminal)
    if os.isatty(2) and not quiet:
        return Progress(quiet, stats, shares_terminal)
    return Display(quiet, stats)


def chosen_writer(name: str | None, output: str | None, query: Query) -> Writer:
    on_terminal = not output and os.isatty(1)
    name = name or ("table" if on_terminal else format_for(output or ""))
    if name == "parquet" and on_terminal:
        raise SettingError("parquet is not for a terminal: give -o NAME.parquet")
    if name != "table":
        return writer_for(name, query)
    return TableWriter(query, on_terminal)
