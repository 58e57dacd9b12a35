"""Small pieces of terminal text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, ConsoleOptions
from rich.measure import Measurement
from rich.text import Text

from mfistream.model.items import Item, printable

_EIGHTHS = " ▏▎▍▌▋▊▉"
_HEIGHTS = "▁▂▃▄▅▆▇█"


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


class Wrapped:
    """Pieces of text with spaces between them. A line is broken only there, unless one piece is too long for it."""

    def __init__(self, pieces: list[Text]) -> None:
        self._pieces = pieces

    @classmethod
    def of(cls, sides: Iterable[Iterable[Item]], sign: str | None = None) -> Wrapped:
        """An itemset, or the two of a rule. Items are plain text: never markup, never escapes."""
        pieces: list[Text] = []
        for place, items in enumerate(sides):
            texts = [Text(_unambiguous(str(item))) for item in items] or [Text("(everything)", "italic")]
            texts[0] = Text.assemble(("→ " * bool(place), "bold cyan"), texts[0])
            pieces += [*(Text.assemble(text, (" +", "dim")) for text in texts[:-1]), texts[-1]]
        if sign:
            pieces[0] = Text.assemble((f"{sign} ", "bold green" if sign == "+" else "bold red"), pieces[0])
        return cls(pieces)

    def in_one_line(self) -> Text:
        return Text(" ").join(self._pieces)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(max(piece.cell_len for piece in self._pieces), self.in_one_line().cell_len)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        line = self._pieces[0]
        for piece in self._pieces[1:]:
            if line.cell_len + 1 + piece.cell_len > options.max_width:
                yield line
                line = Text.assemble("  " * (2 + piece.cell_len <= options.max_width), piece)
            else:
                line = Text.assemble(line, " ", piece)
        yield line


def _unambiguous(item: str) -> str:
    return f'"{printable(item)}"' if re.search(r"(^| )[+→]( |$)", item) else printable(item)
