"""The keys of the transactions being collected."""

from array import array

from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import as_read
from mfistream.kernels.inputs.blanks import trim
from mfistream.model.batch import Keys, Names
from mfistream.model.keys import name_of_key

_MOST_REMEMBERED = 1 << 12


class KeyColumn(dict[str, int]):
    """Gives the id, until the next `take`, of a key's cells with NULs between them. They are spelled as items are."""

    def __init__(self, settings: InputSettings) -> None:
        self._ignore_case, self._width = settings.ignore_case, len(settings.by)
        self.ids = array("i")
        self._names: list[bytes] = []

    def __missing__(self, cells: str) -> int:
        values = cells.split("\0", self._width - 1)
        self._names.append(name_of_key([trim(as_read(value.replace("\0", ""), self._ignore_case)) for value in values]))
        self[cells] = len(self._names) - 1
        return len(self._names) - 1

    def take(self) -> Keys:
        keys, self.ids = Keys(Names.of(self._names), memoryview(self.ids)), array("i")
        if len(self) > _MOST_REMEMBERED:
            self.clear()
            self._names = []
        return keys
