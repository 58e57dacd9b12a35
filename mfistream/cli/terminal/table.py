"""Reports for people: most frequent first, cut to the screen."""

from __future__ import annotations

import io
import sys
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.cli.messages import in_option_words
from mfistream.cli.terminal.drawing import bar, sides
from mfistream.cli.terminal.patterns import cells_of, sizes_of, titles_for
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.model.keys import described
from mfistream.model.quantities import percent
from mfistream.outputs.writer import Write, Writer

_MOST_ROWS = 1000
_OTHER_LINES = 6
_ROOM_FOR_BARS = 60
_MEASURES = {"confidence": ("Conf.", ".0%"), "lift": ("Lift", ".2f"), "p": ("p", ".0e")}
_SIGN_COLOURS = {"+": "green", "-": "red"}


class TableWriter(Writer):
    def __init__(self, query: Query, on_terminal: bool) -> None:
        self._query, self._on_terminal = query, on_terminal
        self._console = Console() if on_terminal else Console(file=io.StringIO(), width=120, force_terminal=False)

    def render(self, report: AnyReport, write: Write) -> None:
        rows = _MOST_ROWS  # with --top, all that there are: twice as many if they are changes
        if self._on_terminal and not self._query.top:
            rows = max(3, self._console.height - _OTHER_LINES)
        with self._console.capture() as capture:
            for part in (heading(report, self._query), *self._body(report, rows), ""):
                self._console.print(part)
        lines = (line.rstrip(" ") for line in capture.get().split("\n"))
        write("\n".join(lines).encode(sys.stdout.encoding if self._on_terminal else "utf-8", "replace"))

    def _body(self, report: AnyReport, rows: int) -> list[RenderableType]:
        if report.withheld:
            return [Text(f"Withheld: {report.withheld}.", "yellow")]
        if not len(report):
            return [Text(in_option_words(report.why_empty()) if report.window.size else "The window is empty.")]
        query = self._query
        shown = report.leading(rows, keep_order=bool(query.sort or query.top or (query.rules and query.rules.rank)))
        if isinstance(query, ExplainQuery):
            table = _table(titles_for(query), report.columns)
            for row in shown:
                table.add_row(*cells_of(row, report, query), _described(row, report.columns))
            return [table]
        further = [title for name, (title, _) in _MEASURES.items() if name in report.columns.measures]
        table, highest = (
            _table(["Count", "Support", *[""] * self._has_bars, *further], report.columns),
            max(row["count"] for row in shown),
        )
        for row in shown:
            cells = [f"{row['count']:,}", percent(row["count"] / (report.window.size or 1))]
            cells += [bar(row["count"] / (highest or 1), min(16, self._console.width // 10))] * self._has_bars
            cells += [format(row[name], form) for name, (_, form) in _MEASURES.items() if name in row]
            table.add_row(*cells, _described(row, report.columns))
        hidden = len(report) - len(shown)
        more = Text(f"… and {hidden:,} more; --top N shows N, and -o results.csv saves them all", "dim")
        return [table, more] if hidden else [table]

    @property
    def _has_bars(self) -> bool:
        return self._console.width >= _ROOM_FOR_BARS


def _table(titles: list[str], columns: Columns) -> Table:
    """A column with no title holds bars."""
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="bold")
    for title in titles:
        table.add_column(Text(title), justify="right" if title else "left", no_wrap=True, style="" if title else "cyan")
    table.add_column("Entered (+) or left (-)" if columns.is_signed else columns.row.title(), overflow="fold")
    return table


def _described(row: dict[str, Any], columns: Columns) -> Text:
    items, sign = sides(*(row[side] for side in columns.sides)), row.get(columns.row)
    return Text.assemble((f"{sign} ", _SIGN_COLOURS[sign]), items) if sign else items


def heading(report: AnyReport, query: Query) -> Text:
    window = report.window
    parts = [described(window.key)] if window.key else []
    parts += [f"{window.size:,} transactions" + (f" ({window.first:,} to {window.last:,})" if window.first > 1 else "")]
    if window.start and window.end:
        parts.append(f"{window.start:%Y-%m-%d %H:%M:%S} to {window.end:%Y-%m-%d %H:%M:%S %Z}")
    parts += [f"{window.late:,} late"] if window.late else []
    parts += [f"window {window.capacity:,}, factor {window.factor}"] if window.capacity else []
    parts.append(sizes_of(report, query) if isinstance(query, ExplainQuery) else f"minimum count {report.min_count:,}")
    return Text.assemble((f"Report {report.number}", "bold"), "".join(f" · {part}" for part in parts))
