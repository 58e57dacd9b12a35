"""Python collections that can be iterated, but would not give transactions."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from mfistream.errors import InputError

_JUDGED_ROWS = 50
_ONE_HOT = "[[name for name, cell in zip(names, row) if cell] for row in table]"


class NotRowsError(InputError, TypeError):
    """What was given is not an iterable of transactions."""


def is_path(given: Any) -> bool:
    return isinstance(given, str | PathLike)


def is_frame(given: Any) -> bool:
    """A Series of lists is none: it has a `dtype`, and is an iterable of transactions."""
    kind = type(given)  # a frame's own attributes include its columns
    has_arrow = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__") or hasattr(kind, "iloc")
    return has_arrow and not hasattr(kind, "dtype")


def require_collected(given: Any) -> None:
    if hasattr(type(given), "collect_schema") and not is_frame(given):
        raise NotRowsError("a lazy frame has no rows yet; give its collect(), or its collect_batches()")
    if hasattr(type(given), "scanner"):
        raise NotRowsError("a dataset has no rows yet; give its scanner().to_reader()")


def as_rows(given: Any) -> Iterable[Any]:
    require_collected(given)
    if is_frame(given):
        raise NotRowsError(
            "a data frame would give its columns, not its rows; use mfistream.mine(frame, ...) or "
            "window.feed(batch) for each batch of mfistream.read(frame, ...), with the command's column options"
        )
    if isinstance(given, str | bytes | PathLike):
        raise NotRowsError("give an iterable of transactions; for a file, that is mfistream.read(path)")
    if isinstance(given, Mapping):
        raise NotRowsError("a dict would give its keys; give its values()")
    if hasattr(given, "dtype") and isinstance(next(iter(given), None), str):
        raise NotRowsError(
            "each transaction is one text, whose letters would be the items; split them, as by .str.split(',')"
        )
    if (hasattr(given, "dtype") or isinstance(given, list | tuple)) and _is_one_hot(given[:_JUDGED_ROWS]):
        raise NotRowsError(f"every value is 0 or 1, which would be the items; name them, as by {_ONE_HOT}")
    rows: Iterable[Any] = given
    return rows


def _is_one_hot(rows: Iterable[Any]) -> bool:
    """Rows of one length, in which an item would be repeated."""
    rows = [row.tolist() if hasattr(row, "dtype") else row for row in rows]
    if len(rows) < 2 or not all(isinstance(row, list | tuple) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    are_flags = all(isinstance(cell, int | float) and cell in (0, 1) for row in rows for cell in row)
    return are_flags and any(len(set(row)) < len(row) for row in rows)
