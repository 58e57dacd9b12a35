"""What `mfistream inspect` can tell of a saved window."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import click

from mfistream.analyses.catalogue import analysis_for
from mfistream.analyses.withholding import withheld_notice
from mfistream.checkpoint import file
from mfistream.cli.messages import say
from mfistream.cli.status import Status
from mfistream.cli.terminal.choosing import chosen_writer
from mfistream.engine.job import query_of
from mfistream.engine.saving import baselines_in
from mfistream.errors import SettingError, in_option_words
from mfistream.inputs.shaping.naming import as_read
from mfistream.mining.workers import usable_cores
from mfistream.model.items import Item
from mfistream.model.keys import described, name_of_key
from mfistream.model.snapshot import Slides
from mfistream.outputs.catalogue import destination_for
from mfistream.results.headers import further_fields
from mfistream.state import window_in
from mfistream.windows.keyed import Keyed
from mfistream.windows.window import Window

_TOP_ITEMS = 5
_MOST_KEYS = 10


class Inspection:
    def __init__(self, path: str, key: Sequence[str]) -> None:
        self._state = file.read(path)
        self._whole = self._window = window_in(self._state)
        self._ignore_case = bool((run := self._state.tree["run"]) and run["input"]["ignore_case"])
        self._key = [as_read(value, self._ignore_case) for value in key]
        if key and not (isinstance(self._whole, Keyed) and len(key) == len(self._whole.by)):
            by = ", ".join(self._whole.by)
            raise SettingError(
                f"give one `key` for each of {by}" if by else f"{path} was not saved with `by`: drop `key`"
            )
        if key and isinstance(self._whole, Keyed):
            self._window = self._whole.of(*self._key)
            if not len(self._window):
                say(f"the key {', '.join(map(repr, self._key))} has no transactions in its window")
        self._known: dict[str, Item] = {str(item): item for item in self._window.items()}  # some may be integers

    def bits(self, text: str) -> str:
        """A text that is one item's whole name needs no quotes."""
        return self._window.bits(
            *map(self._find, [text] if str(self._find(text)) in self._known else _split(text))
        ).to01()

    def count(self, text: str) -> str:
        return str(self._window.count(*map(self._find, _split(text))))

    def summary(self) -> list[str]:
        return [f"{label:<14}{value}" for label, value in _summary(self._state, self._window, not self._key)]

    def mine(self, options: dict[str, Any]) -> Status:
        given = {name: value for name, value in options.items() if value not in (None, ())}
        query, status = query_of(given, self._ignore_case), Status.DONE
        analysis = analysis_for(query, usable_cores())
        writer = chosen_writer(given.get("format"), None, query)
        with closing(destination_for(None, False, writer, False, False, ())) as destination:
            for reports in (ready for slides in self._windows() for ready in analysis.submit(slides, 1)):
                destination.deliver(reports)
                if reports[-1].withheld:
                    say(in_option_words(withheld_notice(reports[-1], query, names_giants=False)))
                    status = Status.WITHHELD
            destination.finish()
        return status

    def _windows(self) -> Iterator[Slides]:
        window, whole = self._whole, self._whole.snapshot()
        if not isinstance(window, Keyed):
            yield Slides(whole)
            return
        for values in [self._key] if self._key else (key.values() for key in window.keys()):  # noqa: SIM118
            yield window.slides_of(name_of_key(values), whole.extent)

    def _find(self, item: str) -> Item:
        return self._known.get(item, self._known.get(as_read(item, self._ignore_case), item))


def _split(text: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.quotes, words.commenters = True, '"', ""
    try:
        return list(words) or [text]
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _summary(state: file.Contents, window: Window, of_the_run_too: bool) -> Iterator[tuple[str, Any]]:
    extent, items, description = window.snapshot().extent, window.items(), state.tree["window"]
    settings = " ".join(f"{name}={value}" for name, value in description["settings"].items() if value is not None)
    yield "format", f"version {state.version}"
    yield "window", f"{description['kind']} {settings or '(landmark)'}"
    yield "transactions", f"{extent.size:,} (first={extent.first} last={extent.last})"
    yield from (("in force" if name == "window" else name, value) for name, value in further_fields(extent).items())
    if isinstance(window, Keyed):
        keys = window.keys()
        yield "keys", f"{len(keys):,} by {', '.join(window.by)}"
        for slides in window.busiest(window.snapshot(), _MOST_KEYS):
            yield "key", f"{described(slides.first.extent.key or {})}: {slides.first.extent.size:,} transactions"
    yield "items", f"{len(items):,}"
    yield (
        "top items",
        ", ".join(
            f"{item} ({items[item]:,})" for item in sorted(items, key=items.__getitem__, reverse=True)[:_TOP_ITEMS]
        ),
    )
    if not of_the_run_too:
        return
    if baselines := baselines_in(state):
        yield "baseline", f"{sum(itemsets.size for itemsets in baselines.values()):,} itemsets"
    if run := state.tree["run"]:
        yield "reports", sum(number for number, *_ in run["engine"]["lanes"].values())
        for cursor in run["feed"]["files"]["cursors"].values():
            if cursor["reading"] and not cursor["ignored"]:
                lines = cursor["reading"]["lines"]
                waiting = ", and part of a line waits" if lines["waiting"] else ""
                yield "input", f"{cursor['path']}: {lines['line'] - 1:,} lines, {lines['offset']:,} bytes{waiting}"
