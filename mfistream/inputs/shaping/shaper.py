"""Records in, batches out. One shaper serves all of a run's inputs, so what it learns in one holds for the next."""

from __future__ import annotations  # or making `ShaperState` would import all that it names

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypedDict

from mfistream.errors import InputError
from mfistream.inputs.settings import OWN_TIME, InputSettings
from mfistream.inputs.shaping.keys import KeyColumn
from mfistream.inputs.shaping.naming import Naming
from mfistream.inputs.shaping.questions import DoubtError, FirstRow
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.timing import Timing, labelled
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.collect import Collector
from mfistream.kernels.inputs.getters import Parsed
from mfistream.kernels.inputs.grouping import WITHIN
from mfistream.model.batch import Batch
from mfistream.model.snapshot import Reach
lazy from mfistream.inputs.shaping import groups, trimming
lazy from mfistream.inputs.shaping.bins import Bins
lazy from mfistream.inputs.shaping.conditions import Condition
lazy from mfistream.inputs.shaping.filtering import Filter, FilterState
lazy from mfistream.inputs.shaping.groups import Groups, GroupsState
lazy from mfistream.inputs.shaping.times import TimeParser, TimesState
lazy from mfistream.inputs.shaping.trimming import Trimmer


class ShaperState(TypedDict):
    times: TimesState | None
    groups: GroupsState | None
    filter: FilterState | None
    is_headless: bool


