"""A reader for `explain`, which takes an input whose name says nothing for what its first lines plainly are."""

from collections.abc import Callable, Iterator
from typing import Any

from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats import foreign
from mfistream.inputs.formats.base import BadLines, Reader
from mfistream.inputs.settings import OWN_TIME
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch


class GuessingReader(Reader):
    def __init__(
        self,
        shaper: Shaper,
        bad_lines: BadLines,
        source: str,
        reader_for: Callable[[str, Shaper, BadLines, str], Reader],
    ) -> None:
        super().__init__(shaper, bad_lines, source)
        self._reader_for = reader_for
        self._reader: Reader | None = None

    def read(self, block: Block) -> Iterator[Batch]:
        self.unfinished = None
        if not self._reader:
            found = foreign.likeliest_format(block.text, needs_records=bool(self.settings.given()))
            if not (found or block.last):  # there have only been remarks
                self.unfinished, self.awaited = block.first_line, b"\n"
                return
            self._become(found or "jsonl")
        assert self._reader
        self._reader.source = self.source
        yield from self._reader.read(block)
        self.unfinished, self.awaited = self._reader.unfinished, self._reader.awaited

    def column_names(self) -> list[str]:
        return self._reader.column_names() if self._reader else []

    def own_time(self) -> list[str]:
        return self._reader.own_time() if self._reader else []

    def check(self) -> None:
        if self._reader:
            self._reader.check()

    def checkpoint(self) -> Any:
        return {"format": self.format, "reader": self._reader and self._reader.checkpoint()}

    def restore(self, state: Any) -> None:
        if state["format"]:
            self._become(state["format"]).restore(state["reader"])

    def _become(self, name: str) -> Reader:
        if self.shaper.settings.time_column == OWN_TIME and name in ("fimi", "csv"):
            self.shaper.do_without_time(self.source)
        self.format, self._reader = name, self._reader_for(name, self.shaper, self.bad_lines, self.source)
        return self._reader
