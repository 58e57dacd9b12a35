"""Counts, shares and sizes as people type them."""

import re
from fractions import Fraction

from mfistream.errors import SettingError

type Share = float | str | Fraction

_COUNT = re.compile(r"(\d{1,18}(?:_\d+)*(?:\.\d+)?)([kKMG]?)")
_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", re.IGNORECASE)
_SHARE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?) ?(%?)")
_LARGEST_COUNT = 10**15


def parse_count(text: str) -> int:
    """
    >>> parse_count("20000"), parse_count("20_000"), parse_count("20K"), parse_count("1.5M")
    (20000, 20000, 20000, 1500000)
    """
    if match := _COUNT.fullmatch(text.strip()):
        count = Fraction(match[1].replace("_", "")) * 1000 ** ["", "K", "M", "G"].index(match[2].upper())
        if count.denominator == 1 and count <= _LARGEST_COUNT:
            return int(count)
    raise SettingError(f"{text!r} is not a count: write it like 20000, 20_000, 20K or 1M")


def parse_span(text: str, name: str) -> int:
    """A count, where a duration would have done too."""
    try:
        return parse_count(text)
    except SettingError:
        raise SettingError(f"{name} is a count like 20000 or 20K, or a duration like 15m or 7d, not {text!r}") from None


def parse_size(text: str) -> int:
    """
    >>> parse_size("100M"), parse_size("1.5GB"), parse_size("1MiB")
    (100000000, 1500000000, 1048576)
    """
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise SettingError(f"{text!r} is not a size: write it like 500M or 2G")
    base = 1024 if "i" in text.lower() else 1000
    return int(Fraction(match[1]) * base ** ["", "K", "M", "G", "T"].index(match[2].upper()))


def parse_share(share: Share) -> Fraction:
    """The exact value meant: a float stands for the simplest fraction that rounds to it.

    >>> parse_share(0.28), parse_share("0.1%"), parse_share(2 / 3)
    (Fraction(7, 25), Fraction(1, 1000), Fraction(2, 3))
    """
    if isinstance(share, Fraction):
        return share
    match = _SHARE.fullmatch(str(share).strip())
    if not match:
        raise SettingError(f"{share!r} is not a share: write it like 0.02 or 2%")
    written = Fraction(match[1]) / (100 if match[2] else 1)
    simplest = written.limit_denominator(1_000_000)
    return simplest if isinstance(share, float) and float(simplest) == share else written


def require_whole(name: str, value: object, least: int = 1) -> int:
    """The value as a plain `int`, also if it is one of NumPy's."""
    if not hasattr(value, "__index__") or not least <= value.__index__() <= _LARGEST_COUNT:
        raise SettingError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value.__index__())


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{share * 100:.2g}%" if share >= 1e-6 else "<0.0001%"
