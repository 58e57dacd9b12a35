"""Batches of Arrow columns as records. Wherever they can, a record's items stay a stretch of codes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow
lazy from pyarrow import compute

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats import arrow_cells
from mfistream.inputs.formats.arrow_cells import coded, is_flat, is_list
from mfistream.inputs.formats.csv.columns import is_true
from mfistream.inputs.formats.objects import ObjectReader
from mfistream.inputs.formats.paths import text_of
from mfistream.inputs.settings import is_derived
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.records import Record, Shape
from mfistream.kernels.inputs.columnar import CodedColumn, cells_of, records_of, run_starts, transposed
from mfistream.kernels.inputs.getters import Basket, Finder, LineNumber
from mfistream.kernels.mining.ordering import pick
from mfistream.model.arrow import as_array, integers
from mfistream.model.batch import Batch

_PANDAS_ROW_NUMBERS = "__index_level_"
# What a record may have besides its cells.
_TRUE_COLUMNS = "\0true"  # the names of its one-hot columns that hold a true value
_SECONDS = "\0seconds"  # its time

type _Columns = dict[str, Iterable[Any]]


class ArrowReader(ObjectReader):
    """A line's number is that of the row."""

    is_flat = False
    schema: pyarrow.Schema
    _item_column: str | None = None

    def columns_in_use(self, schema: pyarrow.Schema) -> list[str]:
        schema = pyarrow.schema(field for field in schema if not field.name.startswith(_PANDAS_ROW_NUMBERS))
        self.schema, self.header = schema, schema.names
        with self.judging(1):
            names = list(filter(self.wants, schema.names))
        if twice := next((name for name in names if schema.get_field_index(name) < 0), None):
            raise self.misread(1, f"two columns are called {shown(twice)}; rename one")
        self._item_column = self._item_column or self._name_of(self.settings.item_column)
        return names

    def read(self, block: Block) -> Iterator[Batch]:
        raise self.misread(1, "this is not text")

    def read_rows(self, rows: pyarrow.RecordBatch, first_row: int) -> Iterator[Batch]:
        given = dict(zip(rows.schema.names, rows.columns, strict=True))
        seconds = self._seconds(given)
        if seconds is not None and not (
            self._time_column in (*self._as_text, self._item_column) or self.settings.derived
        ):
            del given[self._time_column or ""]
        starts, columns = (
            self._in_runs(given, len(rows)) if self._can_join(given) else (None, self._in_rows(given, len(rows)))
        )
        if seconds is not None:
            columns[_SECONDS] = integers(seconds.take(as_array(starts[:-1])) if starts else seconds)
        size = len(starts) - 1 if starts else len(rows)
        remaining = iter(range(size))
        place = LineNumber(size - 1, remaining)
        line = (lambda: first_row + starts[place()]) if starts else LineNumber(first_row + size - 1, remaining)
        records = records_of(list(columns), list(map(iter, columns.values())), remaining)
        yield from self.take(records, line)

    def shape(self, items: Callable[[Record], Iterable[Any]] | None, name_of: Callable[[Any], Any]) -> Shape:
        shape = super().shape(items, name_of)
        return shape._replace(time=Finder(_SECONDS, shape.time)) if shape.time else shape

    def baskets(self) -> Callable[[Record], Iterable[Any]]:
        """A lone list is the basket. Other cells are items only if that is said, as a table would give nonsense."""
        settings, cells = self.settings, self.cells()
        fields = [field for field in self.schema if next(cells({field.name: ""}), None)]
        is_lone_list = len(fields) == 1 and is_list(fields[0].type)
        if is_lone_list and is_flat(fields[0].type.value_type):
            self._item_column = fields[0].name
            return Basket(self.finder(fields[0].name), None)
        if is_lone_list or (settings.skip_columns and not settings.every_column):
            return lambda record: [value for _, value in cells(record)]
        if settings.every_column:
            return super().baskets()
        raise MisreadError(
            f"this is a table of {', '.join(map(shown, self.schema.names[:30]))}; give `item_column` (with `id_column` "
            "if each row is one item), `columns` or `one_hot`, or `skip_columns` 0 if every cell is an item"
        )

    def true_columns(self) -> Callable[[Record], Iterable[Any]]:
        one_by_one = super().true_columns()
        return lambda record: record[_TRUE_COLUMNS] if _TRUE_COLUMNS in record else one_by_one(record)

    def _name_of(self, column: str | None) -> str | None:
        return self.finder(column).name if column and column != "*" and not is_derived(column) else None

    @cached_property
    def _as_text(self) -> set[str | None]:
        """The columns whose cells are looked at, rather than just taken as a time or as items."""
        settings, tested = self.settings, (each.column for each in self.shaper.filter.all_conditions)
        joined_times = settings.time_columns if len(settings.time_columns) > 1 else ()
        columns = (*settings.id_column, *settings.columns, *settings.by, *self.shaper.bins, *tested, *joined_times)
        return set(map(self._name_of, columns))

    @cached_property
    def _time_column(self) -> str | None:
        return self._name_of(next(iter(self.settings.time_columns), None))

    def _holds_only_items(self, name: str) -> bool:
        is_looked_at = name in self._as_text or name == self._time_column or self.sample is not None
        return name == self._item_column and not (is_looked_at or self.settings.between_items)

    def _seconds(self, given: dict[str, pyarrow.Array]) -> pyarrow.Array | None:
        """Typed times need no parsing. If any is not plainly good, they are all read as text, which finds it."""
        settings = self.settings
        if len(settings.time_columns) != 1 or (settings.id_column and settings.where):
            return None
        seconds = arrow_cells.epoch_seconds(given[self._time_column or ""], settings.timezone)
        return seconds if seconds is not None and self.shaper.times.admits(integers(seconds)) else None

    def _can_join(self, given: dict[str, pyarrow.Array]) -> bool:
        """Whether neighbouring rows that differ only in their item can be one record, which saves most of the time."""
        are_flat = all(is_flat(column.type) for column in given.values())
        return bool(self.settings.id_column) and are_flat and any(map(self._holds_only_items, given))

    def _in_runs(self, given: dict[str, pyarrow.Array], size: int) -> tuple[memoryview, _Columns]:
        """The row at which each record starts, and a cell for each."""
        others = {name: coded(column) for name, column in given.items()}
        items = CodedColumn(*others.pop(self._item_column or ""))
        starts = run_starts([codes for _, codes in others.values()], size)
        columns = {name: cells_of(values, pick(codes, starts[:-1])) for name, (values, codes) in others.items()}
        return starts, {**columns, self._item_column or "": items.stretches(starts)}

    def _in_rows(self, given: dict[str, pyarrow.Array], size: int) -> _Columns:
        """A cell for each row."""
        columns: _Columns = {}
        if self.settings.one_hot and all(is_flat(column.type) for column in given.values()):
            with suppress(InputError):  # a cell is neither true nor false, and its own record will say so
                columns[_TRUE_COLUMNS] = self._one_hot(given, size)
                if self.one_hot_sample is None:
                    given = {name: given[name] for name in given.keys() & {*self._as_text, self._time_column}}
        for name, column in given.items():
            if is_flat(column.type):
                columns[name] = cells_of(*coded(column))
            elif is_list(column.type) and is_flat(column.type.value_type) and self._holds_only_items(name):
                columns[name] = CodedColumn(*coded(column.flatten())).stretches(arrow_cells.offsets_of(column))
            else:
                columns[name] = arrow_cells.cells(column)
        return columns

    def _one_hot(self, given: dict[str, pyarrow.Array], size: int) -> Iterable[Any]:
        names = [name for name, _ in self.cells()(dict.fromkeys(given, ""))]
        codes, offsets = transposed([_true_rows(name, given[name]) for name in names], size)
        return CodedColumn(names, codes).stretches(offsets)


def _true_rows(name: str, column: pyarrow.Array) -> memoryview:
    if not pyarrow.types.is_boolean(column.type):
        values, codes = coded(column)
        column = pyarrow.array([is_true(name, text_of(value)) for value in values]).take(as_array(codes))
    return integers(compute.indices_nonzero(column).cast(pyarrow.int32()))
