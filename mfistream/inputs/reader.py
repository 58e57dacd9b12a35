"""What every format's reader is, and what the readers of one run share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from os.path import splitext
from typing import TYPE_CHECKING, Any

from mfistream.batch import Batch, Names
from mfistream.errors import BadLineError, InputError, MisreadError, SettingError
from mfistream.files import split_compression
from mfistream.inputs.lines import Block
from mfistream.inputs.naming import Naming
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.sources import display_name
from mfistream.kernels.tokenise import Tokeniser

if TYPE_CHECKING:
    from mfistream.inputs.groups import Groups
    from mfistream.inputs.times import TimeParser

# A reader's module is imported only when its format is read.
READERS = {
    "fimi": "mfistream.inputs.fimi:FimiReader",
    "ibm": "mfistream.inputs.ibm:IbmReader",
    "csv": "mfistream.inputs.csv:CsvReader",
    "jsonl": "mfistream.inputs.jsonl:JsonReader",
}
_BY_EXTENSION = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".ibm": "ibm"}


class Context:
    """The settings, and what is learnt or counted across all of a run's files."""

    def __init__(
        self, settings: InputSettings, groups: Groups | None, notify: Callable[[str], None], clock: Callable[[], float]
    ) -> None:
        self.settings, self.groups, self.notify, self._clock = settings, groups, notify, clock
        self._naming = Naming(settings, notify)
        self._last_names: tuple[Names, Names] | None = None
        self.tokeniser = Tokeniser(settings.keep_empty)
        self.skipped = 0
        self.first_skipped = ""

    @cached_property
    def times(self) -> TimeParser:
        from mfistream.inputs.times import TimeParser

        return TimeParser(self.settings.time_format, self.settings.timezone, self._clock)

    def named(self, batch: Batch) -> Batch:
        """The batch with its items' final names."""
        names = batch.transactions.names
        if not self._last_names or self._last_names[0] is not names:  # the parts of a block share theirs
            self._last_names = names, self._naming.apply(names)
        return batch._replace(transactions=batch.transactions._replace(names=self._last_names[1]))


class Reader(ABC):
    """Turns the blocks of one input into batches. Before it raises, it yields all that came earlier."""

    def __init__(self, context: Context, source: str) -> None:
        self.context, self.settings, self.source = context, context.settings, source
        # Where a record starts that the last block did not finish.
        self.unfinished: int | None = None

    @abstractmethod
    def read(self, block: Block) -> Iterator[Batch]: ...

    def check(self) -> None:  # noqa: B027
        """The input is at its end for now: raise if, on what little there was, it is probably misread."""

    def progress(self) -> dict[str, Any]:
        return {}

    def resume(self, progress: dict[str, Any]) -> None:  # noqa: B027
        pass

    def reject(self, line: int, cause: str | InputError) -> None:
        """Stop at a bad line, or count it as skipped."""
        if isinstance(cause, MisreadError):
            raise self.misread(line, str(cause)) from None
        if self.settings.on_error == "stop":
            raise BadLineError(self.source, line, str(cause)) from None
        self.context.skipped += 1
        self.context.first_skipped = self.context.first_skipped or f"{self.source}, line {line}: {cause}"

    def misread(self, line: int, cause: str) -> MisreadError:
        return MisreadError(f"{self.source}, line {line}: {cause}")


def format_of(path: str, settings: InputSettings) -> str:
    extension = splitext(split_compression(path)[0])[1].lower()
    name = settings.input or _BY_EXTENSION.get(extension, "fimi")
    if name not in READERS:
        raise SettingError(f"`input` is one of {', '.join(READERS)}, not {name!r}")
    misplaced = [] if name == "csv" else settings.given(csv_only=name == "jsonl")
    if name in ("fimi", "ibm") and not (settings.time_column or "1").replace(",", "").isdecimal():
        misplaced.append("time_column")
    if misplaced:
        formats = "csv" if misplaced[0] in settings.given(csv_only=True) else "csv or `input` jsonl"
        raise SettingError(
            f"{display_name(path)} is read as {name}, which has no use for that `{misplaced[0]}`: add `input` {formats}"
        )
    return name


def reader_for(name: str, context: Context, source: str) -> Reader:
    module, _, kind = READERS[name].partition(":")
    reader: Reader = getattr(import_module(module), kind)(context, source)
    return reader
