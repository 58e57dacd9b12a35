"""A sheet of an Excel workbook as CSV, so that titles, headers and baskets are dealt with as they are there."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mfistream.compression import require_reasonable
from mfistream.errors import InputError
from mfistream.inputs.formats.typed import as_plain
from mfistream.inputs.shaping.naming import plain, shown

_ROWS_AT_ONCE = 2000
_MOST_CELLS = 20_000_000  # unless most of them are filled
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)??r=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")


def as_csv(file: BinaryIO, name: str, sheet: str | None, notify: Callable[[str], None]) -> Iterator[bytes]:
    """A line for each row of the sheet. By default that is the first visible one with anything in it."""
    try:
        _require_reasonable_sheets(file, name)
        file.seek(0)
        found = _chosen(CalamineWorkbook.from_filelike(file), name, sheet, notify)
    except (zipfile.BadZipFile, CalamineError, NotImplementedError, RuntimeError) as error:
        raise InputError(
            f"{name}: it cannot be read as xlsx ({error}); if it is not cut off, save it again with no password"
        ) from None
    rows = _rows_of(found) if found else iter(())
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(map(as_plain, row) for row in some)
        yield text.getvalue().encode()


def _rows_of(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """A cell that is merged downwards, such as an order's number beside its items, is in each of its rows."""
    first_column = sheet.start[1] if sheet.start else 0
    merged: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        merged[top].append((column - first_column, bottom))
    carried: dict[int, tuple[int, Any]] = {}  # by column: the last row of a merged cell, and its value
    for number, row in enumerate(sheet.iter_rows()):
        for column, (bottom, value) in carried.items():
            if number <= bottom:
                row[column] = value
        carried |= {column: (last, row[column]) for column, last in merged.get(number, ()) if 0 <= column < len(row)}
        yield row


def _chosen(
    book: CalamineWorkbook, name: str, wanted: str | None, notify: Callable[[str], None]
) -> CalamineSheet | None:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    load = partial(book.get_sheet_by_name, load_merged_cells=True)
    if wanted is None:
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        found = next((sheet for sheet in map(load, visible) if sheet.height), None)
        if found and (later := visible[visible.index(found.name) + 1 :]):
            notify(f"{name}: only the sheet {shown(found.name)} is read; `sheet` names another, like {shown(later[0])}")
        return found
    names = [each.name for each in sheets]
    by_name = {str(number): each for number, each in enumerate(names, 1)} | {plain(each): each for each in names}
    if plain(wanted) not in by_name:
        raise InputError(f"{name}: there is no sheet {shown(wanted)}; the sheets are {', '.join(map(shown, names))}")
    found = load(by_name[plain(wanted)])
    return found if found.height else None


def _require_reasonable_sheets(file: BinaryIO, name: str) -> None:
    """A sheet is loaded as a full grid, so a single cell in its far corner would take hundreds of gigabytes."""
    with zipfile.ZipFile(file) as archive:
        require_reasonable(archive.infolist(), name)
        for part in filter(re.compile(r"(?i)sheet[^/]*\.xml$").search, archive.namelist()):
            columns: set[bytes] = set()
            height = filled = 0
            with archive.open(part) as xml:
                while cells := _next_cells(xml):
                    columns.update(column for column, _ in cells)
                    height, filled = max(height, *(int(row[:9]) for _, row in cells)), filled + len(cells)
            width = max((_number_of(column[:9]) for column in columns), default=0)
            if width * height > max(_MOST_CELLS, 4 * filled):
                raise InputError(
                    f"{name}: a sheet spreads {filled:,} cells over {height:,} rows and {width:,} columns; "
                    "delete the stray ones, or save it as CSV"
                )


def _next_cells(xml: Any) -> list[tuple[bytes, bytes]]:
    """The places of the filled cells in the next stretch that has any."""
    while text := xml.read(1 << 20):
        rest = xml.peek(512)[:512]
        if cells := _FILLED_CELL.findall(text + rest[: rest.find(b">") + 1]):
            return cells
    return []


def _number_of(column: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column.upper())))
