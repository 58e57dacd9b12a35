"""Items named by shell patterns."""

import re
from array import array
from collections.abc import Collection
from fnmatch import translate
from functools import cached_property
from itertools import compress

from mfistream.kernels.windows.selecting import ids_counted, spell_out
from mfistream.model.batch import Names
from mfistream.model.items import Item, decode_item


class Globs:
    """An item matches if its text fits one of the patterns, or is one: `size [XL]` needs no escaping.

    >>> [Globs.of(["status=5*", 7]).matches(name) for name in (b"status=503", b"status=200", b"7")]
    [True, False, True]
    """

    def __init__(self, patterns: frozenset[str]) -> None:
        self.patterns = patterns

    @classmethod
    def of(cls, items: Item | Collection[Item]) -> Globs:
        return cls(frozenset(map(str, [items] if isinstance(items, Item) else items)))

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __or__(self, other: Globs) -> Globs:
        return Globs(self.patterns | other.patterns)

    @cached_property
    def are_literal(self) -> bool:
        return not any(re.search(r"[*?[]", pattern) for pattern in self.patterns)

    def matches(self, name: bytes) -> bool:
        text = str(decode_item(name))
        return text in self.patterns or (not self.are_literal and bool(self._expression.match(text)))

    def ids_in(self, names: Names, counts: memoryview, least: int) -> memoryview:
        """The matching items whose count is at `least` this."""
        ids = ids_counted(counts, least)
        if "*" in self.patterns:
            return ids
        return memoryview(array("i", compress(ids, map(self.matches, spell_out(names, ids)))))

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.patterns)))
