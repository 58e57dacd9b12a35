"""The page's layout."""

import math
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from mfistream.errors import in_option_words
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query
from mfistream.model.keys import described
from mfistream.outputs.figures import ranked_by
from mfistream.outputs.html import charts
from mfistream.outputs.html.markup import as_chips, escaped
from mfistream.outputs.html.sections import Line, Section

_ROWS_IN_ALL = 4000
_FEWEST_ROWS = 10
_MOST_TRENDS = 50
_SIGNS = {"+": "entered", "-": "left"}
_TERMS = {
    "count": "<b>Count</b> is the number of transactions that have all the items",
    "support": "<b>Support</b> is that as a share of the window",
    "confidence": "<b>Conf.</b> is how often the right side comes with the left",
    "lift": "<b>Lift</b> is how many times more often that is than usual",
    "p": "<b>p</b> is the chance of so strong a link if there were none",
    "ratio": "<b>Ratio</b> is how many times as likely, or as common, it is against its baseline",
}


def page_of(sections: list[Section], query: Query, keys_left_out: int) -> str:
    style, script = (files(__package__).joinpath(name).read_text() for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    title = escaped(_title(query, any(line["sign"] for section in sections for line in section["lines"][:1])))
    most = max(_FEWEST_ROWS, _ROWS_IN_ALL // max(1, len(sections)))
    parts = [_section(section, place, query, most) for place, section in enumerate(sections)]
    if len(sections) > 1:
        links = (f'<a href="#s{place}">{escaped(described(each["key"]))}</a>' for place, each in enumerate(sections))
        parts.insert(0, f"<nav>{' '.join(links)}</nav>")
    if keys_left_out:
        parts.insert(
            0, f'<p class="cut">{keys_left_out:,} more keys are left out. A .csv or .parquet file holds them all.</p>'
        )
    used = {name for section in sections for name in section["titles"]}
    terms = "".join(f"{meaning}. " for name, meaning in _TERMS.items() if name in used)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{style}</style></head>\n<body><h1>{title}</h1>\n"
        + ("\n".join(parts) or "<p>There is nothing to report yet.</p>")
        + f"\n<footer>{terms}All counts are exact. Made by mfistream.</footer>"
        f"<script>{script}</script></body></html>\n"
    )


def _title(query: Query, of_changes: bool) -> str:
    if isinstance(query, ExplainQuery):
        title = f"What sets {query.group_name} apart" if query.marks else "What is different"
        title += " from the previous window" * bool(query.against)
    else:
        title = ("Significant rules" if query.rules.significant else "Rules") if query.rules else "Frequent itemsets"
    return title + ": changes" * of_changes


def _section(section: Section, place: int, query: Query, most: int) -> str:
    lines, facts = section["lines"][:most], [f"Report {section['number']}", *section["facts"]]
    parts = [f"<h2>{escaped(described(section['key']))}</h2>"] * bool(section["key"])
    parts += [f'<p class="facts">{escaped(" · ".join(facts))}</p>'] * bool(section["number"])
    parts += [f'<p class="remark">{escaped(in_option_words(section["remark"]))}</p>'] * bool(section["remark"])
    if lines:
        parts += [_chart(lines, section["titles"], query), _table(lines, section, query)]
    if (total := section["total"]) > len(lines):
        which, holder = ("latest", "With --append, a .csv file") if lines[0]["sign"] else ("first", "A .csv file")
        shown = f"These are the {which} {len(lines):,} of {total:,} rows; {total - len(lines):,} are left out"
        parts.append(f'<p class="cut">{shown}. {holder} holds them all.</p>')
    return f'<section id="s{place}">{"".join(parts)}</section>'


def _chart(lines: list[Line], titles: dict[str, str], query: Query) -> str:
    """Of changes, it shows what entered in the latest report that had any."""
    if lines[0]["sign"]:
        entered = [line for line in lines if line["sign"] == "+"]
        lines = [line for line in entered if line["when"] == entered[0]["when"]]
        if not lines:
            return ""
    heading = f"<h3>Entered at {escaped(lines[0]['when'])}</h3>" * bool(lines[0]["sign"])
    if isinstance(query, ExplainQuery):
        return heading + charts.bars(
            lines, ["with", "without"] if "with" in titles else ["share", "baseline_share"], titles
        )
    return heading + (charts.graph(lines) if query.rules else charts.bars(lines, ["support"], titles))


def _table(lines: list[Line], section: Section, query: Query) -> str:
    titles, points, is_signed = section["titles"], section["points"], bool(lines[0]["sign"])
    noun = "Pattern" if isinstance(query, ExplainQuery) else "Rule" if query.rules else "Itemset"
    heads = [_head(title) for title in (*["When", "Change"] * is_signed, noun)]
    heads += [
        _head(
            title,
            is_number=True,
            is_sorted=name == ranked_by(query) and not (is_signed or query.sort or noun == "Pattern"),
        )
        for name, title in titles.items()
    ]
    caption = ""
    if has_trends := len(points) > 1:
        heads.append("<th>Trend</th>")
        span = f"{points[0]['when']} to {points[-1]['when']}"
        caption = f"<caption>Trends are of the support, from {escaped(span)}.</caption>"
    rows = []
    for place, line in enumerate(lines):
        change = _SIGNS.get(line["sign"], "")
        cells = [f'<td class="when">{escaped(line["when"])}</td>', f'<td class="{change}">{change}</td>'] * is_signed
        cells.append(f"<td>{as_chips(line['sides'])}</td>")
        for value, text in map(line["figures"].__getitem__, titles):
            cells.append(
                f'<td class="number" data-value="{value if math.isfinite(value) else "Infinity"}">{escaped(text)}</td>'
            )
        if has_trends:
            cells.append(f"<td>{charts.trend(line, points) if place < _MOST_TRENDS else ''}</td>")
        rows.append(f"<tr>{''.join(cells)}</tr>\n")
    head = f"{caption}<thead><tr>{''.join(heads)}</tr></thead>"
    return f'<div class="scroll"><table>{head}<tbody>\n{"".join(rows)}</tbody></table></div>'


def _head(title: str, is_number: bool = False, is_sorted: bool = False) -> str:
    attributes = ' class="number"' * is_number + ' aria-sort="descending"' * is_sorted
    return f'<th{attributes}><button type="button">{escaped(title)}</button></th>'
