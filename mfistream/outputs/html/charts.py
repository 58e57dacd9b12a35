"""The page's pictures. They are drawn here, so they show with scripts off, and in print."""

import math
from itertools import groupby

from mfistream.model.quantities import percent
from mfistream.outputs.html.markup import as_chips, as_text, escaped
from mfistream.outputs.html.sections import Line, Point, name_of

_MOST_BARS = 12
_MOST_EDGES = 20
_ROW, _WIDTH, _LABEL, _LONGEST_LABEL = 26, 960, 370, 40
_TREND_WIDTH, _TREND_HEIGHT = 140, 26


def bars(lines: list[Line], names: list[str], titles: dict[str, str]) -> str:
    """A bar for each of the named figures, on one scale."""
    shown = lines[:_MOST_BARS]
    highest = max(
        (value for line in shown for name in names if math.isfinite(value := line["figures"][name][0])), default=0
    )
    rows = []
    for line in shown:
        figures = (line["figures"][name] for name in names)
        drawn = "".join(
            f'<div><span class="bar s{place}" style="width:{85 * min(1, max(0, value) / (highest or 1)):.1f}%"></span>'
            f" {escaped(text.split()[-1])}</div>"
            for place, (value, text) in enumerate(figures)
        )
        rows.append(f'<div class="label">{as_chips(line["sides"])}</div><div>{drawn}</div>')
    legend = " ".join(
        f'<span class="swatch s{place}"></span> {escaped(titles[name])}' for place, name in enumerate(names)
    )
    return f'<figure><figcaption>{legend}</figcaption><div class="bars">{"".join(rows)}</div></figure>'


def graph(lines: list[Line]) -> str:
    """Antecedents on the left and consequents on the right, with a line for each rule."""
    shown = lines[:_MOST_EDGES]
    pairs = [[as_text([side]) for side in line["sides"]] for line in shown]
    rights = list(dict.fromkeys(right for _, right in pairs))
    # Each antecedent stands opposite its consequents, so that few lines cross.
    lefts = sorted(
        dict.fromkeys(left for left, _ in pairs),
        key=lambda left: _mean([rights.index(to) for of, to in pairs if of == left]),
    )
    height = _ROW * max(len(lefts), len(rights))
    left_at, right_at = (
        {name: (place + 0.5) * height / len(names) for place, name in enumerate(names)} for names in (lefts, rights)
    )
    start, stop, middle = _LABEL + 10, _WIDTH - _LABEL - 10, _WIDTH / 2
    strongest, parts = max(line["figures"]["lift"][0] for line in shown) or 1, []
    for line, (left, right) in zip(shown, pairs, strict=True):
        (confidence, how_often), (lift, how_much), y, to = (
            *map(line["figures"].__getitem__, ("confidence", "lift")),
            left_at[left],
            right_at[right],
        )
        parts.append(
            f'<path d="M{start} {y:.0f}C{middle} {y:.0f} {middle} {to:.0f} {stop} {to:.0f}" '
            f'stroke-width="{1 + 5 * confidence:.1f}" opacity="{0.25 + 0.7 * lift / strongest:.2f}">'
            f"<title>{escaped(f'{left} → {right}: confidence {how_often}, lift {how_much}')}</title></path>"
        )
    parts += [_node(name, start, y, "end") for name, y in left_at.items()]
    parts += [_node(name, stop, y, "start") for name, y in right_at.items()]
    caption = (
        "With what is on the left comes what is on the right. Wider lines have more confidence, darker ones more lift."
    )
    opening = f'<svg class="graph" viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="The leading rules">'
    return f"<figure><figcaption>{caption}</figcaption>{opening}{''.join(parts)}</svg></figure>"


def trend(line: Line, points: list[Point]) -> str:
    """From 0 to its highest support, with a gap where it was not among a report's leading rows."""
    supports = [point["supports"].get(name_of(line["sides"])) for point in points]
    known = [support for support in supports if support is not None]
    if not known:
        return ""
    step, scale = (_TREND_WIDTH - 6) / (len(points) - 1), (_TREND_HEIGHT - 6) / (max(known) or 1)
    places = [
        None if each is None else f"{3 + at * step:.1f} {_TREND_HEIGHT - 3 - each * scale:.1f}"
        for at, each in enumerate(supports)
    ]
    runs = (list(filter(None, run)) for is_known, run in groupby(places, bool) if is_known)
    path = "".join(f"M{run[0]}L{'L'.join(run)}" for run in runs)
    about = f"{percent(min(known))} to {percent(max(known))} of the window"
    return (
        f'<svg class="trend" width="{_TREND_WIDTH}" height="{_TREND_HEIGHT}" role="img"><title>{escaped(about)}</title>'
        f'<path class="axis" d="M3 {_TREND_HEIGHT - 3}H{_TREND_WIDTH - 3}"/><path d="{path}"/></svg>'
    )


def _node(name: str, x: float, y: float, anchor: str) -> str:
    label = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
    return (
        f'<circle cx="{x}" cy="{y:.0f}" r="4"/><text x="{x + (10 if anchor == "start" else -10)}" y="{y + 4:.0f}" '
        f'text-anchor="{anchor}">{escaped(label)}<title>{escaped(name)}</title></text>'
    )


def _mean(values: list[int]) -> float:
    return sum(values) / len(values)
