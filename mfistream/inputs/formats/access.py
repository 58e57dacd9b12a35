"""Apache's and nginx's common and combined logs."""

import re
from collections.abc import Iterator
from functools import cached_property

from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.escapes import unescaped
from mfistream.inputs.formats.objects import ObjectReader
from mfistream.inputs.shaping.naming import plain
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.logs import ACCESS_COLUMNS, AccessLines, Pool
from mfistream.model.batch import Batch

_MISSING = {"-": None, '""': None}  # the second is how Apache writes an empty user
_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_NAMES, 1)}
_TIME = re.compile(rf"(\d\d)/({'|'.join(_MONTHS)})/(\d{{4}}):([\d:.]+) ([-+]\d\d)(\d\d)")
# A part that is all digits, or a code of eight characters or more with four digits among them.
_ID_IN_A_PATH = re.compile(r"/(\d+|(?=[^/]{8})([A-Za-z_-]*+\d){4}[\w-]*+)(?=/|$)")


class AccessReader(ObjectReader):
    times = ("time",)
    outcomes = ("bytes",)  # an error page has the same size every time

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self.header = list(ACCESS_COLUMNS)

    def read(self, block: Block) -> Iterator[Batch]:
        with self.judging(block.first_line):
            lines = self._lines
        lines.begin(block.text, block.first_line)
        yield from self.take(lines, lines)

    @cached_property
    def _lines(self) -> AccessLines:
        special = {"time": Pool("time", {}, "", _as_iso), "route": Pool("route", {}, "", self._route_of)}
        pools = {name: special.get(name) or Pool(name, _MISSING, "\\", unescaped) for name in ACCESS_COLUMNS}
        return AccessLines([pool if self.wants(name) else None for name, pool in pools.items()])

    @cached_property
    def _is_route_named(self) -> bool:
        return "route" in map(plain, self._finders)

    def _route_of(self, path: str) -> str | None:
        """Unless it was asked for by name, one that is just the path would only double that."""
        route = _ID_IN_A_PATH.sub("/{id}", path)
        return unescaped(route) if route != path or self._is_route_named else None


def _as_iso(time: str) -> str:
    """
    >>> _as_iso("10/Oct/2000:13:55:36 -0700")
    '2000-10-10T13:55:36-07:00'
    """
    if not (parts := _TIME.fullmatch(time)):
        return time
    day, month, year, clock, hours, minutes = parts.groups()
    return f"{year}-{_MONTHS[month]}-{day}T{clock}{hours}:{minutes}"
