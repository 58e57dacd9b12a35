"""`--live`: the window's top itemsets, rules or patterns, redrawn in place."""

import os
import time
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from mfistream.analyses.catalogue import analysis_for
from mfistream.cli.terminal.display import Display
from mfistream.cli.terminal.drawing import brief, in_one_line, phrases_of, sparkline
from mfistream.engine.engine import Engine
from mfistream.errors import in_option_words
from mfistream.inputs.feed import Feed
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.duration import as_datetime
from mfistream.model.items import Item, printable
from mfistream.model.keys import described
from mfistream.model.snapshot import Slides
from mfistream.outputs.destinations import Destination
from mfistream.outputs.figures import Figures, figures_of, ranked_by
from mfistream.results.base import Reports

_SHORTEST_PAUSE = 0.25
_SHARE_OF_TIME = 0.04
_HISTORY = 24
_RECENT = 3
_GAP = 2  # between columns
_OTHER_LINES = 2 * _RECENT + 6


class Row(NamedTuple):
    """An itemset or the two sides of a rule, after its key if it has one."""

    key: str
    itemsets: tuple[tuple[Item, ...], ...]

    def text(self) -> Text:
        return Text.assemble((self.key and f"{self.key}: ", "bold"), in_one_line(phrases_of(self.itemsets)))


class Dashboard(Display):
    """Samples the window by itself, but never so often that drawing takes more than a small share of the time.

    If it `shares_terminal` with the reports, only the last is printed, at the end.
    """

    def __init__(self, quiet: bool, stats: bool, shares_terminal: bool) -> None:
        super().__init__(quiet, stats)
        self._shares_terminal = shares_terminal
        self._held: dict[str, Reports] = {}  # each key's last
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._counts: dict[Row, float] = {}  # as shares of the window
        self._figures: list[Figures] = []
        self._history: dict[Row, deque[float | None]] = {}
        self._entered: deque[Row] = deque(maxlen=_RECENT)
        self._left: deque[Row] = deque(maxlen=_RECENT)
        self._sampled: tuple[int, int] | None = None
        self._size = 0
        self._rates = deque([(self.started, 0)], maxlen=8)
        self._next_draw = self.started + _SHORTEST_PAUSE

    def watch(self, feed: Feed, engine: Engine) -> None:
        super().watch(feed, engine)
        self._live.start()

    def warn(self, message: str) -> None:
        self._console.print(Text(f"mfistream: {printable(in_option_words(message))}"), soft_wrap=True)

    def write(self, reports: Reports, destination: Destination) -> None:
        if self._shares_terminal:
            self._held[described(reports[-1].key or {})] = reports[-1:]
        else:
            destination.deliver(reports)
        self.update()

    def deliver_held(self, destination: Destination) -> None:
        self.close()
        for reports in self._held.values():
            destination.deliver(reports)

    def update(self) -> None:
        started = time.monotonic()
        if started >= self._next_draw:
            self._rates.append((started, self.transactions))
            self._sample()
            self._live.update(self._picture(), refresh=True)
            self._next_draw = started + max(_SHORTEST_PAUSE, (time.monotonic() - started) / _SHARE_OF_TIME)

    def close(self) -> None:
        self._live.stop()

    def restore_terminal(self) -> None:
        os.write(2, b"\x1b[?25h\n")

    def _sample(self) -> None:
        window, query = self.engine.window, self.engine.query
        whole = window.snapshot()
        if self._sampled == (whole.extent.last, whole.extent.size):
            return
        self._sampled, self._size = (whole.extent.last, whole.extent.size), whole.extent.size
        room = max(1, self._console.height - _OTHER_LINES)
        busiest = window.busiest(whole, room)
        if query.needs_previous:
            busiest = [Slides(both) for slides in busiest if (both := window.with_previous(slides.first))]
        each = min(query.top or 100, query.max_itemsets or 100, room // max(1, len(busiest)))
        sampler = analysis_for(replace(query, top=each, sort=None, algorithm="search"), threads=1)
        counts, rows, last = {}, [], None
        for last in (ready[0] for slides in busiest for ready in sampler.submit(slides, 1, wait=True)):
            for row in [] if last.withheld else last.leading(each):
                shown = Row(described(last.key or {}), tuple(row[side] for side in last.columns.sides))
                counts[shown] = row["count"] / max(1, last.window.size)
                rows.append(row | {"support": counts[shown]})
        figures = figures_of(rows, last, sampler.query) if last and rows else []
        self._figures = [
            *figures[:2],
            *(each for each in figures[2:] if each.name in ("ratio", "confidence", ranked_by(sampler.query))),
        ]
        if self._counts:
            self._entered.extendleft(reversed([row for row in counts if row not in self._counts]))
            self._left.extendleft(reversed([row for row in self._counts if row not in counts]))
        self._counts = counts
        for shown in counts.keys() | self._history.keys():
            history = self._history.setdefault(shown, deque([None] * _HISTORY, maxlen=_HISTORY))
            history.append(counts.get(shown))
            if not any(history):
                del self._history[shown]

    @property
    def _input_time(self) -> int | None:
        watermark = self.engine.watermark
        return watermark.now if watermark.has_begun else self.feed.shaper.latest_time

    def _room_for_trends(self) -> int:
        """They give way to the names."""
        figures = sum(max(map(len, [each.title, *each.texts])) + _GAP for each in self._figures)
        names = max((row.text().cell_len for row in self._counts), default=0)
        return max(len("Trend"), min(_HISTORY, self._console.width - figures - _GAP - names))

    def _picture(self) -> RenderableType:
        (then, before), (now, total) = self._rates[0], self._rates[-1]
        capacity = self.engine.window.size or getattr(self.engine.window, "length", None)
        window = f"window {self._size:,}" + (
            f" of {capacity:,}" if isinstance(capacity, int) else f" in {capacity}" if capacity else ""
        )
        window += f" · by {', '.join(by)}" if (by := self.engine.window.by) else ""
        time_of_input = (
            f" · {as_datetime(self._input_time, self.engine.watermark.zone):%Y-%m-%d %H:%M:%S}"
            if self._input_time
            else ""
        )
        status = f"{time_of_input} · {window} · {brief((total - before) / (now - then))}/s · {brief(total)} read"
        trend = self._room_for_trends()
        table = Table(box=None, pad_edge=False, header_style="bold", expand=True)
        query = self.engine.query
        explains = isinstance(query, ExplainQuery)
        for figures in self._figures:
            table.add_column(Text(figures.title), justify="right", no_wrap=True)
        table.add_column("Trend", no_wrap=True, style="cyan")
        table.add_column(
            "Pattern" if explains else "Rule" if query.rules else "Itemset", no_wrap=True, overflow="ellipsis", ratio=1
        )
        for row, *cells in zip(self._counts, *(figures.texts for figures in self._figures), strict=True):
            table.add_row(*cells, sparkline(list(self._history[row])[-trend:]), row.text())
        moves = [Text.assemble(("+ entered ", "green"), row.text()) for row in self._entered]
        moves += [Text.assemble(("- left    ", "red"), row.text()) for row in self._left]
        lines = [Text.assemble(("mfistream", "bold"), status), *moves]
        for line in lines:
            line.truncate(self._console.width, overflow="ellipsis")
        nothing = Text("Nothing stands out." if explains else "Nothing is frequent yet.", "dim")
        return Group(lines[0], "", table if self._counts else nothing, "", *lines[1:])
