"""A basket in one cell, as pandas, NumPy and JSON write a list: `['tea', 'jam']`, `['tea' 'jam']`, `[1, 2]`."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from mfistream.inputs.shaping.naming import name_of_cell, trim

_MEMBER = re.compile(r"""(?:np\.\w+\()?("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++(?:\.\d*+)?+|nan|None|null)\)?""")
_LIST = re.compile(rf"(?:\[|(?:frozenset\()?\{{|\((?=['\"]))\s*+(?:{_MEMBER.pattern}[,\s]*+)*+[\]}})]*+")


def members_of(cell: str) -> list[str] | None:
    """None if the cell is no such list."""
    if not cell.endswith(("]", "}", ")")) or not _LIST.fullmatch(cell):
        return None
    return [_unquoted(member) for member in _MEMBER.findall(cell) if member not in ("nan", "None", "null")]


def names_of_cell(cell: str) -> bytes | list[bytes]:
    members = members_of(trim(cell)) if cell.endswith(("]", "}", ")")) else None
    return name_of_cell(cell) if members is None else list(map(name_of_cell, members))


def split_cell(cell: str, between: str) -> list[str]:
    if (members := members_of(cell)) is not None:
        return members
    return (cell[1:-1] if cell.startswith("[") and cell.endswith("]") else cell).split(between)


def _unquoted(member: str) -> str:
    if member[0] not in "\"'":
        return member
    if "\\" in member:
        import ast

        for decode in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return str(decode(member).encode().decode())  # which refuses half of a surrogate pair
    return member[1:-1]
