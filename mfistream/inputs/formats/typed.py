"""The typed cells of a spreadsheet or a Parquet file, as a clean text file would spell them."""

import math
from datetime import date, time, timedelta
from decimal import Decimal

from mfistream.kernels.inputs.getters import number_as_text


def as_plain(value: object) -> str | None:
    """
    >>> [as_plain(value) for value in (17850.0, 2.5, math.nan, True, date(2024, 3, 4), Decimal("3.00"))]
    ['17850', '2.5', None, 'true', '2024-03-04', '3']
    """
    if value is None or type(value) is str:
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else number_as_text(repr(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return as_plain(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal):
        return number_as_text(f"{value:f}")
    return str(value).lower() if isinstance(value, bool) else str(value)
