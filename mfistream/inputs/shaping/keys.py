"""The keys of the transactions being collected."""

from __future__ import annotations

from array import array

from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import as_read, trim
from mfistream.model.batch import Keys, Names
from mfistream.model.keys import name_of_key


class KeyColumn:
    """A key comes as its cells, with NULs between them. Its values are spelled as items would be."""

    def __init__(self, settings: InputSettings) -> None:
        self._ignore_case, self._width = settings.ignore_case, len(settings.by)
        self.ids = array("i")
        self._known: dict[str, int] = {}
        self._names: list[bytes] = []

    def id_of(self, cells: str) -> int:
        """Valid until the next `take`."""
        if (known := self._known.get(cells)) is None:
            self._names.append(self.name_of(cells))
            known = self._known[cells] = len(self._names) - 1
        return known

    def name_of(self, cells: str) -> bytes:
        values = cells.split("\0", self._width - 1)
        return name_of_key(trim(as_read(value.replace("\0", ""), self._ignore_case)) for value in values)

    def take(self) -> Keys:
        keys = Keys(Names.of(self._names), memoryview(self.ids))
        self.ids, self._known, self._names = array("i"), {}, []
        return keys
