"""Most lines of a busy log have the time of the line before, but for a fraction of a second."""

from cython import Py_ssize_t as Index, bint
from cython import cclass, final


@final
@cclass
class SameSecond:
    before: str
    after: str
    length: Index

    def __init__(self) -> None:
        self.length = -1

    def become(self, text: str, start: Index, stop: Index) -> None:
        """Any digits may stand for those from `start` to `stop`."""
        self.before, self.after, self.length = text[:start], text[stop:], len(text)

    def holds(self, text: str) -> bint:
        if len(text) != self.length or not (text.startswith(self.before) and text.endswith(self.after)):
            return False
        for at in range(len(self.before), self.length - len(self.after)):
            if not "0" <= text[at] <= "9":
                return False
        return True
