"""Python values as item names, and back."""

import operator

from mfistream.batch import MAX_ITEM_BYTES
from mfistream.errors import InputError

Item = str | int

# Never part of UTF-8, so it tells the integer 7 from the text "7".
_INTEGER_MARK = b"\xff"


def encode_item(item: Item) -> bytes:
    if isinstance(item, str):
        name = item.encode()
    elif hasattr(item, "__index__") and not isinstance(item, bool):
        name = b"%d%b" % (operator.index(item), _INTEGER_MARK)
    else:
        raise TypeError(f"an item is a str or an int, not {item!r}")
    if not 0 < len(name) <= MAX_ITEM_BYTES:
        raise InputError(f"an item holds 1 to {MAX_ITEM_BYTES:,} bytes, not {len(name):,}")
    return name


def decode_item(name: bytes) -> Item:
    return int(name[:-1]) if name.endswith(_INTEGER_MARK) else name.decode()
