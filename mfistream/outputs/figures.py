"""A report's figures as people read them, on a terminal or on a page."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.model.items import printable
from mfistream.model.keys import described
from mfistream.results.base import AnyReport

_LONGEST_NAME = 18
_MOST_DECIMALS = 5

type Row = dict[str, Any]


class Figures(NamedTuple):
    """One column of a table. All its `texts` have as many decimals."""

    name: str
    title: str
    values: list[float]
    texts: list[str]


def ranked_by(query: Query) -> str:
    """The name of the figures that the rows are in the order of, or else were chosen by."""
    if not query.rules or query.sort == "count":
        return "count"
    return query.rules.rank or ("lift" if query.top and query.has_threshold else "count")


def figures_of(rows: list[Row], report: AnyReport, query: Query) -> list[Figures]:
    def column(name: str) -> list[Any]:
        return [row[name] for row in rows]

    if isinstance(query, ExplainQuery):
        return _of_patterns(rows, report, query)
    size = report.window.size or 1
    figures = [
        _counts("count", "Count", column("count")),
        _shares("support", "Support", [row.get("support", row["count"] / size) for row in rows]),
    ]
    if query.rules:
        figures += [
            _shares("confidence", "Conf.", column("confidence"), fewest=0),
            _numbers("lift", "Lift", column("lift"), 2),
        ]
        figures += [_numbers("leverage", "Leverage", column("leverage"), 3)] * (query.rules.rank == "leverage")
    if query.rules and query.rules.significant:
        figures.append(Figures("p", "p", column("p"), [f"{p:.0e}" if p else "0" for p in column("p")]))
    return figures


def facts_of(report: AnyReport, query: Query) -> list[str]:
    """For a heading."""
    window = report.window
    facts = [described(window.key)] if window.key else []
    facts += [f"{window.size:,} transactions" + (f" ({window.first:,} to {window.last:,})" if window.first > 1 else "")]
    if window.start and window.end:
        day = "" if window.start.date() == window.end.date() else "%Y-%m-%d "
        facts.append(f"{window.start:%Y-%m-%d %H:%M:%S} to {window.end:{day}%H:%M:%S %Z}")
    facts += [f"{window.late:,} late"] if window.late else []
    facts += [f"window {window.capacity:,}, factor {window.factor}"] if window.capacity else []
    if not isinstance(query, ExplainQuery):
        return [*facts, f"minimum count {report.min_count:,}"]
    group, baseline = report.totals.values()
    sizes = [f"{group:,} match"] * bool(query.marks) + [f"{baseline:,} before"] * bool(query.against)
    return [*facts, ", ".join(sizes)]


def _of_patterns(rows: list[Row], report: AnyReport, query: ExplainQuery) -> list[Figures]:
    counts, shares, others, baselines, ratios = (
        [row[name] for row in rows] for name in ("count", "share", "baseline_count", "baseline_share", "ratio")
    )
    ratio = _numbers("ratio", "Ratio", ratios, 0, "x")
    if not query.marks:
        before = _counts("baseline_count", "Count before", others), _shares("baseline_share", "Share before", baselines)
        return [_counts("count", "Count", counts), _shares("share", "Share", shares), *before, ratio]
    if query.against:
        rates = _shares("share", "Rate", shares), _shares("baseline_share", "Rate before", baselines)
        return [_counts("count", "Matches", counts), *rates, ratio]
    name = printable(query.group_name) if len(query.group_name) <= _LONGEST_NAME else "the matches"
    share, group, size = (
        _shares("share", f"Of {name}", shares, fewest=0),
        report.totals["group_size"],
        report.window.size,
    )
    width, pairs = max(map(len, share.texts), default=0), list(zip(counts, others, strict=True))
    return [
        share._replace(texts=[f"{count:,}  {text:>{width}}" for count, text in zip(counts, share.texts, strict=True)]),
        _shares("baseline_share", "Of the rest", baselines),
        _shares("with", "Rate with", [own / max(1, own + other) for own, other in pairs]),
        _shares("without", "Rate without", [(group - own) / max(1, size - own - other) for own, other in pairs]),
        ratio,
    ]


def _counts(name: str, title: str, values: list[Any]) -> Figures:
    return Figures(name, title, values, [f"{value:,}" for value in values])


def _shares(name: str, title: str, values: list[float], fewest: int = 1) -> Figures:
    return _numbers(name, title, [100 * value for value in values], fewest, "%")._replace(values=values)


def _numbers(name: str, title: str, values: list[float], fewest: int, unit: str = "") -> Figures:
    places = decimals_for(values, fewest)
    return Figures(
        name, title, values, ["∞" if math.isinf(value) else f"{value:,.{places}f}{unit}" for value in values]
    )


def decimals_for(values: Sequence[float], fewest: int) -> int:
    """Enough to show two digits of the smallest.

    >>> decimals_for([20.0, 0.13], 1), decimals_for([154.0, math.inf, 0.0], 0), decimals_for([154.0, 2.4], 0)
    (2, 0, 1)
    """
    smallest = min((abs(value) for value in values if value and math.isfinite(value)), default=100)
    return max(fewest, min(_MOST_DECIMALS, 1 - math.floor(math.log10(smallest))))
