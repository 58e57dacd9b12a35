"""What every format's reader is, and which one an input gets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from os.path import splitext
from typing import Any

from mfistream.compression import split_compression
from mfistream.errors import BadLineError, InputError, MisreadError, SettingError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.files.sources import display_name
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import trim
from mfistream.inputs.shaping.questions import DoubtError
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.model.batch import Batch

# A reader's module is imported only when its format is read.
READERS = {
    "fimi": "mfistream.inputs.formats.fimi:FimiReader",
    "ibm": "mfistream.inputs.formats.ibm:IbmReader",
    "csv": "mfistream.inputs.formats.csv:CsvReader",
    "jsonl": "mfistream.inputs.formats.jsonl:JsonReader",
}
_BY_EXTENSION = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".ibm": "ibm"}


class BadLines:
    """What a run does at a line that it cannot read."""

    def __init__(self, skip: bool, is_scouting: bool = False) -> None:
        self._skip, self._is_scouting = skip, is_scouting
        self.skipped = 0
        self._first = ""

    def stops_at(self, cause: str | InputError) -> bool:
        return not (self._is_scouting or (self._skip and not isinstance(cause, MisreadError | DoubtError)))

    def reject(self, source: str, line: int, cause: str | InputError) -> None:
        if not self.stops_at(cause):
            self.skipped += 1
            self._first = self._first or f"{source}, line {line}: {cause}"
        elif isinstance(cause, DoubtError):
            raise DoubtError(cause.question, line) from None
        elif isinstance(cause, MisreadError):
            raise MisreadError(f"{source}, line {line}: {cause}", line) from None
        else:
            raise BadLineError(source, line, str(cause)) from None

    def summary(self) -> str | None:
        lines = f"{self.skipped:,} bad line{'' if self.skipped == 1 else 's'}"
        return f"skipped {lines}; the first was {self._first}" if self.skipped else None


class Reader(ABC):
    """Turns the blocks of one input into batches. Before it raises, it yields all that came earlier."""

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        self.shaper, self.settings, self.bad_lines, self.source = shaper, shaper.settings, bad_lines, source
        # Where a record starts that the last block did not finish, and what would finish it.
        self.unfinished: int | None = None
        self.awaited = b'"'

    @abstractmethod
    def read(self, block: Block) -> Iterator[Batch]: ...

    def check(self) -> None:  # noqa: B027
        """The input is at its end for now: raise if, on what little there was, it is probably misread."""

    def checkpoint(self) -> Any:
        """A record of the reader's own type."""
        return {}

    def restore(self, state: Any) -> None:  # noqa: B027
        pass

    def reject(self, line: int, cause: str | InputError) -> None:
        """Stop at a bad line, or count it as skipped."""
        self.bad_lines.reject(self.source, line, cause)

    def misread(self, line: int, cause: str) -> MisreadError:
        """For a verdict on lines that have already been taken, so that no run could go on from one of them."""
        return MisreadError(f"{self.source}, line {line}: {cause}")


class RecordReader(Reader):
    """A reader of records with named columns, which the shaper filters, times and groups."""

    @abstractmethod
    def getter(self, column: str) -> Getter: ...

    def shape(
        self, items: Callable[[Record], Iterable[Any]] | None, name_of: Callable[[Any], bytes | list[bytes]]
    ) -> Shape:
        time = self._joined(self.settings.time_columns, " ")
        ids, key = (self._joined(columns, "\0") for columns in (self.settings.id_column, self.settings.by))
        tested = [self.getter(each.column) for each in self.shaper.filter.conditions]
        return Shape(items, name_of, time, ids, key, tested, list(map(self.getter, self.marked_columns)))

    @property
    def marked_columns(self) -> list[str]:
        """Those of `when`. They give no items, which would only restate it."""
        return [each.column for each in self.shaper.filter.marks]

    def fail(self, line: int, cause: str | InputError) -> Iterator[Batch]:
        if self.bad_lines.stops_at(cause):
            yield from self.shaper.batches(self.source)
        self.reject(line, cause)

    def _joined(self, columns: Iterable[str], between: str) -> Getter | None:
        getters = list(map(self.getter, columns))
        if len(getters) < 2:
            return getters[0] if getters else None
        return lambda record: between.join([trim(get(record)) for get in getters])


def format_of(path: str, settings: InputSettings) -> str:
    unrotated = split_compression(path)[0].rstrip("0123456789._T:-")  # as of sales.csv.1
    extension = splitext(unrotated)[1].lower()
    name = settings.input or _BY_EXTENSION.get(extension, "fimi")
    if name not in READERS:
        raise SettingError(f"`input` is one of {', '.join(READERS)}, not {name!r}")
    misplaced = [] if name == "csv" else settings.given(csv_only=name == "jsonl")
    if name in ("fimi", "ibm") and not (settings.time_column or "1").replace(",", "").isdecimal():
        misplaced.append("time_column")
    if name in ("fimi", "ibm") and not ",".join(settings.by or "1").isdecimal():
        misplaced.append("by")
    if misplaced:
        formats = "csv" if misplaced[0] in settings.given(csv_only=True) else "csv or `input` jsonl"
        raise SettingError(
            f"{display_name(path)} is read as {name}, which has no use for that `{misplaced[0]}`: add `input` {formats}"
        )
    return name


def reader_for(name: str, shaper: Shaper, bad_lines: BadLines, source: str) -> Reader:
    module, _, kind = READERS[name].partition(":")
    reader: Reader = getattr(import_module(module), kind)(shaper, bad_lines, source)
    return reader
