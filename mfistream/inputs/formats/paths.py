"""Values within nested records."""

from collections.abc import Iterator
from typing import Any

from mfistream.errors import InputError
from mfistream.kernels.inputs.blanks import trim


def follow(value: Any, path: list[str]) -> Any:
    """The value at a dotted path, in any letter case. A number picks from an array; a name goes into each member."""
    if not path:
        return value
    if type(value) is list:
        if path[0].isdecimal():
            return follow(value[int(path[0]) - 1], path[1:]) if 0 < int(path[0]) <= len(value) else None
        found = [follow(member, path) for member in value]
        return [leaf for member in found for _, leaf in leaves(member, "")] or None
    if type(value) is not dict:
        return None
    if path[0] in value:
        return follow(value[path[0]], path[1:])
    for length in range(len(path), 0, -1):  # a key may hold dots of its own
        wanted = ".".join(path[:length]).casefold()
        for key, member in value.items():
            if trim(key).casefold() == wanted:
                return follow(member, path[length:])
    return None


def leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if type(value) is dict:
        for key, member in value.items():
            yield from leaves(member, f"{name}.{key}" if name else key)
    elif type(value) is list:
        for member in value:
            yield from leaves(member, name)
    elif value is not None:
        yield name, value


def text_of(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) in (list, dict):
        raise InputError("it has an array or an object where one value should be (a dotted path reaches inside)")
    return "" if value is None else str(value).lower()
