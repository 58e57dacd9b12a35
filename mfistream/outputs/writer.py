"""What every format's writer is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from mfistream.analyses.analysis import Burst
from mfistream.analyses.reports import AnyReport
from mfistream.model.items import printable
from mfistream.model.snapshot import Extent

Write = Callable[[bytes | memoryview], object]
HEADER_NUMBERS = ("report", "first", "last", "size", "min_count")


class Writer(ABC):
    """`write` is given each piece of a report's text in turn, and must have used it when it returns."""

    @abstractmethod
    def render(self, report: AnyReport, write: Write) -> None: ...

    def render_all(self, reports: Burst, write: Write) -> None:
        for report in reports:
            self.render(report, write)

    def preamble(self, report: AnyReport) -> bytes:
        """What a file of such reports starts with."""
        return b""


def json_string(text: str) -> str:
    import json

    return printable(json.dumps(text, ensure_ascii=False))


def json_key(key: dict[str, str]) -> str:
    return "{" + ",".join(f"{json_string(column)}:{json_string(value)}" for column, value in key.items()) + "}"


def header_fields(report: AnyReport) -> dict[str, str | float | None]:
    """Those that follow the five numbers."""
    return {**further_fields(report.window), **report.totals}


def key_titles(report: AnyReport) -> list[str]:
    """The names of a table's columns for the key, which must differ from its others."""
    others = (*HEADER_NUMBERS, *header_fields(report), *report.columns.names)
    return [f"key.{name}" if name.lower() in others else name for name in report.key or ()]


def further_fields(window: Extent) -> dict[str, str | float | None]:
    """What the header of a time window or an adaptive one adds."""
    fields: dict[str, str | float | None] = {}
    if window.late is not None:
        fields |= {
            "start": window.start.isoformat() if window.start else None,
            "end": window.end.isoformat() if window.end else None,
        }
        fields["late"] = window.late
    if window.capacity is not None:
        fields |= {"window": window.capacity, "factor": window.factor}
    return fields
