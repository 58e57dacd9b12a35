"""Any line, by the named groups of a regular expression."""

import re
from collections.abc import Iterator
from typing import Any

from mfistream.errors import InputError, MisreadError, SettingError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.objects import ObjectReader
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.inputs.watchdog import StuckError, Watchdog
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.getters import LineNumber
from mfistream.model.batch import Batch


def compiled(pattern: str) -> re.Pattern[str]:
    """`(?<name>...)`, as most other languages write it, will do too."""
    try:
        expression = re.compile(re.sub(r"\\.|(\(\?)<(?=\w)", lambda at: "(?P<" if at[1] else at[0], pattern))
    except (re.error, RecursionError, OverflowError) as error:
        raise SettingError(f"`pattern` is not a regular expression: {error}") from None
    if not expression.groupindex:
        raise SettingError("`pattern` names no column; put each in a group, like 'status=(?P<status>\\d+)'")
    return expression


class PatternReader(ObjectReader):
    times = ("time", "ts", "timestamp")

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._expression = compiled(self.settings.pattern or "")
        self.header = list(self._expression.groupindex)

    def read(self, block: Block) -> Iterator[Batch]:
        lines = block.text.decode().split("\n")[:-1]
        remaining = iter(lines)
        records = map(self._record_of, filter(trim, remaining))
        yield from self.take(records, LineNumber(block.first_line + len(lines) - 1, remaining))

    def _record_of(self, line: str) -> dict[str, Any]:
        try:
            Watchdog.task = line
            found = self._expression.search(line)
        except StuckError:
            raise MisreadError(
                "stopped while `pattern` was still trying this line; a repeat within a repeat, like (a+)+, "
                "can take for ever, so make one possessive, like (a++)+"
            ) from None
        finally:
            Watchdog.task = None
        if not found:
            raise InputError(f"`pattern` does not match {shown(line)}")
        return found.groupdict()
