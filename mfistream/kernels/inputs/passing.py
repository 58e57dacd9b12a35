"""The loop that tests each record, which is the same for every format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def passing(
    records: Iterable[Any],
    tests: list[tuple[Callable[[Any], str], Callable[[str], bool]]],
    id_of: Callable[[Any], str] | None,
    rows: Any,
    drop: Callable[[Any], None] | None,
) -> Iterator[Any]:
    """The records for which every test holds of its cell. With ids, `rows.turn_to` hears of each change of id."""
    test: tuple
    last_id: object = None
    for record in records:
        if id_of is not None:
            cell = id_of(record)
            rows.is_first = cell != last_id and rows.turn_to(cell, record)
            last_id = cell
        for test in tests:
            if not test[1](test[0](record)):
                if drop is not None and rows.is_first:
                    drop(record)
                break
        else:
            yield record
