"""CSV: baskets, one row for each item, attribute columns or one-hot columns."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from operator import itemgetter
lazy from _csv import Reader

from mfistream.errors import InputError
from mfistream.inputs.files.lines import MAX_LINE_BYTES, Block
from mfistream.inputs.formats.base import BadLines, RecordReader
from mfistream.inputs.formats.csv.columns import Columns
from mfistream.inputs.formats.csv.opening import Opening, OpeningState
from mfistream.inputs.formats.layouts import Row
from mfistream.inputs.formats.lists import names_of_cell
from mfistream.inputs.shaping.naming import name_of_cell
from mfistream.inputs.shaping.records import Getter, Shape
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.blanks import CONTROLS, trim
from mfistream.kernels.inputs.collect import regular_rows
from mfistream.kernels.inputs.getters import LineNumber
from mfistream.kernels.inputs.tokenise import count_lines
from mfistream.model.batch import Batch

_STRAYS = CONTROLS + "\xa0"
_QUOTED_CELL = r'"(?:[^"\n]|"")*+" *+(?=[\t\n])|"(?:[^"\t]|"")*+" *+(?=[\t\n])'
_CELL_LEFT_OPEN = r'|"(?:[^"\t]|"")*+\Z'


class CsvReader(RecordReader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        further = [*(each.column for each in shaper.filter.all_conditions), *shaper.bins]
        self._opening = Opening(self.settings, further, shaper.first_row)
        self._columns = Columns(None, self.settings)
        self._shape: Shape | None = None
        self._width = 0  # the cells that a row must have

    def read(self, block: Block) -> Iterator[Batch]:
        self.unfinished = None
        lines = _lines_of(block)
        with self.judging(block.first_line):
            start = self._opening.read(lines, block.first_line)
            if not self._opening.is_over:
                return
            shape = self._shape = self._shape or self._shape_of_rows()
        if self._opening.separator == "\t" and b'"' in block.text:
            lines[start:] = io.StringIO(_with_stray_quotes_quoted("".join(lines[start:]), block.last)).readlines()
            self.awaited = b"\n"
        while start < len(lines):
            start = yield from self._read_rows(lines, start, block, shape)
        yield from self.shaper.batches(self.source)

    def column_names(self) -> list[str]:
        return self._opening.header or []

    def check(self) -> None:
        with self.judging(1):
            self._opening.check()

    def checkpoint(self) -> OpeningState:
        return self._opening.checkpoint()

    def restore(self, state: OpeningState) -> None:
        self._opening.restore(state)

    def getter(self, column: str) -> Getter:
        index = self._columns.index(column)
        self._width = max(self._width, index + 1)
        return itemgetter(index)

    def _read_rows(self, lines: list[str], start: int, block: Block, shape: Shape) -> Generator[Batch, None, int]:
        """Read from `start` up to the end or a line that the parser refuses; return where to go on."""
        remaining = iter(lines)
        remaining.__setstate__(start)  # type: ignore[attr-defined]
        rows, first_heading = self._parser(remaining), (self._opening.header or [""])[0]

        is_ragged = not (self.settings.is_table and self._opening.header)

        done, line = LineNumber(len(lines), remaining), LineNumber(block.first_line + len(lines) - 1, remaining)

        while True:
            try:
                records = regular_rows(rows, self._width, is_ragged, first_heading, self._mend) if self._width else rows
                self.shaper.take(records, shape, line)
                return len(lines)
            except InputError as error:
                yield from self.fail(block.first_line + self._record_start(lines, start, done()), error)
                start = done()
            except csv.Error as error:
                return (yield from self._recover(lines, self._record_start(lines, start, done()), done(), block, error))

    def _recover(
        self, lines: list[str], start: int, stop: int, block: Block, error: csv.Error
    ) -> Generator[Batch, None, int]:
        if "end of data" in str(error):
            if not block.last:
                self.unfinished = block.first_line + start
                return len(lines)
            cause = "a quote opens here and never closes"
        else:
            padding = re.compile(f'(?<=")[ \t\xa0]+?(?={re.escape(self._opening.separator or ",")}|$)')
            if (unpadded := padding.sub("", lines[stop - 1])) != lines[stop - 1]:
                lines[stop - 1] = unpadded
                return start
            cause = "a quote here is not closed at the end of a cell (write a quote inside quotes as two)"
        yield from self.fail(block.first_line + start, cause)
        return start + 1

    def _parser(self, lines: Iterator[str]) -> Reader:
        return csv.reader(lines, delimiter=self._opening.separator or ",", skipinitialspace=True, strict=True)

    def _record_start(self, lines: list[str], start: int, stop: int) -> int:
        """Where the record begins that reaches line `stop`, given that one begins at `start`."""
        rows, found = self._parser(iter(lines[start:stop])), start
        with suppress(csv.Error):
            for _ in rows:
                if start + rows.line_num < stop:
                    found = start + rows.line_num
        return found

    def _mend(self, row: Row) -> Row | None:
        """A row that every column can be taken from; None for a blank one, or a header repeated by joining files."""
        cells, settings = [trim(cell) for cell in row], self.settings
        keep_empty = settings.keep_empty and not (settings.time_column or settings.id_column or settings.by)
        if cells == self._opening.header or not (any(cells) or keep_empty):
            return None
        if settings.is_table and self._opening.header and any(cells[self._width :]):
            raise InputError(f"it has {len(row)} cells but the header has {self._width} (is a separator not quoted?)")
        return row + [""] * (self._width - len(row))

    def _shape_of_rows(self) -> Shape:
        if self._opening.is_header_assumed:
            self.shaper.notify(
                f"{self.source}: the first row is taken as a header; say so with --header, or else give --no-header"
            )
        self.settings = self._opening.settings
        self._columns = Columns(self._opening.header, self.settings)
        self._width = len(self._opening.header or ())
        for column in filter(None, (self.settings.item_column, *self.settings.columns, *self.shaper.bins)):
            if column != "*":
                self.column(column)
        items = self._columns.items(self.marked_columns, self.shaper.bins, self.column)
        return self.shape(items, name_of_cell if self.settings.item_separator else names_of_cell)


def _lines_of(block: Block) -> list[str]:
    text = _without_strays(block.text.decode())
    lines = text.splitlines(keepends=True)  # quick, but it also splits at form feeds and the like
    return lines if len(lines) == count_lines(block.text) else io.StringIO(text).readlines()


def _without_strays(text: str) -> str:
    """A control byte beside a quote would hide it from the parser."""
    if '"' not in text or not any(map(text.__contains__, _STRAYS)):
        return text
    return re.sub(f'(?<![{_STRAYS}])[{_STRAYS}]++(?=")|(?<=")[{CONTROLS}]++', "", text)


def _with_stray_quotes_quoted(text: str, is_last: bool) -> str:
    """Most programs that write TSV quote nothing, so a quote that would swallow both cells and rows is a letter."""
    quoted = _QUOTED_CELL if is_last else _QUOTED_CELL + _CELL_LEFT_OPEN
    return re.sub(
        rf'((?:[\t\n ]|[^"\t\n][^\t\n]*+|{quoted})*+)("[^\t\n]*+)?',
        lambda found: found[1] + ('"{}"'.format(found[2].replace('"', '""')) if found[2] else ""),
        text,
    )
