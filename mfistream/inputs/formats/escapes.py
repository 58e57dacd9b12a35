"""The backslash escapes that servers and loggers write."""

import re

_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|u[dD][89abAB]..\\u[dD][c-fC-F]..|u[0-9a-fA-F]{4}|[^x])")
_OF_BYTES = re.compile(rb"\\(x[0-9a-fA-F]{2}|\\)")
_LETTERS = dict(zip(b"abtnvfr\"'\\/%", b"\a\b\t\n\v\f\r\"'\\/%", strict=True))


def unescaped(text: str, only_bytes: bool = False) -> str:
    r"""Bytes that are not UTF-8 stay as their escapes, as does an escape that is not known.

    >>> unescaped(r'caf\xc3\xa9 \"\u00e9\" \xff \q')
    'café "é" \\xff \\q'
    """
    return (_OF_BYTES if only_bytes else _ESCAPE).sub(_meant, text.encode()).decode(errors="backslashreplace")


def _meant(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    if len(code) == 1:
        return bytes([_LETTERS[code[0]]]) if code[0] in _LETTERS else escape[0]
    try:
        digits = bytes.fromhex(code[1:].replace(b"\\u", b"").decode())
        meant = digits if code.startswith(b"x") else digits.decode("utf-16-be").encode()
    except ValueError:
        return escape[0]
    return escape[0] if meant == b"\0" else meant  # a NUL would end a key
