"""Numbers as text."""

import cython
from cython import Py_ssize_t as Index, double, longlong as Long, uchar as Byte, ulonglong as Word
from cython import cast, declare
from cython.cimports.libc.math import floor, log10

ZERO = declare(cython.const[Byte], 48)
POINT = declare(cython.const[Byte], 46)
MINUS = declare(cython.const[Byte], 45)
EXPONENT = declare(cython.const[Byte], 101)


def write_digits(text: Byte[::1], value: Long, digits: Index, at: Index) -> Index:
    """Write a whole number, with zeros in front if it has fewer than `digits`."""
    length: Index = 1 + (value > 9) + (value > 99) + (value > 999)
    bound: Long = 10_000
    while value >= bound:
        length += 1
        bound *= 10
    length = max(length, digits)
    rest: Word = value  # unsigned, which divides in fewer steps
    for place in range(length - 1, -1, -1):
        text[at + place] = ZERO + rest % 10
        rest //= 10
    return at + length


def write_decimal(text: Byte[::1], value: double, at: Index) -> Index:
    """Six decimal places, or six significant digits where that shows more; no trailing zeros."""
    if value < 0:
        text[at] = MINUS
        at += 1
        value = -value
    scale: Long = 1_000_000
    places: Index = 6
    while 0 < value * scale < 99_999.5 and places < 18:
        scale *= 10
        places += 1
    scaled = cast(Long, value * scale + 0.5)
    whole: Long = scaled // scale if scaled >= scale else 0
    at = write_digits(text, whole, 1, at)
    text[at] = POINT
    at = write_digits(text, scaled - whole * scale, places, at + 1)
    while text[at - 1] == ZERO and text[at - 2] != POINT:
        at -= 1
    return at


def write_chance(text: Byte[::1], value: double, at: Index) -> Index:
    """A small one takes an exponent, as in 1.5e-20, and one that is too small for most programs to hold is 0."""
    if not 1e-300 <= value < 1e-4:
        return write_decimal(text, value if value >= 1e-4 else 0, at)
    places = cast(Long, -floor(log10(value * (1 + 5e-8))))  # 9.9999999 is rounded to 10
    at = write_decimal(text, value * 10.0 ** cast(double, places), at)
    text[at], text[at + 1] = EXPONENT, MINUS
    return write_digits(text, places, 1, at + 2)


def as_text(value: double, is_chance: bool) -> bytes:
    text: Byte[::1] = bytearray(48)
    return bytes(text[: write_chance(text, value, 0) if is_chance else write_decimal(text, value, 0)])
