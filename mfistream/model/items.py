"""Python values as item names, and back."""

import re

Item = str | int

MAX_ITEM_BYTES = 4 << 10
# Characters that a terminal would act on, or that would reorder or break the line.
UNSAFE = "\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"

# Never part of UTF-8, so it tells the integer 7 from the text "7".
INTEGER_MARK = b"\xff"

# The item of a transaction that meets `when`. Input cannot give it, as all items are trimmed.
MATCH = b" matches"


def decode_item(name: bytes) -> Item:
    return int(name[:-1]) if name.endswith(INTEGER_MARK) else name.decode()


def printable(text: str) -> str:
    """The text with each unsafe character as its JSON escape."""
    return text if text.isprintable() else re.sub(f"[{UNSAFE}]", lambda match: f"\\u{ord(match[0]):04x}", text)
