"""CSV: baskets, one row for each item, attribute columns or one-hot columns."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from operator import itemgetter, length_hint
from typing import TYPE_CHECKING, Any

from mfistream.batch import Batch
from mfistream.errors import InputError, MisreadError
from mfistream.inputs import sniffing
from mfistream.inputs.columns import Columns, plain
from mfistream.inputs.lines import MAX_LINE_BYTES, Block
from mfistream.inputs.naming import BLANKS, CONTROLS, name_of_cell, shown
from mfistream.inputs.reader import Context
from mfistream.inputs.records import Getter, RecordReader, Shape
from mfistream.inputs.sniffing import Row, cells_of, filled, likeliest_separator
from mfistream.kernels.collect import regular_rows
from mfistream.kernels.tokenise import count_lines

if TYPE_CHECKING:
    from _csv import Reader

_MOST_TITLE_LINES = 20
_MOST_WRONG_HEADERS = 6
_SAMPLE_LINES = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


class CsvReader(RecordReader):
    def __init__(self, context: Context, source: str) -> None:
        super().__init__(context, source, name_of_cell)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        settings = self.settings
        named = [*settings.id_column, *settings.columns, *settings.time_columns, *settings.skip_columns]
        named += [condition.column for condition in self.conditions] + [settings.item_column or "*"]
        self._named = [name for name in named if name != "*" and not name.isdecimal()]
        self._is_table = bool(settings.item_column or settings.columns or settings.one_hot)
        self._has_header = (
            bool(self._named or settings.columns or settings.one_hot)
            if settings.header is None
            else settings.header
        )
        self._separator = settings.separator
        self._header: Row | None = None
        self._titles: list[Row] = []
        self._columns = Columns(None, settings)
        self._shape: Shape | None = None
        self._width = 0
        self._sample: list[str] | None = []  # the first lines of data, until they have been judged
        self._sampled_to = 0

    def read(self, block: Block) -> Iterator[Batch]:
        self.unfinished = None
        lines = _lines_of(block)
        start = self._read_opening(lines, block.first_line)
        if self._shape is None:
            return
        self._take_sample(lines[max(start, self._sampled_to - block.first_line) :][:_SAMPLE_LINES])
        self._sampled_to = block.first_line + len(lines)  # an unfinished record comes again
        if not self._separator and any(separator.encode() in block.text for separator in sniffing.SEPARATORS):
            self._separator = likeliest_separator(lines[start:])
        while start < len(lines):
            start = yield from self._read_rows(lines, start, block, self._shape)
        yield from self.batches()

    def check(self) -> None:
        if self._shape is None and self._titles:
            self._refuse_header()
        self._judge_sample()

    def progress(self) -> dict[str, Any]:
        opened = self._shape is not None
        return {
            "separator": self._separator,
            "header": self._header,
            "opened": opened,
            "sample": self._sample,
        }

    def resume(self, progress: dict[str, Any]) -> None:
        self._separator, self._sample = progress["separator"], progress["sample"]
        if progress["opened"]:
            self._open(progress["header"], 1)

    def getter(self, column: str) -> Getter:
        index = self._columns.index(column)
        self._width = max(self._width, index + 1)
        return itemgetter(index)

    def _read_rows(
        self, lines: list[str], start: int, block: Block, shape: Shape
    ) -> Generator[Batch, None, int]:
        """Read from `start` up to the end or a line that the parser refuses; return where to go on."""
        remaining = iter(lines)
        remaining.__setstate__(start)  # type: ignore[attr-defined]
        rows = self._parser(remaining)

        def done() -> int:
            return len(lines) - length_hint(remaining)

        while True:
            try:
                records = (
                    regular_rows(rows, self._width, (self._header or [""])[0], self._mend)
                    if self._width
                    else rows
                )
                self.take(records, shape, lambda: block.first_line + done() - 1)
                return len(lines)
            except InputError as error:
                yield from self.fail(block.first_line + self._record_start(lines, start, done()), error)
                start = done()
            except csv.Error as error:
                return (
                    yield from self._recover(
                        lines, self._record_start(lines, start, done()), done(), block, error
                    )
                )

    def _recover(
        self, lines: list[str], start: int, stop: int, block: Block, error: csv.Error
    ) -> Generator[Batch, None, int]:
        if "end of data" in str(error):
            if not block.last:
                self.unfinished = block.first_line + start
                return len(lines)
            cause = "a quote opens here and never closes"
        else:
            padding = re.compile(f'(?<=")[ \t\xa0]+?(?={re.escape(self._separator or ",")}|$)')
            if (unpadded := padding.sub("", lines[stop - 1])) != lines[stop - 1]:
                lines[stop - 1] = unpadded
                return start
            cause = "a quote here is not closed at the end of a cell (write a quote inside quotes as two)"
        yield from self.fail(block.first_line + start, cause)
        return start + 1

    def _parser(self, lines: Iterator[str]) -> Reader:
        return csv.reader(lines, delimiter=self._separator or ",", skipinitialspace=True, strict=True)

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
        cells, settings = [cell.strip(BLANKS) for cell in row], self.settings
        keep_empty = settings.keep_empty and not (settings.time_column or settings.id_column)
        if cells == self._header or not (any(cells) or keep_empty):
            return None
        if self._is_table and self._header and any(cells[self._width :]):
            raise InputError(
                f"it has {len(row)} cells but the header has {self._width} (is a separator not quoted?)"
            )
        return row + [""] * (self._width - len(row))

    def _read_opening(self, lines: list[str], first_line: int) -> int:
        """Pass over titles and the header; return where the data starts."""
        for index, line in enumerate(lines):
            if self._shape:
                return index
            if hint := _EXCEL_HINT.fullmatch(line):
                self._separator = self._separator or hint[1]
            elif line.strip(BLANKS + sniffing.SEPARATORS) or (
                self.settings.keep_empty and not self._has_header
            ):
                if not self._has_header:
                    self._open(None, first_line + index)
                    return index
                self._try_header(line, first_line + index)
        return len(lines)

    def _try_header(self, line: str, number: int) -> None:
        likeliest = self._separator or likeliest_separator([line])
        for separator in [likeliest, *([] if self._separator else sniffing.SEPARATORS)]:
            cells = cells_of(line, separator)
            if self._named:
                is_header = {plain(name) for name in self._named} <= set(map(plain, cells))
            else:
                is_header = (
                    len(filled(cells)) > 1
                    or sniffing.is_heading(cells)
                    or not (self._is_table or sniffing.is_title(cells))
                )
            if is_header:
                self._separator = separator if len(cells) > 1 else self._separator
                self._open(cells, number)
                return
            if not self._named:
                break
        self._titles.append(cells_of(line, likeliest))
        if (
            len(self._titles) > _MOST_TITLE_LINES
            or sum(len(filled(row)) > 1 for row in self._titles) >= _MOST_WRONG_HEADERS
        ):
            self._refuse_header()

    def _refuse_header(self) -> None:
        widest = max(self._titles, key=lambda row: len(filled(row)))
        self._open(widest, 1)
        raise self.misread(1, "no header was found; if the file has one column, name it, or give --separator")

    def _open(self, header: Row | None, line: int) -> None:
        self._header, self._columns = header, Columns(header, self.settings)
        self._width = len(header or ())
        try:
            if self.settings.item_column:
                self.getter(self.settings.item_column)
            self._shape = self.shape(self._columns.items())
        except MisreadError as error:
            raise self.misread(line, str(error)) from None

    def _take_sample(self, lines: list[str]) -> None:
        if self._sample is not None:
            self._sample += [line[:-1][:10_000] + "\n" for line in lines[: _SAMPLE_LINES - len(self._sample)]]
            if len(self._sample) == _SAMPLE_LINES:
                self._judge_sample()
                self._sample = None

    def _judge_sample(self) -> None:
        lines, settings = self._sample or [], self.settings
        separator = self._separator or likeliest_separator(lines)
        rows = [row for row in (cells_of(line, separator) for line in lines) if any(row)]
        if not (settings.separator or self._is_table) and (
            doubt := sniffing.doubt_separator(lines, separator)
        ):
            raise self.misread(1, doubt)
        if self._header is None and settings.header is None and (doubt := sniffing.doubt_header(rows)):
            first = ", ".join(map(shown, filled(rows[0])[:6]))
            advice = (
                "For a table, give --id-column and --item-column, --columns or --one-hot. For baskets, give"
            )
            raise self.misread(
                1,
                f"the first row ({first}) {doubt}. {'Give' if self._is_table else advice} --header to pass over it, or --no-header to count it",
            )
        if not (self._is_table or settings.skip_columns or settings.time_column) and (
            doubt := sniffing.doubt_ids(rows)
        ):
            raise self.misread(
                1,
                f"{doubt}. Give --skip-columns 1 to leave it out, --id-column 1 --item-column 2 if each row is "
                "one item, or --skip-columns 0 to count it",
            )


def _lines_of(block: Block) -> list[str]:
    text = _without_strays(block.text.decode())
    lines = text.splitlines(keepends=True)  # quick, but it also splits at form feeds and the like
    return lines if len(lines) == count_lines(block.text) else io.StringIO(text).readlines()


def _without_strays(text: str) -> str:
    """A control byte beside a quote would hide it from the parser."""
    if '"' not in text:
        return text
    return (
        re.sub(f'(?<![{CONTROLS}\xa0])[{CONTROLS}\xa0]++(?=")|(?<=")[{CONTROLS}]++', "", text)
        if any(map(text.__contains__, CONTROLS + "\xa0"))
        else text
    )
