"""Signs, in the first rows of a file, that its cells are not all items. Each doubt comes with its remedy."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from mfistream.inputs.shaping.naming import shown

type Row = list[str]

NUMBER_OR_DATE = r"[-+]?\d[\d.,:/ T+Z-]*"
_ID = r"([^\d=]{0,12}?)(\d[\d.:/ TZ+-]*|[0-9a-f-]{32,36})"
_ID_HEADING = r"(?i)t?id|(order|trans(action)?|invoice|basket|customer|user|receipt)[ _-]?(id|no\.?|number)?"


def filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def one_item_a_row(rows: list[Row]) -> str | None:
    """The options that group these rows, if runs of them share an id."""
    width = len(rows[0]) if len(set(map(len, rows))) == 1 else 0
    layouts = [([0, 1], 2)] if width == 3 else []
    layouts += [([key], item) for key in range(width) for item in range(width) if key != item]
    columns = list(zip(*rows, strict=True)) if width else []
    for keys, item in sorted(layouts, key=lambda layout: _are_ids(columns[layout[1]])):
        if _are_grouped([columns[key] for key in keys], columns[item]):
            return f"--id-column {','.join(str(key + 1) for key in keys)} --item-column {item + 1}"
    return None


def _are_ids(cells: tuple[str, ...]) -> bool:
    return all(re.fullmatch(_ID, cell) for cell in cells)


def _are_grouped(keys: list[tuple[str, ...]], items: tuple[str, ...]) -> bool:
    ids = list(zip(*keys, strict=True))
    runs = [key for key, _ in groupby(ids)]
    if not (1 < len(runs) == len(set(runs)) <= 0.8 * len(ids) and all(map(_are_ids, keys))):
        return False
    if len(set(zip(ids, items, strict=True))) < 0.9 * len(ids):
        return False
    if (len(keys) == 2 and keys[0] == keys[1]) or not any(map(str.isdigit, "".join(items))):
        return True
    # Numbers on both sides could be short baskets in sorted order, or a counter of lines.
    are_apart = set(items).isdisjoint(keys[-1]) or any(map(str.__eq__, keys[-1], items, strict=True))
    return len(set(items)) < len(items) and len(ids) >= (4 if are_apart else 8)


def doubt_ids(rows: list[Row], header: Row | None) -> str | None:
    """Why some column probably holds ids, times or amounts."""
    rows = [row for row in rows if row[0]]
    is_named = bool(header and rows and re.fullmatch(_ID_HEADING, header[0]))
    columns = sorted({*[0] * (is_named or _starts_with_ids(rows)), *_numeric_columns(rows)})
    grouping = one_item_a_row(rows) if len(rows) >= 3 and (columns or len(rows[0]) <= 3) else None
    if not (columns or grouping):
        return None
    first = columns[0] if columns else 0
    numbers = ",".join(str(column + 1) for column in columns or [0])
    doubt = (
        f"column {first + 1} ({', '.join(shown(row[first]) for row in rows[:2])}, ...) looks like ids, times or amounts"
    )
    if grouping:
        return f"{doubt}, with one item a row; give {grouping}, or --skip-columns 0 to count every cell"
    return (
        f"{doubt}, not items; give --skip-columns {numbers} to leave that out, or --skip-columns 0 to count it. "
        "If each row is one item, give its --id-column and --item-column"
    )


def _starts_with_ids(rows: list[Row]) -> bool:
    ids = [re.fullmatch(_ID, row[0]) for row in rows]
    others = [cell for row in rows for cell in filled(row[1:])]
    if len(rows) < 3 or not others or not all(ids):
        return False
    prefixes = {match[1] for match in ids if match}
    alike = sum(bool((match := re.fullmatch(_ID, cell)) and match[1] in prefixes) for cell in others)
    numbers = [int(match[2]) for match in ids if match and match[2].isdecimal() and len(match[2]) < 19]
    counts_up = (
        len(rows) >= 5 and len(numbers) == len(rows) and numbers == list(range(numbers[0], numbers[0] + len(rows)))
    )
    return len(prefixes) <= 2 and (counts_up or _has_a_text_column(rows) or 10 * alike < len(others))


def _has_a_text_column(rows: list[Row]) -> bool:
    if len(set(map(len, rows))) != 1:
        return False
    return any(all(cell and not re.fullmatch(_ID, cell) for cell in column) for column in zip(*rows, strict=True))


def _numeric_columns(rows: list[Row]) -> Iterator[int]:
    """In a table, the columns of numbers that stand beside one of text."""
    if len(rows) >= 3 and _has_a_text_column(rows):
        for index, column in enumerate(zip(*rows, strict=True)):
            if all(re.fullmatch(NUMBER_OR_DATE, cell) for cell in column):
                yield index


def doubt_baskets(rows: list[Row]) -> str | None:
    cells = [cell for row in rows for cell in filled(row)]
    if len(rows) < 3:
        return None
    if len(cells) > 2 * len(rows) and {cell.lower() for cell in cells} <= {"0", "1", "true", "false"}:
        return "every cell is true or false; give --one-hot (it needs a header), or --separator to count them as items"
    if len(cells) == len(rows) and 3 * sum(" " in cell and not re.search("[,;|[]", cell) for cell in cells) > 2 * len(
        cells
    ):
        return "no row has a separator but most have spaces; give --input fimi to split at them, or --separator ,"
    return None


def doubt_lists(cells: list[str], are_alone: bool) -> str | None:
    """Why these cells probably hold several items each. They `are_alone` if each is all that its transaction has."""
    for separator in ",;|":
        lists = [cell for cell in cells if separator in cell.strip(separator + " ")]
        if 4 * len(lists) > len(cells) and (are_alone or _parts_move(cells, separator)):
            return (
                f"cells hold lists, like {shown(lists[0])}; give --item-separator '{separator}' to split them, "
                "or --item-separator none if each is one item"
            )
    return None


def _parts_move(cells: list[str], separator: str) -> bool:
    """In names such as `Tea, green` a word keeps its place. In lists it does not."""
    places = defaultdict(set)
    for cell in cells:
        for place, part in enumerate(cell.split(separator)):
            places[part.strip()].add(place)
    return any(len(each) > 1 for part, each in places.items() if part)


def doubt_quantities(name: str, cells: list[str]) -> str | None:
    """Why a one-hot column is probably no item."""
    amounts = [cell for cell in cells if re.fullmatch(r"\d[\d.,]*", cell) and not re.fullmatch(r"[01]([.,]0*)?", cell)]
    is_never_absent = len(cells) >= 3 and all(cell.strip("0.,") for cell in cells[1:])
    if amounts and (re.fullmatch(_ID_HEADING, name) or (is_never_absent and 2 * len(amounts) > len(cells))):
        return f"{shown(name)} looks like ids or amounts; leave it out with --skip-columns, or give --skip-columns 0"
    return None
