"""A key is the values of the `by` columns. As a name, each value is followed by a NUL, so that none is empty."""

from collections.abc import Iterable, Sequence

from mfistream.errors import InputError
from mfistream.model.items import MAX_ITEM_BYTES, printable

type Key = dict[str, str]

END_OF_VALUE = b"\0"
KEY_TOO_LONG = f"its key is longer than {MAX_ITEM_BYTES >> 10} KiB"


def name_of_key(values: Iterable[str]) -> bytes:
    name = b"".join([value.encode() + END_OF_VALUE for value in values])
    if len(name) > MAX_ITEM_BYTES:
        raise InputError(KEY_TOO_LONG)
    return name


def key_named(name: bytes, by: Sequence[str]) -> Key:
    return dict(zip(by, name.decode().split("\0"), strict=False))


def key_order(name: bytes) -> list[tuple[int, int, bytes, bytes]]:
    """As items are ordered: whole numbers by value, and then the rest by code point."""
    values = name.split(END_OF_VALUE)[:-1]
    return [
        (0, len(digits := value.lstrip(b"0")), digits, value) if value.isdigit() else (1, 0, value, b"")
        for value in values
    ]


def described(key: Key) -> str:
    """
    >>> described({"Store": "Leeds", "Till": ""})
    'Store=Leeds, Till='
    """
    return printable(", ".join(f"{column}={value}" for column, value in key.items()))
