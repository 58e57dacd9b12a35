"""The loops that test each record, which are the same for every format."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cython import cclass, final

from mfistream.model.items import MATCH


@final
@cclass
class Marking:
    """Gives a record's items, and the MATCH too if every test holds of its cell."""

    items_of: Any
    tests: list

    def __init__(
        self, items_of: Callable[[Any], Iterable[Any]], tests: list[tuple[Callable[[Any], str], Callable[[str], bool]]]
    ) -> None:
        self.items_of, self.tests = items_of, tests

    def __call__(self, record: Any) -> Iterable[Any]:
        items = self.items_of(record)
        test: tuple
        for test in self.tests:
            if not test[1](test[0](record)):
                return items
        return [*items, MATCH]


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
