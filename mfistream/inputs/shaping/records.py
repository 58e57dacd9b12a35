"""What shaping needs to know of a format's records."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Record = Any
type Getter = Callable[[Record], str]


class Shape(NamedTuple):
    """How to get a transaction out of a record. With no `items`, the record is its own list of items.

    `name_of` turns one of those into an item's name, or several. `tested` has a getter for each condition
    of `where`, and `marked` for each of `when`.
    """

    items: Callable[[Record], Iterable[Any]] | None
    name_of: Callable[[Any], bytes | list[bytes]]
    time: Getter | None
    id: Getter | None
    key: Getter | None
    tested: list[Getter]
    marked: list[Getter]
