"""Reports for people: most frequent first, cut to the screen.

The columns are laid out here, as rich's `Table` takes a quarter of a millisecond for each row.
"""

import io
import sys
from itertools import accumulate, chain

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from mfistream.cli.terminal.drawing import Phrase, bars, phrases_of, wrapped
from mfistream.errors import in_option_words
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.outputs.figures import Row, facts_of, figures_of, ranked_by
from mfistream.outputs.writer import Write, Writer
from mfistream.results.base import AnyReport

_MOST_ROWS = 1000
_FEWEST_ROWS = 3
_OTHER_LINES = 6
_ROOM_FOR_BARS = 60
_ROOM_FOR_ITEMS = 12  # with less beside the figures, items go beneath them
_GAP = "  "
_BOLD, _DIM, _BAR, _WARNING = Style(bold=True), Style(dim=True), Style(color="cyan"), Style(color="yellow")

type Lines = list[Phrase]


class TableWriter(Writer):
    def __init__(self, query: Query, on_terminal: bool) -> None:
        self._query, self._on_terminal = query, on_terminal
        self._console = Console() if on_terminal else Console(file=io.StringIO(), width=120, force_terminal=False)

    def render(self, report: AnyReport, write: Write) -> None:
        width = self._console.width
        facts = [[Segment(f"· {fact}")] for fact in facts_of(report, self._query)]
        lines = [*wrapped([[Segment(f"Report {report.number}", _BOLD)], *facts], width), *self._body(report, width), []]
        with self._console.capture() as capture:
            self._console.print(Segments(chain.from_iterable([*line, Segment.line()] for line in lines)), crop=False)
        write(capture.get().encode(sys.stdout.encoding if self._on_terminal else "utf-8", "replace"))

    def _body(self, report: AnyReport, width: int) -> Lines:
        if report.withheld:
            return _sentence(f"Withheld: {report.withheld}.", width, _WARNING)
        if not len(report):
            return _sentence(
                in_option_words(report.why_empty()) if report.window.size else "The window is empty.", width
            )
        is_cut = self._on_terminal and not self._query.top
        room = max(_FEWEST_ROWS, self._console.height - _OTHER_LINES) if is_cut else _MOST_ROWS
        titles, *rows = self._table(report.leading(room), report, width)
        if is_cut:  # a row that is broken takes several lines
            rows = rows[: max(_FEWEST_ROWS, sum(used <= room for used in accumulate(map(len, rows))))]
        lines = [*titles, *chain.from_iterable(rows)]
        if hidden := len(report) - len(rows):
            lines += _sentence(
                f"… and {hidden:,} more; --top N shows N, and -o results.csv saves them all", width, _DIM
            )
        return lines

    def _table(self, rows: list[Row], report: AnyReport, width: int) -> list[Lines]:
        """The titles, and then each row."""
        columns = report.columns
        title = "Entered (+), left (-)" if columns.is_signed else columns.row.title()
        items = [phrases_of([row[side] for side in columns.sides], row.get("change")) for row in rows]
        cells = list(zip(*self._figures(rows, report, width), strict=True))
        return [
            _beside(list(figures), phrases, width)
            for figures, phrases in zip(cells, [_words(title, _BOLD), *items], strict=True)
        ]

    def _figures(self, rows: list[Row], report: AnyReport, width: int) -> list[list[Segment]]:
        """Each column's title and cells, padded to one width."""
        has_bars = width >= _ROOM_FOR_BARS and not isinstance(self._query, ExplainQuery)
        columns = []
        for figures in figures_of(rows, report, self._query):
            widest = max(cell_len(figures.title), *map(len, figures.texts))
            title = Segment(" " * (widest - cell_len(figures.title)) + figures.title + _GAP, _BOLD)
            columns.append([title, *(Segment(text.rjust(widest) + _GAP) for text in figures.texts)])
            # A count's bar is its support's too, and so follows both.
            if has_bars and figures.name == ranked_by(self._query).replace("count", "support"):
                longest = min(16, width // 10)
                columns.append([Segment(text + _GAP, _BAR) for text in (" " * longest, *bars(figures.values, longest))])
        return columns


def _beside(figures: Phrase, phrases: list[Phrase], width: int) -> Lines:
    margin = Segment.get_line_length(figures)
    if width - margin < _ROOM_FOR_ITEMS:
        return [*wrapped([[cell._replace(text=cell.text[:-2])] for cell in figures], width), *wrapped(phrases, width)]
    first, *rest = wrapped(phrases, width - margin)
    return [figures + first, *([Segment(" " * margin), *line] for line in rest)]


def _sentence(text: str, width: int, style: Style | None = None) -> Lines:
    return list(wrapped(_words(text, style), width))


def _words(text: str, style: Style | None) -> list[Phrase]:
    return [[Segment(word, style)] for word in text.split()]
