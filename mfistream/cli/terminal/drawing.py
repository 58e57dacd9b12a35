"""Small pieces of terminal text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.text import Text

from mfistream.model.items import Item, printable

_EIGHTHS = " ▏▎▍▌▋▊▉"
_HEIGHTS = "▁▂▃▄▅▆▇█"


def bar(share: float, width: int) -> str:
    whole, part = divmod(round(share * width * 8), 8)
    return ("█" * whole + _EIGHTHS[part or (share > 0 and not whole)]).ljust(width)[:width]


def sparkline(values: Sequence[float | None]) -> str:
    """Scaled to its own range, but to no less than a fifth of its height, so that noise stays flat."""
    known = [value for value in values if value is not None]
    high = max(known, default=0)
    span = max(high - min(known, default=0), high / 5) or 1
    return "".join(" " if value is None else _HEIGHTS[round(7 - 7 * (high - value) / span)] for value in values)


def brief(number: float) -> str:
    """
    >>> brief(999), brief(20_400), brief(1_500_000)
    ('999', '20.4K', '1.5M')
    """
    for suffix in ("", "K", "M", "G"):
        if number < 999.5:
            return f"{number:.3g}{suffix}"
        number /= 1000
    return f"{number:,.0f}T"


def itemset(items: Iterable[Item]) -> Text:
    """Items as plain text: never markup, never escapes. A pattern with none stands for all transactions."""
    return Text(" + ".join(_unambiguous(str(item)) for item in items)) or Text("(everything)", "italic")


def _unambiguous(item: str) -> str:
    return f'"{printable(item)}"' if " + " in item else printable(item)


def sides(*itemsets: Iterable[Item]) -> Text:
    """An itemset, or the two of a rule."""
    return Text.assemble((" → ", "bold cyan")).join(map(itemset, itemsets))
