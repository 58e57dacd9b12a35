"""Numbers as spreadsheets write them."""

import re
from decimal import Decimal

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,}|([ '\u2019\xa0\u202f]\d{3})+(\.\d+)?)")
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,})|\d{1,3}([. \xa0\u202f]\d{3})+,\d+)")
_CURRENCY = re.compile(
    r"\s*([A-Z]{0,2}\$|[¢-¥₠-₿%]|(?<![A-Za-z])(EUR|USD|GBP|CHF|AUD|CAD|SEK|NOK|DKK|PLN|kr|zł|Kč)(?![A-Za-z]))\s*"
)
_THOUSANDS_BY_COMMA = re.compile(r"[-+(]?[$£¥₹]\s?\d{1,3},\d{3}\)?")


def as_number(text: str) -> Decimal | None:
    """The number that a cell spells in one way only: `1,234` could be either of two.

    >>> as_number("2,55"), as_number("1,234.5"), as_number("1,234")
    (Decimal('2.55'), Decimal('1234.5'), None)
    """
    if _PLAIN.fullmatch(text):
        return Decimal(text)
    text = text.replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2", text)  # as accountants write it
    if _DECIMAL_COMMA.fullmatch(text):
        text = re.sub(r"[^-+\d,]", "", text).replace(",", ".")
    elif _GROUPED.fullmatch(text):
        text = re.sub(r"[^-+\d.]", "", text)
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def as_amount(text: str) -> Decimal | None:
    """A number, with or without one sign of a currency or of per cent.

    >>> as_amount("0,90 €"), as_amount("-$1,200"), as_amount("12%")
    (Decimal('0.90'), Decimal('-1200'), Decimal('12'))
    """
    if _PLAIN.fullmatch(text):
        return Decimal(text)
    if _THOUSANDS_BY_COMMA.fullmatch(text):
        text = text.replace(",", "")
    bare = _CURRENCY.sub("", text, count=1)
    if bare != text and not re.search("[$£%]", text) and re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", bare):
        return None  # 1.200 € is twelve hundred to most who write it
    return as_number(bare) if not re.search(rf"\d{_CURRENCY.pattern}\d", text) else None
