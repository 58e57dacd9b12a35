"""Reading the first lines of a CSV file: its separator and its header."""

import csv
import re
from collections import Counter

from mfistream.inputs.formats.layouts import NUMBER_OR_DATE, Row, filled
from mfistream.kernels.inputs.blanks import trim

SEPARATORS = "\t;|,"  # on a tie the earlier wins: commas also turn up inside values

MOST_NOTES = 5
_NOTE_CELLS = 2
_QUOTED = re.compile(r'(?<![^\t;|, \n])"(?:[^"]|"")*+(?:"|\Z)')
_NUMBER_OR_DATE = re.compile(NUMBER_OR_DATE)
_HEADING = re.compile(
    r"((line|order|trans(action)?|invoice|basket|customer|user|member|receipt|item|product)s?[ _-]?"
    r"(\(s\)|ids?|no\.?|number|name|description|list|code)?|t?id|date|time|timestamp|description|quantity|qty|price"
    r"|col(umn)?|field|unnamed: ?)[ _.]?\d*",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"\b(report|export(ed)?|generated|created|sheet|table|data(set)?|summary|baskets|transactions)\b|^#\s|:\s",
    re.IGNORECASE,
)


def _unquoted(lines: list[str]) -> list[str]:
    """The lines with a placeholder for each quoted cell."""

    def placeholder(cell: re.Match[str]) -> str:
        is_stray = "\t" in cell[0] and "\n" in cell[0]  # as in TSV that quotes nothing
        return cell[0] if is_stray else "x" + "\nx" * cell[0].count("\n")

    text = _QUOTED.sub(placeholder, "".join(lines))
    return [line.strip(" \t") for line in text.split("\n")]


def _commonest_separator(bare: str) -> str | None:
    best = max(SEPARATORS, key=bare.count)
    return best if best in bare else None


def likeliest_separator(lines: list[str]) -> str | None:
    """The commonest separator in the first line that has any."""
    return next(filter(None, map(_commonest_separator, _unquoted(lines))), None)


def cells_of(line: str, separator: str | None) -> Row:
    try:
        return [trim(cell) for cell in next(csv.reader([line], delimiter=separator or ",", skipinitialspace=True), [])]
    except csv.Error:
        return []


def is_heading(row: Row) -> bool:
    """Whether most of these cells are what people call their columns."""
    return 2 * sum(bool(_HEADING.fullmatch(cell)) for cell in filled(row)) > len(filled(row)) - (len(filled(row)) > 1)


def heads_baskets(header: Row) -> bool:
    """As `Date, Item 1, Item 2` does, and `Date, Items` above cells with no heading."""
    return (
        len(header) > 1
        and bool(re.fullmatch(r"((item|product)[ _.]?\d+)?", header[-1], re.IGNORECASE))
        and (bool(header[-1]) or not header[-2] or bool(re.match("item|product", header[-2], re.IGNORECASE)))
    )


def is_title(row: Row) -> bool:
    return len(filled(row)) == 1 and bool(_TITLE.search(filled(row)[0]))


def is_a_note(row: Row) -> bool:
    """A cell or two in the corner of a wider sheet, as a title or an export's date is."""
    return len(filled(row)) <= _NOTE_CELLS <= len(row) - 2 and not is_heading(row)


def doubt_separator(lines: list[str], separator: str | None) -> str | None:
    bare = _unquoted(lines)
    votes = Counter(map(_commonest_separator, bare))
    votes.pop(None, None)
    for other, count in votes.most_common(1):
        if other != separator and count > sum(str(separator) in line for line in bare):
            return f"the first lines are split by {separator!r} but most by {other!r}; say which with --separator"
    return None


def doubt_header(rows: list[Row]) -> str | None:
    """Why the first row is probably a header or a title, and not data."""
    if len(rows) < 2:
        return None
    first, rest = rows[0], rows[1:]
    later = Counter(cell for row in rest for cell in set(filled(row)))
    counts_columns = filled(first) == [str(number) for number in range(len(filled(first)))] and len(first) > 2
    if counts_columns and not any(map(_NUMBER_OR_DATE.fullmatch, filled(rest[0])[1:] or ["0"])):
        return "numbers its columns"
    if any(cell in later for cell in first):
        return None
    if is_title(first) or (len(filled(first)) == 1 and is_heading(rest[0])) or _has_notes_above_a_header(rows):
        return "looks like a title"
    same_pattern = {re.sub(r"\d+", "", cell) for cell in later} >= {re.sub(r"\d+", "", cell) for cell in filled(first)}
    if is_heading(first) and not same_pattern:
        return "looks like a header"
    if len(first) < 2 or any(len(row) != len(first) for row in rest) or any(map(_NUMBER_OR_DATE.fullmatch, first)):
        return None
    has_numbers = any(all(_NUMBER_OR_DATE.fullmatch(row[column]) for row in rest) for column in range(len(first)))
    familiar = sum(any(later[cell] > 1 for cell in row) for row in rest)
    stands_out = len(rest) >= 8 and all(first) and familiar >= 0.8 * len(rest) and not same_pattern
    return "looks like a header" if has_numbers or stands_out else None


def _has_notes_above_a_header(rows: list[Row]) -> bool:
    notes = next((place for place, row in enumerate(rows) if len(filled(row)) > _NOTE_CELLS), 0)
    return 0 < notes <= MOST_NOTES and doubt_header(rows[notes:]) is not None


def is_data(first: Row, rows: list[Row]) -> bool:
    """Whether the first row is like those below it: it has a number above numbers, or a value that comes again."""
    rows = [row for row in rows if row != first] or rows
    for index, cell in enumerate(first):
        column = filled([row[index] for row in rows if index < len(row)])
        is_as_long = len(cell) <= max(map(len, column), default=0)  # unlike a year that heads small numbers
        if cell in column or (is_as_long and column and all(map(_NUMBER_OR_DATE.fullmatch, [cell, *column]))):
            return True
    return False
