"""What a page shows of one key, in a form that a state can hold."""

from collections.abc import Sequence
from typing import Any, TypedDict

from mfistream.mining.query import Query
from mfistream.outputs.figures import Row, facts_of, figures_of
from mfistream.results.base import AnyReport
from mfistream.results.packed_changes import rows_in

MOST_ROWS = 1000
_MOST_POINTS = 120
_ROWS_A_POINT = 100


class Line(TypedDict):
    """A table's row. Each of its `figures` is a value and its text. A change has a `sign`, and `when` it came."""

    sides: list[list[str]]
    figures: dict[str, tuple[float, str]]
    sign: str
    when: str


class Point(TypedDict):
    """The supports of one report's leading rows."""

    number: int
    when: str
    supports: dict[str, float]


class Section(TypedDict):
    """Of `total` rows, `lines` has the first. `points` are every `stride`-th report, and the latest."""

    number: int
    key: dict[str, str]
    facts: list[str]
    titles: dict[str, str]
    lines: list[Line]
    total: int
    remark: str
    points: list[Point]
    stride: int


class Summary:
    """Follows one key's reports. Only those that are wanted for the trend, and the latest, are looked into."""

    def __init__(self, query: Query, most_rows: int, section: Section | None = None) -> None:
        self._query, self._most_rows = query, most_rows
        self._section = section or Section(
            number=0, key={}, facts=[], titles={}, lines=[], total=0, remark="", points=[], stride=1
        )
        self._latest: AnyReport | None = None

    def note(self, reports: Sequence[AnyReport]) -> None:
        last, section = reports[-1], self._section
        if last.withheld:
            section["key"] = last.key or {}
            section["remark"] = f"Report {last.number} was withheld: {last.withheld}."
        elif last.columns.is_signed:
            self._note_changes(reports)
        else:
            self._latest = last
            if not last.number % section["stride"]:
                self._add_point(last)

    @property
    def section(self) -> Section:
        if (report := self._latest) is not None:
            self._latest, self._section["total"] = None, len(report)
            self._describe(report)
            self._section["lines"] = self._lines_of(report)
            self._add_point(report)
        return self._section

    def _note_changes(self, reports: Sequence[AnyReport]) -> None:
        """A page of changes is a log of them, the newest first."""
        section, lines, remaining = self._section, list[Line](), len(reports)
        while remaining and len(lines) < self._most_rows:
            remaining -= 1
            lines += self._lines_of(reports[remaining])
        section["lines"] = [*lines, *section["lines"]][: self._most_rows]
        section["total"] += rows_in(reports)
        self._describe(reports[-1])

    def _describe(self, report: AnyReport) -> None:
        section, facts = self._section, facts_of(report, self._query)
        section["number"], section["key"], section["facts"] = report.number, report.key or {}, facts[bool(report.key) :]
        section["remark"] = "" if len(report) else report.why_empty() if report.window.size else "The window is empty."

    def _lines_of(self, report: AnyReport) -> list[Line]:
        rows = report.leading(self._most_rows) if len(report) else []
        columns = figures_of(rows, report, self._query)
        self._section["titles"] = {column.name: column.title for column in columns}
        return [
            Line(
                sides=_sides_of(row, report),
                figures={column.name: (column.values[place], column.texts[place]) for column in columns},
                sign=row.get("change", ""),
                when=_when(report),
            )
            for place, row in enumerate(rows)
        ]

    def _add_point(self, report: AnyReport) -> None:
        section = self._section
        rows = report.leading(min(_ROWS_A_POINT, self._most_rows)) if len(report) else []
        supports = {name_of(_sides_of(row, report)): row["count"] / (report.window.size or 1) for row in rows}
        section["stride"] *= 1 + (len(section["points"]) >= _MOST_POINTS)
        kept = [
            each
            for each in section["points"]
            if each["number"] < report.number and not each["number"] % section["stride"]
        ]
        section["points"] = [*kept, Point(number=report.number, when=_when(report), supports=supports)]


def name_of(sides: Any) -> str:
    return repr(sides)


def _sides_of(row: Row, report: AnyReport) -> list[list[str]]:
    return [list(map(str, row[side])) for side in report.columns.sides]


def _when(report: AnyReport) -> str:
    return f"{report.window.end:%Y-%m-%d %H:%M:%S}" if report.window.end else f"report {report.number}"
