"""What every format's writer is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache

from mfistream.analyses.reports import AnyReport, Columns
from mfistream.kernels.outputs.format import Formatter, Layout
from mfistream.model.items import decode_item, printable
from mfistream.model.snapshot import Extent

Write = Callable[[bytes | memoryview], object]


class Writer(ABC):
    """`write` is given each piece of a report's text in turn, and must have used it when it returns."""

    def __init__(self) -> None:
        self._spell = lru_cache(1 << 15)(lambda name: self.spell(str(decode_item(name))).encode())
        self._names: list[bytes] | None = None
        self._formatter: Formatter | None = None

    @abstractmethod
    def render(self, report: AnyReport, write: Write) -> None: ...

    def layout(self, columns: Columns) -> Layout:
        raise NotImplementedError

    def spell(self, item: str) -> str:
        return json_string(item)

    def preamble(self, report: AnyReport) -> bytes:
        """What a file of such reports starts with."""
        return b""

    def rows(self, report: AnyReport, opening: bytes | None, left_opening: bytes | None = None) -> Iterator[memoryview]:
        records, formatter = report.records, self._formatter
        if formatter is None or records.names is not self._names:  # a run of changes shares its names
            layout = self.layout(report.columns)
            formatter = self._formatter = Formatter(
                list(map(self._spell, records.names)), layout, bool(records.trailing)
            )
            self._names = records.names
        for page in records.pages:
            position, end = 0, len(page)
            while position < end:
                yield formatter.rows(page, position, report.window.size, opening, left_opening)
                position = formatter.position


def json_string(text: str) -> str:
    import json

    return printable(json.dumps(text, ensure_ascii=False))


def json_key(key: dict[str, str]) -> str:
    return "{" + ",".join(f"{json_string(column)}:{json_string(value)}" for column, value in key.items()) + "}"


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


def header_fields(report: AnyReport) -> dict[str, str | float | None]:
    window = report.window
    fields = {"report": report.number, "first": window.first, "last": window.last, "size": window.size}
    return {**fields, "min_count": report.min_count, **further_fields(window)}
