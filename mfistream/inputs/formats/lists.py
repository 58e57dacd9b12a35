"""A basket in one cell, as pandas, NumPy and JSON write a list: `['tea', 'jam']`, `['tea' 'jam']`, `[1 2]`."""

import json
import re
from contextlib import suppress
lazy import ast

from mfistream.errors import InputError
from mfistream.inputs.shaping.naming import name_of_cell
from mfistream.kernels.inputs.blanks import trim

_CLOSERS = {"]", "}", ")"}
_TEXT = r"""(?:np\.\w+\()?("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\)?"""
_MEMBER = rf"(?:{_TEXT}|nan|None|null|NA|\.\.\.)"
_TEXTS = rf"\s*+(?:{_MEMBER}(?:[,\s]++|\Z))*"
_NUMBERS = r"\s*+-?\d++(?:\.\d*+)?+(?:\s++-?\d++(?:\.\d*+)?+)++\s*+"  # `[1, 2]` may as well be a range
_BRACKETED = re.compile(r"\[(.*)\]|(?:frozenset\()?\{(.*)\}\)?|(?:c|set|frozenset)?\((.*)\)", re.DOTALL)


def _inside(cell: str) -> str | None:
    found = _BRACKETED.fullmatch(trim(cell)) if cell[-1:] in _CLOSERS else None
    return found[found.lastindex or 0] if found else None


def members_of(cell: str) -> list[str] | None:
    """None if the cell is not plainly a list."""
    if (inside := _inside(cell)) is None:
        return None
    if not re.fullmatch(_TEXTS, inside):
        return inside.split() if cell.endswith("]") and re.fullmatch(_NUMBERS, inside) else None
    return [
        _unquoted(member[1]) if member[1] else member[0]
        for member in re.finditer(_MEMBER, inside)
        if member[1] or member[0] == "..."
    ]


def all_members_of(cell: str) -> list[str] | None:
    """Likewise, but a list that was shortened is refused."""
    members = members_of(cell)
    return members and _whole(members)


def names_of_cell(cell: str) -> bytes | list[bytes]:
    members = all_members_of(cell)
    return name_of_cell(cell) if members is None else list(map(name_of_cell, members))


def split_cell(cell: str, between: str) -> list[str]:
    if cell[-1:] not in _CLOSERS:
        return cell.split(between)
    if (members := members_of(cell)) is not None:
        return _whole(members)
    inside = _inside(cell)
    is_one_list = inside is not None and (cell.endswith("]") or not re.search(r"[(){}]", inside))
    return (inside if inside is not None and is_one_list else cell).split(between)


def _whole(members: list[str]) -> list[str]:
    if "..." in members[1:-1]:
        raise InputError("its list was shortened with dots when it was written; save the array's tolist()")
    return members


def _unquoted(member: str) -> str:
    if "\\" in member:
        for decode in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return str(decode(member).encode().decode())  # which refuses half of a surrogate pair
    return member[1:-1]
