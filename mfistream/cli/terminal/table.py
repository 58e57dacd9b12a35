"""Reports for people: most frequent first, cut to the screen."""

import io
import sys

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from mfistream.cli.terminal.drawing import Wrapped, bars
from mfistream.errors import in_option_words
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.outputs.figures import Row, facts_of, figures_of, ranked_by
from mfistream.outputs.writer import Write, Writer
from mfistream.results.base import AnyReport

_MOST_ROWS = 1000
_OTHER_LINES = 6
_ROOM_FOR_BARS = 60


class TableWriter(Writer):
    def __init__(self, query: Query, on_terminal: bool) -> None:
        self._query, self._on_terminal = query, on_terminal
        self._console = Console() if on_terminal else Console(file=io.StringIO(), width=120, force_terminal=False)

    def render(self, report: AnyReport, write: Write) -> None:
        facts = [
            Text(f"Report {report.number}", "bold"),
            *(Text(f"· {fact}") for fact in facts_of(report, self._query)),
        ]
        with self._console.capture() as capture:
            for part in (Wrapped(facts), *self._body(report), ""):
                self._console.print(part)
        lines = (line.rstrip(" ") for line in capture.get().split("\n"))
        write("\n".join(lines).encode(sys.stdout.encoding if self._on_terminal else "utf-8", "replace"))

    def _body(self, report: AnyReport) -> list[RenderableType]:
        if report.withheld:
            return [Text(f"Withheld: {report.withheld}.", "yellow")]
        if not len(report):
            return [Text(in_option_words(report.why_empty()) if report.window.size else "The window is empty.")]
        if self._query.top or not self._on_terminal:  # all that there are: twice as many if they are changes
            rows = report.leading(_MOST_ROWS)
        else:
            rows = self._fitting(report, max(3, self._console.height - _OTHER_LINES))
        hidden = len(report) - len(rows)
        more = Text(f"… and {hidden:,} more; --top N shows N, and -o results.csv saves them all", "dim")
        return [self._table(rows, report), *[more] * bool(hidden)]

    def _fitting(self, report: AnyReport, lines: int) -> list[Row]:
        """A row that is broken takes several lines."""
        rows = report.leading(lines)
        while len(rows) > 3 and (excess := len(self._console.render_lines(self._table(rows, report))) - 1 - lines) > 0:
            rows = rows[: max(3, len(rows) - max(1, excess * len(rows) // (lines + excess)))]
        return rows

    def _table(self, rows: list[Row], report: AnyReport) -> Table:
        table, columns = Table(box=None, pad_edge=False, padding=(0, 1), header_style="bold"), report.columns
        has_bars = self._console.width >= _ROOM_FOR_BARS and not isinstance(self._query, ExplainQuery)
        cells: list[list[str]] = []
        for figures in figures_of(rows, report, self._query):
            table.add_column(Text(figures.title), justify="right", no_wrap=True)
            cells.append(figures.texts)
            # A count's bar is its support's too, and so follows both.
            if has_bars and figures.name == ranked_by(self._query).replace("count", "support"):
                table.add_column("", no_wrap=True, style="cyan")
                cells.append(bars(figures.values, min(16, self._console.width // 10)))
        table.add_column("Entered (+), left (-)" if columns.is_signed else columns.row.title(), overflow="fold")
        for row, *texts in zip(rows, *cells, strict=True):
            table.add_row(*texts, Wrapped.of([row[side] for side in columns.sides], row.get("change")))
        return table
