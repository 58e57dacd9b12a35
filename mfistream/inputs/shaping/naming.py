"""From the text in a file to the names of items."""

import re
import unicodedata
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

from mfistream.errors import InputError
from mfistream.inputs.settings import InputSettings
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.windows.offsets import progression
from mfistream.kernels.windows.selecting import spell_out
from mfistream.kernels.windows.vocabulary import Vocabulary
from mfistream.model.batch import Batch, Names
from mfistream.model.items import MATCH, MAX_ITEM_BYTES
lazy from mfistream.inputs.shaping import bins
lazy from mfistream.inputs.shaping.bins import RawNumbers

ITEM_TOO_LONG = f"an item is longer than {MAX_ITEM_BYTES >> 10} KiB"

_MISSING_VALUES = ("none", "null", "na", "nan")
_MOST_WATCHED = 20_000


def tidy(text: str) -> str:
    """Text that looks the same, made the same: accents composed, no-break spaces plain, no colour codes."""
    if text.isascii() and "\x1b" not in text:
        return text
    return unicodedata.normalize("NFC", re.sub(r"\x1b\[[\d;]*m", "", text).replace("\xa0", " "))


def fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def plain(name: str) -> str:
    """A column's name as it is matched: in any letter case, and however its words are spaced."""
    return " ".join(fold(tidy(name)).replace("_", " ").split())


def as_read(item: str, ignore_case: bool) -> str:
    """An item that was typed, as it would be called had it been in the input."""
    return fold(tidy(item)) if ignore_case else tidy(item)


def name_of_cell(cell: str) -> bytes:
    name = trim(tidy(cell)).encode()
    if len(name) > MAX_ITEM_BYTES:
        raise InputError(ITEM_TOO_LONG)
    return name


def shown(text: str) -> str:
    """A value as a message quotes it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


class Naming:
    """Folds case and drops excluded items, and points out names that probably need one or the other."""

    def __init__(self, settings: InputSettings, notify: Callable[[str], None]) -> None:
        self._ignore_case, self._notify = settings.ignore_case, notify
        globs = [as_read(glob, settings.ignore_case) for glob in settings.exclude]
        self._excluded = re.compile("|".join(map(translate, globs))) if globs else None
        self._renamed = lru_cache(1 << 16)(self._rename)
        self._watched = Vocabulary()
        self._spellings: dict[str, str] = {}
        self._noticed: set[str] = set()
        self._last: tuple[Names, Names] | None = None
        self._numbers: RawNumbers | None = None
        if settings.columns or settings.every_column:
            self._numbers = bins.RawNumbers(notify)

    def apply(self, batch: Batch) -> Batch:
        """The batch with its items' final names."""
        names = batch.transactions.names
        if not self._last or self._last[0] is not names:  # the parts of a block share theirs
            self._last = names, self._final(names)
        return batch._replace(transactions=batch.transactions._replace(names=self._last[1]))

    def _final(self, names: Names) -> Names:
        if self._ignore_case or self._excluded:
            names = Names.of(list(map(self._renamed, names.each())))
        if (known := self._watched.size) < _MOST_WATCHED:
            self._watched.intern_spans(names.text, names.starts[: _MOST_WATCHED + 1], 1)
            watched = self._watched.names()
            self._watch(list(map(bytes.decode, spell_out(watched, progression(known, 1, watched.size - known, 0)))))
        return names

    def _rename(self, name: bytes) -> bytes:
        text = fold(name.decode()) if self._ignore_case else name.decode()
        return b"" if self._excluded and self._excluded.match(text) and name != MATCH else text.encode()

    def _watch(self, names: list[str]) -> None:
        for name, folded in zip(names, map(fold, names), strict=True):
            if self._numbers:
                self._numbers.watch(name)
            if folded.endswith(_MISSING_VALUES) and (value := folded.rpartition("=")[2]) in _MISSING_VALUES:
                glob = name if value == folded else f"'*={name[-len(value) :]}'"
                self._notice(
                    "missing", f"{shown(name)} counts as an item; if it marks a missing value, add --exclude {glob}"
                )
            if (other := self._spellings.setdefault(folded, name)) != name:
                self._notice(
                    "case", f"{shown(other)} and {shown(name)} are different items; --ignore-case makes them one"
                )

    def _notice(self, kind: str, message: str) -> None:
        if kind not in self._noticed:
            self._noticed.add(kind)
            self._notify(message)
