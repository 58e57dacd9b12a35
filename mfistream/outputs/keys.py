"""A key's values in a file name or a spreadsheet's cell, where they must stay plain text."""

import re
lazy from hashlib import sha256

from mfistream.model.items import printable
from mfistream.model.keys import Key

_LONGEST_NAME = 160


def as_file_name(key: Key) -> str:
    """No two keys give the same name, and none is hidden, taken for an option, or leads to another folder.

    >>> [as_file_name({"Store": value}) for value in ("Leeds", "../a b", "", "-x", "100%")]
    ['Leeds', '%2E.%2Fa%20b', '%', '%2Dx', '100%25']
    """
    name = ",".join(re.sub(r"^[.-]|[^\w.-]", _escaped, value) or "%" for value in key.values())
    if len(encoded := name.encode()) > _LONGEST_NAME:
        return f"{encoded[: _LONGEST_NAME - 33].decode(errors='ignore')}~{sha256(encoded).hexdigest()[:32]}"
    return name


def _escaped(character: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in character[0].encode())


def as_cell(value: str, between: str = ",") -> str:
    """An apostrophe goes before whatever could start a formula, also for a spreadsheet that splits at semicolons.

    >>> as_cell("Leeds"), as_cell("=1+1"), as_cell('a,"b",c'), as_cell("-5")
    ('Leeds', "'=1+1", '"a,""b"",c"', '-5')
    """
    text = printable(value)
    if not re.fullmatch(r"-\d+(\.\d+)?", text):
        text = re.sub(r"""(^|;)(?=[ "]*[=+@'-])""", r"\1'", text)
    return '"{}"'.format(text.replace('"', '""')) if re.search(f'[{between}"]', text) else text