class Shaper:
    """Its parts are imported when they are first needed: plain baskets need none of them."""

    def __init__(
        self,
        settings: InputSettings,
        reach: Reach,
        merge: bool,
        notify: Callable[[str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings, self.notify, self._clock = settings, notify, clock
        self.naming = Naming(settings, notify)
        self.first_row = FirstRow()
        self.may_use_the_clock = True  # for input that turns out to have no time of its own
        self.trimmer: Trimmer | None = None
        if settings.max_basket:
            self.trimmer = trimming.Trimmer(settings.max_basket)
        keep_empty = settings.keep_empty or bool(settings.when)  # one that matches is never empty, so none may be
        self._collector = Collector(str.encode, keep_empty, takes_names=True)
        self._timing = Timing() if settings.time_column else None
        self._keys = KeyColumn(settings) if settings.by else None
        self.groups: Groups | None = None
        if settings.id_column:
            self.groups = groups.Groups(reach, merge, keep_empty, self._timing, self._keys, notify, clock)
        if settings.time_column:
            self.times  # noqa: B018  # a bad format is a usage error, to be raised before any input is read
        if settings.where or settings.when:
            self.filter  # noqa: B018  # likewise
        if settings.bin:
            self.bins  # noqa: B018  # likewise

    @cached_property
    def times(self) -> TimeParser:
        return TimeParser(self.settings.time_format, self.settings.timezone, self._clock)

    @cached_property
    def filter(self) -> Filter:
        return Filter(self.settings, merging=bool(self.groups and self.groups.merging))

    @cached_property
    def bins(self) -> dict[str, Bins]:
        """By column."""
        return {bins.column: bins for bins in map(Bins, self.settings.bin)}

    @property
    def latest_time(self) -> int | None:
        return self.times.checkpoint()["last"] if self.settings.time_column else None

    @property
    def is_past_its_group(self) -> bool:
        """Whether only dropped rows of other ids have come since the open group's, in input that does not mix ids."""
        if not (self.groups and self.groups.is_open and self.settings.where) or self.groups.merging:
            return False
        return self.filter.latest_id not in (None, self.groups.open_id) and not self.filter.is_interleaved

    def scout(self) -> Shaper:
        """A shaper that goes on from here, whose batches are of no use but whose evidence is this one's."""
        scout = Shaper(self.settings, Reach(), bool(self.groups and self.groups.merging), lambda _: None, self._clock)
        scout.filter.first_rows = dict(self.filter.first_rows)
        scout.times.dates, scout.first_row, scout.groups = self.times.dates, self.first_row, None
        scout.filter.first_row, scout.filter.blanks = self.filter.first_row, self.filter.blanks
        for theirs, ours in zip(scout.filter.all_conditions, self.filter.all_conditions, strict=True):
            if theirs.times and ours.times:
                theirs.times.dates = ours.times.dates
        return scout

    def take(self, records: Iterator[Record], shape: Shape, line: Callable[[], int]) -> None:
        """Collect records until one is bad. `line` gives the number of the latest."""
        if shape.id and shape.key:
            shape = shape._replace(id=self._ids_within_keys(shape.id, shape.key))
        shape = self.filter.marking(shape, self.groups.is_at_first_row if self.groups else None)
        moment_of = shape.time and self._moments(shape.time)
        records = self.filter.matching(records, shape, moment_of and self._passing_over(moment_of))
        self._collector.name_of = shape.name_of
        try:
            if self.groups:
                self.groups.take(records, shape, moment_of, line)
            elif moment_of or shape.key:
                self._collector.add_labelled(records, shape.items, moment_of, self._timing, line, shape.key, self._keys)
            else:
                self._collector.add_until(map(shape.items, records) if shape.items else records, 1 << 62)
        except InputError:
            self.filter.step_back()
            raise

    def batches(self, source: str) -> Iterator[Batch]:
        """What has been collected."""
        if self.groups:
            yield from self.groups.batches(source)
        else:
            transactions = self._collector.take()
            yield labelled(transactions, source, self._timing, self._keys)

    def finished(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """With their items' final names, and none that is too long."""
        named = (self.naming.apply(batch) for batch in batches if not batch.is_empty)
        return (batch for batch in map(self.trimmer.apply, named) if not batch.is_empty) if self.trimmer else named

    def do_without_time(self, source: str) -> None:
        """The format was to name its time, and does not. Nothing has been collected yet."""
        if not self.may_use_the_clock:
            raise InputError(f"{source}: no column is called time, and a file has no arrival times; give --time-column")
        self.settings, self._timing = replace(self.settings, time_column=None), None
        if self.groups:
            self.groups.timing = None

    def advice(self) -> Iterator[str]:
        conditions = self.filter.all_conditions if self.settings.where or self.settings.when else []
        advisers: list[Condition | Bins] = [*conditions, *(self.bins.values() if self.settings.bin else ())]
        yield from filter(None, [*(each.advice() for each in advisers), self.trimmer and self.trimmer.summary()])

    def checkpoint(self) -> ShaperState:
        return {
            "times": self.times.checkpoint() if self.settings.time_column else None,
            "groups": self.groups.checkpoint() if self.groups else None,
            "filter": self.filter.checkpoint() if self.settings.where or self.settings.when else None,
            "is_headless": self.first_row.is_data,
        }

    def restore(self, state: ShaperState) -> None:
        self.first_row.is_data = state["is_headless"]
        if state["times"]:
            self.times.restore(state["times"])
        elif self.settings.time_column == OWN_TIME:
            self.do_without_time("")
        if self.groups and state["groups"]:
            self.groups.restore(state["groups"])
        if state["filter"]:
            self.filter.restore(state["filter"])

    def _moments(self, time_of: Getter) -> Callable[[Record], int]:
        parse, rows = self.times.parse, self.filter
        if self.settings.id_column and self.settings.where:  # the row that has the time may have been dropped
            return lambda record: parse(trim(time_of(record)) or rows.first_time)
        return Parsed(time_of, parse)

    def _passing_over(self, moment_of: Callable[[Record], int]) -> Callable[[Record], None]:
        move_on = (self.groups or self._timing or Timing()).pass_over

        def pass_over(record: Record) -> None:
            try:
                move_on(moment_of(record))
            except DoubtError:
                raise
            except InputError:  # a row of totals, say, which a condition is there to drop
                pass

        return pass_over

    def _ids_within_keys(self, id_of: Getter, key_of: Getter) -> Getter:
        """Two keys may use the same id. A later row that has no key belongs with the first."""
        groups, rows = self.groups, self.filter

        def id_within_key(record: Record) -> str:
            cell, key = trim(id_of(record)), trim(key_of(record))
            if not key.strip("\0"):
                latest = rows.latest_id or (groups and groups.open_id) or ""
                if latest.partition(WITHIN)[0] == cell:
                    return latest
            return f"{cell}{WITHIN}{key}" if cell.strip("\0") else ""

        return id_within_key
