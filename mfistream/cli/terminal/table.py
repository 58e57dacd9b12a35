"""Reports for people: most frequent first, cut to the screen."""

from __future__ import annotations

import heapq
import io
import math
import sys
from dataclasses import replace
from itertools import islice

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from mfistream.analyses.reports import AnyReport, ChangeReport, Report, RuleReport
from mfistream.cli.terminal.drawing import bar, itemset, percent, sides
from mfistream.errors import TooManyResultsError
from mfistream.mining.query import Query
from mfistream.mining.top import keep_top
from mfistream.outputs.writer import Write, Writer

_MOST_ROWS = 1000
_OTHER_LINES = 6
_ROOM_FOR_BARS = 60


class TableWriter(Writer):
    def __init__(self, query: Query, on_terminal: bool) -> None:
        super().__init__()
        self._query, self._on_terminal = query, on_terminal
        self._console = Console() if on_terminal else Console(file=io.StringIO(), width=120, force_terminal=False)

    def render(self, report: AnyReport, write: Write) -> None:
        rows = _MOST_ROWS  # with --top, all that there are: twice as many if they are changes
        if self._on_terminal and not self._query.top:
            rows = max(3, self._console.height - _OTHER_LINES)
        with self._console.capture() as capture:
            for part in (heading(report), *self._body(report, rows), ""):
                self._console.print(part)
        lines = (line.rstrip(" ") for line in capture.get().split("\n"))
        write("\n".join(lines).encode(sys.stdout.encoding if self._on_terminal else "utf-8", "replace"))

    def _body(self, report: AnyReport, rows: int) -> list[RenderableType]:
        if report.withheld:
            return [Text(f"Withheld: {report.withheld}.", "yellow")]
        if not len(report):
            return [Text(_why_empty(report))]
        if isinstance(report, RuleReport):
            table = self._rules(report, rows)
        elif isinstance(report, ChangeReport):
            table = self._changes(report, rows)
        else:
            assert isinstance(report, Report)
            table = self._itemsets(report, rows)
        hidden = len(report) - table.row_count
        more = Text(f"… and {hidden:,} more; --top N shows N, and -o results.csv saves them all", "dim")
        return [table, more] if hidden else [table]

    def _itemsets(self, report: Report, rows: int) -> Table:
        if not (self._query.sort or self._query.top):
            best = keep_top(report.records, Query(top=rows), rows, report.min_count, report.window.size)[0]
            report = replace(report, records=best)
        shown = list(islice(report, rows))
        table, highest = self._table("Itemset"), max(count for _, count in shown)
        for items, count in shown:
            table.add_row(*self._frequency(count, highest, report), itemset(items))
        return table

    def _changes(self, report: ChangeReport, rows: int) -> Table:
        shown = heapq.nlargest(rows, report, key=lambda change: change[2])
        table = self._table("Entered (+) or left (-)")
        for sign, items, count in shown:
            mark = (f"{sign} ", "green" if sign == "+" else "red")
            table.add_row(*self._frequency(count, shown[0][2], report), Text.assemble(mark, itemset(items)))
        return table

    def _rules(self, report: RuleReport, rows: int) -> Table:
        if not (self._query.sort or (self._query.top and self._query.has_threshold)):
            report = replace(report, records=report.records.sorted("count", keep=rows))
        shown = list(islice(report, rows))
        table, highest = self._table("Conf.", "Lift", "Rule"), max(rule.count for rule in shown)
        for rule in shown:
            table.add_row(
                *self._frequency(rule.count, highest, report),
                f"{rule.confidence:.0%}",
                f"{rule.lift:.2f}",
                sides(rule.antecedent, rule.consequent),
            )
        return table

    def _table(self, *titles: str) -> Table:
        table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="bold")
        for title in ("Count", "Support", *[""] * (self._console.width >= _ROOM_FOR_BARS), *titles[:-1]):
            table.add_column(title, justify="right" if title else "left", no_wrap=True, style="" if title else "cyan")
        table.add_column(titles[-1], overflow="fold")
        return table

    def _frequency(self, count: int, highest: int, report: AnyReport) -> list[str]:
        cells = [f"{count:,}", percent(count / (report.window.size or 1))]
        width = self._console.width
        return [*cells, bar(count / (highest or 1), min(16, width // 10))] if width >= _ROOM_FOR_BARS else cells


def heading(report: AnyReport) -> Text:
    window = report.window
    parts = [f"{window.size:,} transactions" + (f" ({window.first:,} to {window.last:,})" if window.first > 1 else "")]
    if window.start and window.end:
        parts.append(f"{window.start:%Y-%m-%d %H:%M:%S} to {window.end:%Y-%m-%d %H:%M:%S %Z}")
    parts += [f"{window.late:,} late"] if window.late else []
    parts += [f"window {window.capacity:,}, factor {window.factor}"] if window.capacity else []
    parts.append(f"minimum count {report.min_count:,}")
    return Text.assemble((f"Report {report.number}", "bold"), "".join(f" · {part}" for part in parts))


def _why_empty(report: AnyReport) -> str:
    if not report.window.size:
        return "The window is empty."
    if not isinstance(report, Report):
        return "No rules. Try a lower --support or --min-confidence."
    try:
        highest = report.highest_count()
    except TooManyResultsError:
        return "Nothing of these sizes is frequent."
    if not highest:
        return "No transaction holds such an itemset. Check --with and --min-size."
    share = f"The highest support is {percent(highest / report.window.size)} (count {highest:,})"
    if highest >= report.min_count:
        return f"No itemset of the target has these sizes. {share}; try --target all."
    return f"Nothing is frequent. {share}; try --min-count {math.ceil(highest / 2)}, or --top 20 with no threshold."
