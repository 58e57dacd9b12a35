"""JSON Lines: an array of items on each line, or an object."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.objects import ObjectReader
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.records import Record
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.getters import LineNumber, number_as_text
from mfistream.model.batch import Batch

_SURROGATES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|(NaN|-?Infinity)')  # not JSON, but Python writes them


class JsonReader(ObjectReader):
    is_flat = False

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._decode = msgspec.json.Decoder(float_hook=number_as_text).decode

    def read(self, block: Block) -> Iterator[Batch]:
        lines = block.text.splitlines()
        remaining = iter(lines)
        line = LineNumber(block.first_line + len(lines) - 1, remaining)
        while True:
            try:
                yield from self.take(self._decoded(remaining), line)
                return
            except (msgspec.DecodeError, RecursionError) as error:
                if line() == 1 and lines[0].strip() in (b"[", b"{"):
                    raise self.misread(
                        1, "this is one JSON document, not a value a line; convert it with jq -c '.[]'"
                    ) from None
                yield from self.fail(line(), f"it is not one JSON value ({error})")

    def baskets(self) -> Callable[[Record], Iterable[Any]]:
        settings, attributes = self.settings, super().baskets()
        positions = {
            int(name) for name in (*settings.by, *settings.time_columns, *settings.skip_columns) if name.isdecimal()
        }

        def basket(record: Record) -> Iterable[Any]:
            if type(record) is list:
                return [item for place, item in enumerate(record, 1) if place not in positions] if positions else record
            if type(record) is not dict:
                raise InputError("it is not an array of items")
            if settings.may_be_a_table:
                return attributes(record)
            raise MisreadError(
                f"this is an object, with {', '.join(map(shown, list(record)[:8]))}; "
                "name its array with --item-column, or its fields with --columns"
            )

        return basket

    def _decoded(self, lines: Iterator[bytes]) -> Iterator[Record]:
        decode, settings = self._decode, self.settings
        for line in lines:
            try:
                record = decode(line)
            except msgspec.DecodeError:
                if line := trim(line.decode()).encode():
                    record = decode(_SURROGATES.sub(_spelt_out, _NOT_FINITE.sub(_quoted, line)))
                elif settings.keep_empty and not (settings.time_column or settings.id_column or settings.by):
                    record = {} if settings.is_table else []
                else:
                    continue
            yield record


def _quoted(match: re.Match[bytes]) -> bytes:
    return b'"%b"' % match[1] if match[1] else match[0]


def _spelt_out(match: re.Match[bytes]) -> bytes:
    """Half of a surrogate pair, as when a text was cut in the middle of an emoji, stays as its escape."""
    return b"\\" + match[1] if match[1] else match[0]
