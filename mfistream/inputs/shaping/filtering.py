"""The records that pass every condition. Among the rows of one id, an empty cell may stand for the first row's."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from mfistream.errors import MisreadError
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.conditions import Condition
from mfistream.inputs.shaping.naming import plain, shown
from mfistream.inputs.shaping.questions import Question
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.times import TimesState
from mfistream.kernels.inputs.blanks import trim
from mfistream.kernels.inputs.passing import Marking, passing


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


# An id, with the time and the tested cells of its first row.
type _FirstRow = tuple[str | None, str, Sequence[str]]


class FilterState(TypedDict):
    first_row: _FirstRow
    blanks: list[list[bool]]
    times: list[TimesState | None]


class Filter:
    """While `merging`, the rows of an id may lie anywhere, so the first row of every id is remembered."""

    def __init__(self, settings: InputSettings, merging: bool) -> None:
        self._merging = merging
        self.first_rows: dict[str, _FirstRow] = {}
        self.is_interleaved = False  # an id has come back after another
        self.conditions = [Condition(text, settings) for text in settings.where]
        self.marks = [Condition(text, settings, "when") for text in settings.when]
        self.all_conditions = [*self.conditions, *self.marks]
        self.blanks = [Blanks(condition, settings) for condition in self.conditions]
        self.first_row: _FirstRow = None, "", ()
        self._row_before: _FirstRow = self.first_row
        self.is_first = True

    @property
    def latest_id(self) -> str | None:
        return self.first_row[0]

    @property
    def first_time(self) -> str:
        return self.first_row[1]

    def matching(
        self, records: Iterator[Record], shape: Shape, drop: Callable[[Record], None] | None
    ) -> Iterator[Record]:
        """`drop` is told of each record that fails or, among the rows of one id, of the first."""
        if not self.conditions:
            return records
        self._shape, self._fills = shape, not all(blanks.are_kept for blanks in self.blanks)
        self.is_first = not shape.id
        getters = [self._filling(get, index) if shape.id else get for index, get in enumerate(shape.tested)]
        tests: list[tuple[Getter, Callable[[str], bool]]] = [
            (get, condition.holds) for get, condition in zip(getters, self.conditions, strict=True)
        ]
        return passing(records, tests, shape.id, self, drop)

    def marking(self, shape: Shape, is_first: Callable[[], bool] | None) -> Shape:
        """A record that meets `when` gets one more item. Among the rows of an id, only the first may be blank."""

        def test_of(mark: Condition) -> Callable[[str], bool]:
            return (lambda cell: bool(trim(cell) or is_first()) and mark.holds(cell)) if is_first else mark.holds

        tests = [(get, test_of(mark)) for get, mark in zip(shape.marked, self.marks, strict=True)]
        return shape._replace(items=Marking(shape.items or list, tests)) if tests else shape

    def turn_to(self, cell: str, record: Record) -> bool:
        """Return whether this is the first row of its id."""
        shape, first_rows = self._shape, self.first_rows
        key = cell if shape.key else trim(cell)
        tested = [get(record) for get in shape.tested] if self._fills else ()
        has_no_id = self._fills and self.latest_id and not (key.strip("\0") or any(tested))  # refused if it passes
        if key == self.first_row[0] or has_no_id:
            return False
        if key in first_rows:
            self.is_interleaved = True
            if self._merging:
                self.first_row = first_rows[key]
                return False
        elif len(first_rows) >= _RECENT_IDS and not (self._merging and (self._fills or shape.time)):
            first_rows.clear()
        self._row_before = self.first_row
        self.first_row = first_rows[key] = key, shape.time(record) if shape.time else "", tested
        return True

    def step_back(self) -> None:
        """The latest record was not taken, and may come again."""
        if self.is_first and self.conditions:
            self.first_rows.pop(self.latest_id or "", None)
            self.first_row = self._row_before

    def checkpoint(self) -> FilterState:
        return {
            "first_row": self.first_row,
            "blanks": [[each.are_kept, each.have_mattered] for each in self.blanks],
            "times": [each.times.checkpoint() if each.times else None for each in self.all_conditions],
        }

    def restore(self, state: FilterState) -> None:
        self.first_row = self._row_before = state["first_row"]
        for blanks, (are_kept, have_mattered) in zip(self.blanks, state["blanks"], strict=True):
            if not blanks.is_settled:
                blanks.are_kept, blanks.have_mattered = are_kept, have_mattered
        for condition, times in zip(self.all_conditions, state["times"], strict=True):
            if condition.times and times:
                condition.times.restore(times)

    def _filling(self, get: Getter, index: int) -> Getter:
        blanks = self.blanks[index]

        def filled(record: Record) -> str:
            cell = get(record)
            return cell if self.is_first or blanks.are_kept else blanks.resolve(cell, self.first_row[2][index])

        return get if blanks.are_kept else filled
