"""Small pieces of terminal text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from rich.cells import chop_cells
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from mfistream.model.items import Item, printable

_EIGHTHS = " ▏▎▍▌▋▊▉"
_HEIGHTS = "▁▂▃▄▅▆▇█"
_SPACE, _AND = Segment(" "), Segment(" +", Style(dim=True))
_ARROW = Segment("→ ", Style(bold=True, color="cyan"))
_EVERYTHING = Segment("(everything)", Style(italic=True))
_SIGNS = {"+": Segment("+ ", Style(bold=True, color="green")), "-": Segment("- ", Style(bold=True, color="red"))}

type Phrase = list[Segment]


def bars(values: Sequence[float], width: int) -> list[str]:
    highest = max(values)
    return [bar(value / highest if value > 0 else 0, width) for value in values]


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


def phrases_of(sides: Iterable[Iterable[Item]], sign: str | None = None) -> list[Phrase]:
    """An itemset, or the two of a rule, a phrase for each item. Items are plain text: never markup, never escapes."""
    phrases: list[Phrase] = []
    for place, items in enumerate(sides):
        side = [[Segment(_unambiguous(str(item)))] for item in items] or [[_EVERYTHING]]
        side[0][:0] = [_ARROW] * bool(place)
        for phrase in side[:-1]:
            phrase.append(_AND)
        phrases += side
    if sign:
        phrases[0].insert(0, _SIGNS[sign])
    return phrases


def in_one_line(phrases: list[Phrase]) -> Text:
    return Text(" ").join(Text.assemble(*((text, style or "") for text, style, _ in phrase)) for phrase in phrases)


def wrapped(phrases: list[Phrase], width: int) -> Iterator[Phrase]:
    """Lines that are broken only between phrases, unless one is too long for a line. Later lines are indented."""
    line, used = list(phrases[0]), Segment.get_line_length(phrases[0])
    for phrase in phrases[1:]:
        length = Segment.get_line_length(phrase)
        if used + 1 + length > width:
            yield from _folded(line, used, width)
            indent = 2 * (2 + length <= width)
            line, used = [Segment(" " * indent), *phrase], indent + length
        else:
            line += [_SPACE, *phrase]
            used += 1 + length
    yield from _folded(line, used, width)


def _folded(line: Phrase, length: int, width: int) -> Iterable[Phrase]:
    if length <= width:
        return [line]
    return ([Segment(part)] for part in chop_cells("".join(segment.text for segment in line), width))


@lru_cache(1 << 12)
def _unambiguous(item: str) -> str:
    return f'"{printable(item)}"' if re.search(r"(^| )[+→]( |$)", item) else printable(item)
