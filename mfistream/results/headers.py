"""What says which report a row is of: the same fields in every format."""

from collections.abc import Collection, Iterable

from mfistream.model.snapshot import Extent
from mfistream.results.base import AnyReport

HEADER_NUMBERS = ("report", "first", "last", "size", "min_count")


def header_fields(report: AnyReport) -> dict[str, str | float | None]:
    """Those that follow the five numbers."""
    return {**further_fields(report.window), **report.totals}


def key_titles(report: AnyReport) -> list[str]:
    """The names of a table's columns for the key, which must differ from its others."""
    return titles_beside(report.key or (), (*HEADER_NUMBERS, *header_fields(report), *report.columns.names))


def titles_beside(by: Iterable[str], others: Collection[str]) -> list[str]:
    return [f"key.{name}" if name.lower() in others else name for name in by]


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
