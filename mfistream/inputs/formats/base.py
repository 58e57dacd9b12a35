"""What every format's reader is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from mfistream.errors import BadLineError, InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.files.sources import CHUNK_BYTES
from mfistream.inputs.settings import is_derived
from mfistream.inputs.shaping.questions import DoubtError
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.getters import Parsed
from mfistream.model.batch import Batch
from mfistream.model.duration import as_datetime, time_zone

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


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

    format: str | None = None  # if it has had to find that out
    chunk_bytes = CHUNK_BYTES

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        self.shaper, self.settings, self.bad_lines, self.source = shaper, shaper.settings, bad_lines, source
        # Where a record starts that the last block did not finish, and what would finish it.
        self.unfinished: int | None = None
        self.awaited = b'"'

    @abstractmethod
    def read(self, block: Block) -> Iterator[Batch]: ...

    def column_names(self) -> list[str]:
        """As far as they are known."""
        return []

    def own_time(self) -> list[str]:
        """The columns that hold the format's own time, if it has them."""
        return []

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

    @contextmanager
    def judging(self, line: int) -> Iterator[None]:
        """For what concerns the input as a whole. If that has to be read ahead, reading goes on from `line`."""
        try:
            yield
        except DoubtError as doubt:
            raise DoubtError(doubt.question, line) from None
        except MisreadError as error:
            raise self.misread(1, str(error)) from None


class RecordReader(Reader):
    """A reader of records with named columns, which the shaper filters, times and groups."""

    @abstractmethod
    def getter(self, column: str) -> Getter: ...

    def column(self, name: str) -> Getter:
        """One of the input's own, or one that is derived from the time."""
        if not is_derived(name):
            return self.getter(name)
        time_of, parse, zone = (
            self._joined(self.settings.time_columns, " "),
            self.shaper.times.parse,
            time_zone(self.settings.timezone),
        )
        if not time_of:
            raise MisreadError(f"{name} comes from the time: name that with --time-column")

        @lru_cache(1 << 10)
        def part_of(minute: int) -> str:
            time = as_datetime(60 * minute, zone)
            return str(time.hour) if name.lower() == "@hour" else _WEEKDAYS[time.weekday()]

        return Parsed(time_of, lambda text: part_of(parse(text) // 60) if trim(text) else "")

    def shape(
        self, items: Callable[[Record], Iterable[Any]] | None, name_of: Callable[[Any], bytes | list[bytes]]
    ) -> Shape:
        time = self._joined(self.settings.time_columns, " ")
        ids, key = (self._joined(columns, "\0") for columns in (self.settings.id_column, self.settings.by))
        tested = [self.column(each.column) for each in self.shaper.filter.conditions]
        return Shape(items, name_of, time, ids, key, tested, list(map(self.column, self.marked_columns)))

    @property
    def marked_columns(self) -> list[str]:
        """Those of `when`. They give no items, which would only restate it."""
        return [each.column for each in self.shaper.filter.marks]

    def fail(self, line: int, cause: str | InputError) -> Iterator[Batch]:
        if self.bad_lines.stops_at(cause):
            yield from self.shaper.batches(self.source)
        self.reject(line, cause)

    def _joined(self, columns: Iterable[str], between: str) -> Getter | None:
        getters = list(map(self.column, columns))
        if len(getters) < 2:
            return getters[0] if getters else None
        return lambda record: between.join([trim(get(record)) for get in getters])
