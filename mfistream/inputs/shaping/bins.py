"""Numbers as ranges, since a latency of its own is never frequent."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise

from mfistream.errors import SettingError
from mfistream.inputs.shaping.numbers import as_amount, as_number

_MANY_VALUES = 150  # more than there are HTTP statuses, or ages
_NAMES_A_THING = re.compile(r"(?i:(^|[\W_])(id|no|number|port|pid|code|zip|key|seq))$|[a-z](I[Dd]|No|Code|Number|Key)$")
_LARGEST_MEASURE = 10**9  # beyond it lie times and serial numbers


class Bins:
    """
    >>> bins = Bins("latency=100,500")
    >>> [bins.item_of("latency", value) for value in ("99.5", "100", "500", "n/a")]
    ['latency<100', '100<=latency<500', 'latency>=500', None]
    """

    def __init__(self, text: str) -> None:
        column, _, listed = text.rpartition("=")
        self.column, self._texts = column.strip(), [cut.strip() for cut in listed.split(",")]
        self._cuts = [cut for cut in map(as_number, self._texts) if cut is not None]
        if not self.column or len(self._cuts) < len(self._texts):
            raise SettingError(f"`bin` takes a column and the numbers to cut it at, like latency=100,500, not {text!r}")
        if any(low >= high for low, high in pairwise(self._cuts)):
            raise SettingError(f"the numbers of `bin` {text!r} must rise, and have no thousands separators")
        self._has_had_a_number, self._other_value = False, ""

    def advice(self) -> str | None:
        if self._has_had_a_number or not self._other_value:
            return None
        return f"`bin` made no ranges, as {self.column} held no plain number but the like of {self._other_value[:60]!r}"

    def item_of(self, label: str, value: str) -> str | None:
        """None if the value is no number."""
        if (number := as_amount(value)) is None:
            self._other_value = value
            return None
        self._has_had_a_number = True
        above, cuts = bisect_right(self._cuts, number), self._texts
        if above in (0, len(cuts)):
            return f"{label}>={cuts[-1]}" if above else f"{label}<{cuts[0]}"
        return f"{cuts[above - 1]}<={label}<{cuts[above]}"


class RawNumbers:
    """Points out, once each, the columns that hold many different numbers."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._seen: defaultdict[str, list[Decimal]] = defaultdict(list)

    def watch(self, item: str) -> None:
        """Each item must come only once."""
        column, _, value = item.rpartition("=")
        numbers = self._seen[column]
        if len(numbers) == _MANY_VALUES or not value[-1:].isdigit() or (number := as_number(value)) is None:
            return
        numbers.append(number)
        if len(numbers) == _MANY_VALUES and _is_a_measure(column, numbers):
            numbers.sort()
            cuts = {Decimal(f"{numbers[len(numbers) * tenths // 10]:.2g}") for tenths in (5, 9)}
            option = f"{column}={','.join(f'{cut:f}' for cut in sorted(cuts))}"
            self._notify(
                f"{column} holds many different numbers, each an item of its own; "
                f"`bin` {option if re.fullmatch(r'[-.,=A-Za-z0-9_]+', option) else repr(option)} makes ranges of them"
            )


def _is_a_measure(column: str, numbers: list[Decimal]) -> bool:
    """A counter or a time only rises."""
    is_named_well = bool(column) and not re.search("[<>=]", column) and not _NAMES_A_THING.search(column)
    return is_named_well and max(numbers) < _LARGEST_MEASURE and numbers != sorted(numbers)
