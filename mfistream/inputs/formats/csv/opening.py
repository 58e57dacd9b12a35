"""How a CSV file opens: titles, a header and a separator, and a sample of rows to check them against."""

import re
from typing import NoReturn, TypedDict

from mfistream.errors import MisreadError
from mfistream.inputs.formats import layouts
from mfistream.inputs.formats.csv import sniffing
from mfistream.inputs.formats.csv.columns import Columns
from mfistream.inputs.formats.csv.sniffing import SEPARATORS, cells_of, likeliest_separator
from mfistream.inputs.formats.layouts import Row, filled
from mfistream.inputs.formats.lists import members_of
from mfistream.inputs.settings import InputSettings, is_derived
from mfistream.inputs.shaping.naming import plain, shown
from mfistream.inputs.shaping.questions import FirstRow
from mfistream.kernels.inputs.blanks import BLANKS

_MOST_TITLE_LINES = 20
_MOST_WRONG_HEADERS = 6
_SAMPLE_LINES = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


class OpeningState(TypedDict):
    separator: str | None
    header: Row | None
    opened: bool
    sample: list[str] | None


class Opening:
    """Each decision rests on the lines up to some point, never on how they were chunked."""

    def __init__(self, settings: InputSettings, further_columns: list[str], first_row: FirstRow) -> None:
        self._settings = settings
        wanted = [*settings.id_column, *settings.columns, *settings.time_columns, *settings.skip_columns, *settings.by]
        wanted += [*further_columns, settings.item_column or "*"]
        self._named = [name for name in wanted if name != "*" and not (name.isdecimal() or is_derived(name))]
        needs_header = bool(self._named or settings.columns or settings.one_hot)
        self._has_header = needs_header if settings.header is None else settings.header
        # Columns that are given by number leave open whether the first row names them.
        is_open = bool(settings.columns or settings.may_be_a_table) and not self._named and settings.header is None
        self._first_row = first_row if is_open else None
        self.separator = settings.separator
        self.header: Row | None = None
        self.is_over = False
        self.is_header_assumed = False
        self._titles: list[Row] = []
        self._sample: list[str] | None = []  # None once it is full and has been judged
        self._sampled_to = 0

    @property
    def settings(self) -> InputSettings:
        """Where it was left open, a header makes the file a table, unless it only numbers a basket's items."""
        if self._settings.may_be_a_table and self.header and not sniffing.heads_baskets(self.header):
            return self._settings.as_table()
        return self._settings

    def read(self, lines: list[str], first_line: int) -> int:
        """Take in more lines; return the place among them from which they are data."""
        if self._first_row and lines and not self.is_over:
            self._first_row.ask()
            self._has_header = not self._first_row.is_data
        start = 0
        while start < len(lines) and not self.is_over and self._passes_over(lines[start]):
            start += 1
        if self._sample is not None:
            fresh = lines[max(start, self._sampled_to - first_line) :]  # an unfinished record comes twice
            self._sample += [line[:-1][:10_000] + "\n" for line in fresh[: _SAMPLE_LINES - len(self._sample)]]
            self._sampled_to = first_line + len(lines)
        if not self.separator and any(map("".join(lines).__contains__, SEPARATORS)):
            self.separator = likeliest_separator(lines[start:])
        if self._first_row and self._first_row.is_being_scouted and self.header and self._sample:
            self._first_row.is_data = self._is_data(self.header)
            self._first_row.has_seen_enough = len(self._sample) == _SAMPLE_LINES
        if self._sample and len(self._sample) == _SAMPLE_LINES:
            self.check()
            self._sample = None
        return start

    def check(self) -> None:
        """Raise if what has come so far is probably misread."""
        settings, lines = self.settings, self._sample or []
        if self._titles and not self.is_over:
            self._refuse_header()
        rows = self._rows()
        if not (settings.separator or settings.is_table) and (doubt := sniffing.doubt_separator(lines, self.separator)):
            raise MisreadError(doubt)
        if (
            self.header is None
            and settings.header is None
            and not self._first_row
            and (doubt := sniffing.doubt_header(rows))
        ):
            for_tables = "For a table, give --id-column and --item-column, --columns or --one-hot. For baskets, give"
            raise MisreadError(
                f"the first row ({', '.join(map(shown, filled(rows[0])[:8]))}) {doubt}. "
                f"{'Give' if settings.is_table else for_tables} --header to pass over it, or --no-header to count it"
            )
        if doubt := self._doubt_cells(rows) or self._doubt_lists(rows):
            raise MisreadError(doubt)

    def checkpoint(self) -> OpeningState:
        return {"separator": self.separator, "header": self.header, "opened": self.is_over, "sample": self._sample}

    def restore(self, state: OpeningState) -> None:
        self.separator, self.header = state["separator"], state["header"]
        self.is_over, self._sample = state["opened"], state["sample"]

    def _rows(self) -> list[Row]:
        return [row for row in (cells_of(line, self.separator) for line in self._sample or []) if any(row)]

    def _is_data(self, first: Row) -> bool:
        if self._settings.may_be_a_table:
            return not sniffing.doubt_header([first, *self._rows()])
        return sniffing.is_data(first, self._rows()) and not {*self._settings.columns} & {*first}

    def _doubt_cells(self, rows: list[Row]) -> str | None:
        settings = self.settings
        if settings.one_hot and self.header and not settings.skip_columns:
            for index in Columns(self.header, settings).others():
                if doubt := layouts.doubt_quantities(self.header[index], _column(rows, index)):
                    return doubt
        if settings.is_table:
            return None
        if not settings.separator and (doubt := layouts.doubt_baskets(rows)):
            return doubt
        return (
            None
            if settings.skip_columns or settings.time_column or settings.by
            else layouts.doubt_ids(rows, self.header)
        )

    def _doubt_lists(self, rows: list[Row]) -> str | None:
        settings, columns = self.settings, Columns(self.header, self.settings)
        if settings.item_separator or settings.columns or settings.one_hot or not rows:
            return None
        if settings.item_column:
            cells = _column(rows, columns.index(settings.item_column))
            ids = list(zip(*(_column(rows, columns.index(name)) for name in settings.id_column), strict=True))
            are_alone = not ids or len(set(ids)) == len(ids) > 1
        else:
            skipped = columns.skipped()
            cells = [cell for row in rows for index, cell in enumerate(row) if cell and index not in skipped]
            are_alone = len(cells) == len(rows) > 1
        return layouts.doubt_lists([cell if members_of(cell) is None else "" for cell in cells], are_alone)

    def _passes_over(self, line: str) -> bool:
        if hint := _EXCEL_HINT.fullmatch(line):
            self.separator = self.separator or hint[1]
        elif not self._has_header:
            self.is_over = self._settings.keep_empty or bool(line.strip(BLANKS + SEPARATORS))
            return not self.is_over
        elif line.strip(BLANKS + SEPARATORS):
            self._try_header(line)
        return True

    def _try_header(self, line: str) -> None:
        likeliest = self.separator or likeliest_separator([line])
        for separator in [likeliest, *(SEPARATORS if self._named and not self.separator else "")]:
            if self._is_header(cells := cells_of(line, separator)):
                self.separator = separator if len(cells) > 1 else self.separator
                self.header, self.is_over = cells, True
                self.is_header_assumed = (
                    bool(self._first_row) and "*" not in self.settings.columns and not sniffing.is_heading(cells)
                )
                return
        self._titles.append(cells_of(line, likeliest))
        wide = sum(len(filled(row)) > 1 for row in self._titles)
        if len(self._titles) > _MOST_TITLE_LINES or wide >= _MOST_WRONG_HEADERS:
            self._refuse_header()

    def _is_header(self, cells: Row) -> bool:
        if self._named:
            return set(map(plain, self._named)) <= set(map(plain, cells))
        if self._first_row and len(self._titles) < sniffing.MOST_NOTES and sniffing.is_a_note(cells):
            return False
        if len(filled(cells)) > 1 or sniffing.is_heading(cells):
            return True
        return not (self._settings.is_table or sniffing.is_title(cells))

    def _refuse_header(self) -> NoReturn:
        likeliest_header = Columns(max(self._titles, key=lambda row: len(filled(row))), self._settings)
        for name in self._named:
            likeliest_header.index(name)
        raise MisreadError("no header was found; if the file has one column, name it, or else give --separator")


def _column(rows: list[Row], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]
