"""What the formats share whose lines are fields split by white space."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mfistream.errors import InputError, SettingError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines, Reader
from mfistream.inputs.shaping.naming import ITEM_TOO_LONG, fold, tidy
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.blanks import CONTROLS, SPACES
from mfistream.kernels.inputs.tokenise import Tokeniser, edges_of, numbers_in, without_fields
from mfistream.kernels.windows.offsets import empty_rows, longest_span
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.model.batch import PADDING, Batch, Keys, Names, Transactions
from mfistream.model.items import MAX_ITEM_BYTES
from mfistream.model.keys import END_OF_VALUE, KEY_TOO_LONG

_PLAIN_BYTES = bytes(range(0x21, 0x7F))


class Fields(NamedTuple):
    """Field `i` is `text[edges[2 * i]:edges[2 * i + 1]]`; row `r` has those from `offsets[r]`, and is `lines[r]`."""

    text: bytes
    edges: memoryview
    offsets: memoryview
    lines: memoryview

    def of_row(self, row: int) -> list[bytes]:
        spans = range(self.offsets[row], self.offsets[row + 1])
        return [self.text[self.edges[2 * span] : self.edges[2 * span + 1]] for span in spans]

    def numbers(self, field: int) -> memoryview:
        return numbers_in(self.text, self.edges, self.offsets, field)

    def without(self, first: int, count: int) -> Fields:
        return Fields(self.text, *without_fields(self.edges, self.offsets, first, count), self.lines)


# By row, why it gives no transaction: a bad line's cause, "" for a blank line, or None for one with only a time.
type Faults = dict[int, str | InputError | None]


class FieldReader(Reader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._tokeniser = Tokeniser(self.settings.keep_empty)
        self._untidy = False
        numbers = [int(number) - 1 for number in self.settings.time_columns]
        self.time_fields = range(numbers[0], numbers[0] + len(numbers)) if numbers else range(0)
        if numbers != list(self.time_fields) or -1 in numbers:
            raise SettingError("`time_column` counts fields from 1, and joins only neighbours, like 1,2")
        self.key_field = int(self.settings.by[0]) - 1 if self.settings.by else None
        if self.key_field in (-1, *self.time_fields):
            raise SettingError("`by` counts fields from 1, and is not the `time_column`")

    def read(self, block: Block) -> Iterator[Batch]:
        fields, names, ids = self._split(block)
        faults: Faults = {}
        times = self._times(fields, faults) if self.time_fields else None
        items = self.items_of(fields, faults)
        if items is not fields:
            names, ids = _intern(items)
        names = self.rename(names)
        if longest_span(names.starts) > MAX_ITEM_BYTES:
            too_long = {item for item, name in enumerate(names.each()) if len(name) > MAX_ITEM_BYTES}
            for row in range(len(items.lines)):
                if not too_long.isdisjoint(ids[items.offsets[row] : items.offsets[row + 1]]):
                    faults[row] = ITEM_TOO_LONG
        batch = Batch(
            Transactions(names, ids, items.offsets), times, items.lines, self.source, keys=self._keys(fields, faults)
        )
        start = 0
        for row, cause in sorted(faults.items()):
            yield batch.between(start, row)
            if cause:
                self.reject(items.lines[row], cause)
            elif cause is None:
                yield batch.time_of(row)
            start = row + 1
        yield batch.between(start, len(items.lines))

    def items_of(self, fields: Fields, faults: Faults) -> Fields:
        """Just the fields that are items."""
        others = [*self.time_fields, *([] if self.key_field is None else [self.key_field])]
        for field in sorted(others, reverse=True):
            fields = fields.without(field, 1)
        return self.skip_empty(fields, faults) if others else fields

    def skip_empty(self, items: Fields, faults: Faults) -> Fields:
        if not self.settings.keep_empty:
            for row in empty_rows(items.offsets):
                faults.setdefault(row, None)
        return items

    def rename(self, names: Names) -> Names:
        return names

    def _split(self, block: Block) -> tuple[Fields, Names, memoryview]:
        text = (_tidy(block.text) if self._untidy else block.text) + PADDING
        fields = Fields(text, *self._tokeniser.split(text, len(text) - len(PADDING), block.first_line))
        names, ids = _intern(fields)
        # Odd spaces and control bytes are looked for among the distinct names, which are far fewer bytes.
        odd = bytes(names.text[: names.starts[-1]]).translate(None, _PLAIN_BYTES)
        if odd and not self._untidy and _needs_tidying(names):
            self._untidy = True
            return self._split(block)
        return fields, names, ids

    def _keys(self, fields: Fields, faults: Faults) -> Keys | None:
        if self.key_field is None:
            return None
        vocabulary = Vocabulary()
        ids = vocabulary.intern_spans(fields.text, edges_of(fields.edges, fields.offsets, self.key_field), 2)
        values = vocabulary.names().each()
        if self.settings.ignore_case:
            values = [fold(value.decode()).encode() for value in values]
        if too_long := {key for key, value in enumerate(values) if len(value) >= MAX_ITEM_BYTES}:
            faults.update((row, KEY_TOO_LONG) for row, key in enumerate(ids) if key in too_long)
        return Keys(Names.of([value + END_OF_VALUE for value in values]), ids)

    def _times(self, fields: Fields, faults: Faults) -> memoryview:
        parser, wanted = self.shaper.times, self.time_fields
        times, row = fields.numbers(wanted.start), 0
        while row < len(times):
            if len(wanted) == 1 and (row := parser.convert_plain_numbers(times, row)) == len(times):
                break
            words = fields.of_row(row)
            try:
                times[row] = parser.parse(b" ".join(words[wanted.start : wanted.stop]).decode())
            except InputError as error:
                is_fatal = words and self.bad_lines.stops_at(error)
                faults[row] = error if is_fatal else str(error) if words else ""
                if is_fatal:
                    break
            row += 1
        return times


def _intern(fields: Fields) -> tuple[Names, memoryview]:
    vocabulary = Vocabulary()
    ids = vocabulary.intern_spans(fields.text, fields.edges, 2)
    return vocabulary.names(), ids


def _needs_tidying(names: Names) -> bool:
    text = bytes(names.text[: names.starts[-1]]).decode()
    return bool(re.search(f"[{SPACES}{CONTROLS}]", text)) or tidy(text) != text


def _tidy(text: bytes) -> bytes:
    """Every kind of white space as a plain space, and no control characters beside a field."""
    spaced = re.sub(r"[^\S\n]", " ", tidy(text.decode()))
    return re.sub(f"(?<![^ \n])[{CONTROLS}]++|(?<![{CONTROLS}])[{CONTROLS}]++(?=[ \n])", "", spaced).encode()
