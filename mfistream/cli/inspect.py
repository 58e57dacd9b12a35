"""`mfistream inspect`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mfistream.cli.params import ITEM, PATH, Command, option, section
from mfistream.model.items import Item, printable

if TYPE_CHECKING:
    from mfistream.checkpoint.file import Contents
    from mfistream.windows.window import Window

_TOP_ITEMS = 5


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
        ),
    ],
    epilog="""\b
Examples:
  mfistream inspect sales.state
  mfistream inspect sales.state --count 'bread "whole milk"'""",
)
def inspect(path: str, bits: tuple[str, ...], itemsets: tuple[str, ...]) -> None:
    """Show what a saved window holds."""
    from mfistream.checkpoint import file
    from mfistream.files import write_all, writing
    from mfistream.inputs.shaping.naming import as_read
    from mfistream.state import window_in

    state = file.read(path)
    window, run = window_in(state), state.tree["run"]
    known: dict[str, Item] = {str(item): item for item in window.items()}  # the library may have saved integers
    ignore_case = bool(run and run["input"]["ignore_case"])

    def find(item: str) -> Item:
        return known.get(item, known.get(as_read(item, ignore_case), item))

    def itemset(text: str) -> list[Item]:
        return list(map(find, _split(text)))

    # A text that is one item's whole name needs no quotes.
    lines = [window.bits(*([find(text)] if find(text) in known.values() else itemset(text))).to01() for text in bits]
    lines += [str(window.count(*itemset(text))) for text in itemsets]
    with writing("stdout"):
        for line in lines or (f"{label:<14}{value}" for label, value in _summary(state, window)):
            write_all(1, f"{printable(line)}\n".encode())


def _split(text: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.quotes, words.commenters = True, '"', ""
    try:
        return list(words) or [text]
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _summary(state: Contents, window: Window) -> Iterator[tuple[str, Any]]:
    from mfistream.engine.checkpointer import baselines_in
    from mfistream.outputs.writer import further_fields

    extent, items, description = window.snapshot().extent, window.items(), state.tree["window"]
    settings = " ".join(f"{name}={value}" for name, value in description["settings"].items() if value is not None)
    yield "format", f"version {state.version}"
    yield "window", f"{description['kind']} {settings or '(landmark)'}"
    yield "transactions", f"{extent.size:,} (first={extent.first} last={extent.last})"
    yield from (("in force" if name == "window" else name, value) for name, value in further_fields(extent).items())
    yield "items", f"{len(items):,}"
    yield (
        "top items",
        ", ".join(
            f"{item} ({items[item]:,})" for item in sorted(items, key=items.__getitem__, reverse=True)[:_TOP_ITEMS]
        ),
    )
    if baselines := baselines_in(state):
        yield "baseline", f"{sum(itemsets.size for itemsets in baselines.values()):,} itemsets"
    if run := state.tree["run"]:
        yield "reports", sum(number for number, _ in run["engine"]["lanes"].values())
        for cursor in run["feed"]["files"]["cursors"].values():
            if cursor["reading"] and not cursor["ignored"]:
                lines = cursor["reading"]["lines"]
                waiting = ", and part of a line waits" if lines["waiting"] else ""
                yield "input", f"{cursor['path']}: {lines['line'] - 1:,} lines, {lines['offset']:,} bytes{waiting}"
