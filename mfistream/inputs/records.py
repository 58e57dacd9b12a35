"""What CSV and JSON share: records that are filtered, timed and turned into transactions."""

from __future__ import annotations

from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mfistream.batch import Batch
from mfistream.errors import InputError
from mfistream.inputs.conditions import Condition
from mfistream.inputs.naming import trim
from mfistream.inputs.reader import Context, Reader
from mfistream.kernels.collect import Collector

Record = Any
Getter = Callable[[Record], str]


class Shape(NamedTuple):
    """How to get a transaction out of a record. With no `items`, the record is its own list of items."""

    items: Callable[[Record], Iterable[Any]] | None
    time: Getter | None
    key: Callable[[Record], Any] | None
    conditions: list[tuple[Getter, Callable[[str], bool]]]


class RecordReader(Reader):
    def __init__(self, context: Context, source: str, name_of: Callable[[Any], bytes]) -> None:
        super().__init__(context, source)
        self.conditions = [Condition(text, self.settings) for text in self.settings.where]
        self._name_of = name_of
        self._collector = Collector(name_of, self.settings.keep_empty)
        self._times, self._lines = array("q"), array("q")

    @abstractmethod
    def getter(self, column: str) -> Getter: ...

    def shape(self, items: Callable[[Record], Iterable[Any]] | None) -> Shape:
        return Shape(
            items,
            self._joined(self.settings.time_columns, " "),
            self._joined(self.settings.id_column, "\0"),
            [(self.getter(condition.column), condition.holds) for condition in self.conditions],
        )

    def take(self, records: Iterator[Record], shape: Shape, line: Callable[[], int]) -> None:
        """Collect records until one is bad. `line` gives the number of the latest."""
        for get, holds in shape.conditions:
            records = _matching(records, get, holds)
        if self.context.groups:
            self.context.groups.take(records, shape, self._name_of, self.context.times.parse, line)
        elif shape.time:
            self._take_timed(records, shape, shape.time, line)
        else:
            self._collector.add_until(map(shape.items, records) if shape.items else records, 1 << 62)

    def batches(self) -> Iterator[Batch]:
        """What has been collected."""
        if self.context.groups:
            yield from self.context.groups.batches(self.source)
        elif self._collector:
            batch = Batch.of(self._collector.take(), self._times, self._lines, self.source)
            self._times, self._lines = array("q"), array("q")
            yield batch

    def fail(self, line: int, cause: str | InputError) -> Iterator[Batch]:
        if self.settings.on_error == "stop":
            yield from self.batches()
        self.reject(line, cause)

    def _take_timed(self, records: Iterator[Record], shape: Shape, time: Getter, line: Callable[[], int]) -> None:
        collector, parse, items = self._collector, self.context.times.parse, shape.items or _itself
        for record in records:
            moment = parse(time(record))
            collector.add(items(record))
            if len(collector) > len(self._times):
                self._times.append(moment)
                self._lines.append(line())

    def _joined(self, columns: Iterable[str], between: str) -> Getter | None:
        getters = list(map(self.getter, columns))
        if len(getters) < 2:
            return getters[0] if getters else None
        return lambda record: between.join([trim(get(record)) for get in getters])


def _itself(record: Record) -> Record:
    return record


def _matching(records: Iterator[Record], get: Getter, holds: Callable[[str], bool]) -> Iterator[Record]:
    return (record for record in records if holds(get(record)))
