"""logfmt: `a=1 msg="two words"`."""

from collections.abc import Iterator
from contextlib import suppress

from mfistream.errors import InputError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.escapes import unescaped
from mfistream.inputs.formats.objects import ObjectReader, ObjectsState
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.logs import PairLines, Pool
from mfistream.model.batch import Batch


class LogfmtReader(ObjectReader):
    """Its time is named by the first line that has pairs."""

    times = ("time", "ts", "timestamp", "@timestamp", "t")

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._first_keys: list[str] = []
        self._lines = PairLines(Pool("", {}, "", self._pool_of))

    def read(self, block: Block) -> Iterator[Batch]:
        self._first_keys = self._first_keys or _first_keys_of(block)
        self._lines.begin(block.text, block.first_line)
        if self._first_keys:
            yield from self.take(self._lines, self._lines)
        else:
            self.reject_all(block, "it has no key=value, or a quote that does not close")

    def column_names(self) -> list[str]:
        return self._first_keys

    def checkpoint(self) -> ObjectsState:
        return super().checkpoint() | {"header": self._first_keys}

    def restore(self, state: ObjectsState) -> None:
        super().restore(state)
        self._first_keys = state["header"]

    def _pool_of(self, key: str) -> Pool | None:
        return Pool(key, {}, '"', _unquoted) if self.wants(key) else None


def _first_keys_of(block: Block) -> list[str]:
    lines = PairLines(Pool("", {}, "", lambda key: Pool(key, {}, "", str)))
    lines.begin(block.text, block.first_line)
    while True:
        with suppress(InputError):
            return next(map(list, filter(None, lines)), [])


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        return value
    return unescaped(value[1:-1]) if "\\" in value else value[1:-1]
