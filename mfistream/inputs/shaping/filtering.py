"""The records that pass every condition. Among the rows of one id, an empty cell may stand for the first row's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypedDict

from mfistream.errors import MisreadError
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.conditions import Condition
from mfistream.inputs.shaping.naming import plain, shown, trim
from mfistream.inputs.shaping.questions import Question
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.times import TimesState


class Blanks(Question):
    """A column that only first rows fill, such as an order's status, describes the whole transaction."""

    def __init__(self, condition: Condition, settings: InputSettings) -> None:
        self._condition = condition
        self._is_told = bool(settings.fill_down)
        self.are_kept = self._is_told and plain(condition.column) not in map(plain, settings.fill_down)
        self.have_mattered = False

    @property
    def is_settled(self) -> bool:
        return self.are_kept or self._is_told

    def resolve(self, cell: str, first: str) -> str:
        """What a cell of a later row stands for."""
        holds = self._condition.holds
        if trim(cell):
            if self.have_mattered and not self._is_told:
                raise MisreadError(
                    f"only the first row of an id has filled {shown(self._condition.column)} so far, so the others "
                    "were given its value; name such columns with --fill-down, or give --fill-down 0 for none"
                )
            self.are_kept = not self._is_told
            return cell
        if not self.is_being_scouted and holds(first) != holds(cell):
            self.ask()
            self.have_mattered = True
        return first


_RECENT_IDS = 256


class _FirstRow(NamedTuple):
    id: str | None = None
    time: str = ""
    tested: tuple[str, ...] = ()


class FilterState(TypedDict):
    first_row: tuple[str | None, str, tuple[str, ...]]
    blanks: list[list[bool]]
    times: list[TimesState | None]


class Filter:
    """While `merging`, the rows of an id may lie anywhere, so the first row of every id is remembered."""

    def __init__(self, settings: InputSettings, merging: bool) -> None:
        self._merging = merging
        self.first_rows: dict[str, _FirstRow] = {}
        self.is_interleaved = False  # an id has come back after another
        self.conditions = [Condition(text, settings) for text in settings.where]
        self.blanks = [Blanks(condition, settings) for condition in self.conditions]
        self.first_row = self._row_before = _FirstRow()
        self._is_first = True

    def matching(
        self, records: Iterator[Record], shape: Shape, drop: Callable[[Record], None] | None
    ) -> Iterator[Record]:
        """`drop` is told of each record that fails or, among the rows of one id, of the first."""
        getters = shape.tested
        if shape.id and getters:
            records = self._following_ids(records, shape, shape.id)
            getters = [self._filling(get, index) for index, get in enumerate(getters)]
        for get, condition in zip(getters, self.conditions, strict=True):
            records = self._passing(records, get, condition.holds, drop)
        return records

    def step_back(self) -> None:
        """The latest record was not taken, and may come again."""
        if self._is_first:
            self.first_rows.pop(self.first_row.id or "", None)
            self.first_row = self._row_before

    def checkpoint(self) -> FilterState:
        return {
            "first_row": self.first_row,
            "blanks": [[each.are_kept, each.have_mattered] for each in self.blanks],
            "times": [each.times.checkpoint() if each.times else None for each in self.conditions],
        }

    def restore(self, state: FilterState) -> None:
        self.first_row = self._row_before = _FirstRow(*state["first_row"])
        for blanks, (are_kept, have_mattered) in zip(self.blanks, state["blanks"], strict=True):
            if not blanks.is_settled:
                blanks.are_kept, blanks.have_mattered = are_kept, have_mattered
        for condition, times in zip(self.conditions, state["times"], strict=True):
            if condition.times and times:
                condition.times.restore(times)

    def _following_ids(self, records: Iterator[Record], shape: Shape, id_of: Getter) -> Iterator[Record]:
        for record in records:
            cell = id_of(record)
            self._is_first = cell != self.first_row.id and self._turn_to(
                cell if shape.key else trim(cell), record, shape
            )
            yield record
        self._row_before = self.first_row

    def _turn_to(self, key: str, record: Record, shape: Shape) -> bool:
        """Return whether this is the first row of its id."""
        tested = tuple([get(record) for get in shape.tested])
        has_no_id = self.first_row.id and not (key.strip("\0") or any(tested))  # if it passes, it is refused later
        if key == self.first_row.id or has_no_id:
            return False
        if key in self.first_rows:
            self.is_interleaved = True
            if self._merging:
                self.first_row = self.first_rows[key]
                return False
        elif not self._merging and len(self.first_rows) >= _RECENT_IDS:
            self.first_rows.clear()
        self._row_before = self.first_row
        self.first_row = self.first_rows[key] = _FirstRow(key, shape.time(record) if shape.time else "", tested)
        return True

    def _filling(self, get: Getter, index: int) -> Getter:
        blanks = self.blanks[index]

        def filled(record: Record) -> str:
            cell = get(record)
            return cell if self._is_first or blanks.are_kept else blanks.resolve(cell, self.first_row.tested[index])

        return get if blanks.are_kept else filled

    def _passing(
        self,
        records: Iterator[Record],
        get: Getter,
        holds: Callable[[str], bool],
        drop: Callable[[Record], None] | None,
    ) -> Iterator[Record]:
        for record in records:
            if holds(get(record)):
                yield record
            elif drop and self._is_first:
                drop(record)
