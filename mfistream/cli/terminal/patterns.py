"""An explanation's columns, for people."""

from __future__ import annotations

import math
from typing import Any

from mfistream.analyses.reports import AnyReport
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.model.items import printable
from mfistream.model.quantities import percent

_LONGEST_NAME = 18


def titles_for(query: ExplainQuery) -> list[str]:
    if not query.marks:
        return ["Count", "Share", "Count before", "Share before", "Ratio"]
    if query.against:
        return ["Matches", "Rate", "Rate before", "Ratio"]
    name = printable(query.group_name) if len(query.group_name) <= _LONGEST_NAME else "the matches"
    return [f"Of {name}", "Of the rest", "Rate with", "Rate without", "Ratio"]


def cells_of(row: dict[str, Any], report: AnyReport, query: ExplainQuery) -> list[str]:
    count, share, others, ratio = f"{row['count']:,}", percent(row["share"]), row["baseline_count"], times(row["ratio"])
    if not query.marks:
        return [count, share, f"{others:,}", percent(row["baseline_share"]), ratio]
    if query.against:
        return [count, share, percent(row["baseline_share"]), ratio]
    held = row["count"] + others
    without = (report.totals["group_size"] - row["count"]) / max(1, report.window.size - held)
    rates = [percent(row["count"] / max(1, held)), percent(without)]
    return [f"{count} {share:>6}", percent(row["baseline_share"]), *rates, ratio]


def sizes_of(report: AnyReport, query: ExplainQuery) -> str:
    """For a report's heading."""
    group, baseline = report.totals.values()
    if not query.marks:
        return f"{baseline:,} before"
    return f"{group:,} match" + f", {baseline:,} before" * bool(query.against)


def times(ratio: float) -> str:
    """
    >>> times(153.8), times(2.44), times(0.031), times(math.inf)
    ('154x', '2.4x', '0.031x', '∞')
    """
    if ratio < 1:
        return f"{ratio:.2g}x"
    return "∞" if math.isinf(ratio) else f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
