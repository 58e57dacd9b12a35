"""What the formats share whose records are dicts: finding columns in them, and the items that they give."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, ClassVar, TypedDict

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines, RecordReader
from mfistream.inputs.formats.csv.columns import Columns, is_true
from mfistream.inputs.formats.layouts import doubt_lists, doubt_quantities
from mfistream.inputs.formats.lists import members_of, names_of_cell, split_cell
from mfistream.inputs.formats.paths import follow, leaves, text_of
from mfistream.inputs.settings import OWN_TIME, is_derived
from mfistream.inputs.shaping.attributes import Spellings
from mfistream.inputs.shaping.naming import plain, shown
from mfistream.inputs.shaping.records import Getter, Record, Shape
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.attributes import Attributes
from mfistream.kernels.inputs.getters import Basket, Field, Finder
from mfistream.model.batch import Batch

_RECORDS_TO_SHOW_A_COLUMN = 1000
_SAMPLED_RECORDS = 200


class ObjectsState(TypedDict, total=False):
    unseen: list[str]
    header: list[str]  # the lines that a log has described its columns with


class ObjectReader(RecordReader):
    """A format that has a `header` must set it before the first record."""

    chunk_bytes = 1 << 20  # its lines are long, and each batch has its names looked up anew
    is_flat: ClassVar[bool] = True  # its records hold no dicts, and just the columns that it `wants`
    times: ClassVar[tuple[str, ...]] = ()  # the columns that may hold its own time, the likeliest first
    outcomes: ClassVar[tuple[str, ...]] = ()  # the columns that follow from a failure, and so would hide its cause

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self.header: list[str] | None = None
        self._finders: dict[str, Finder] = {}
        self._unseen: set[str] = set()
        self._once_unseen: list[str] | None = None
        self._records, self._uses_all = 0, False
        self._example: Record = None
        # The first ids and item values, while it is open whether those are lists in text.
        self.sample: list[tuple[str, str]] | None = (
            [] if self.settings.item_column and not self.settings.item_separator else None
        )
        # The first records, while it is open whether each of their columns is an item.
        self.one_hot_sample: list[Record] | None = (
            [] if self.settings.one_hot and not self.settings.skip_columns else None
        )

    def take(self, records: Iterator[Record], line: Callable[[], int]) -> Iterator[Batch]:
        """`records` must go on after an error of its own."""
        with self.judging(1):
            shape = self.shape_of_records
        while True:
            try:
                self.shaper.take(map(self._watched, records) if self._is_watching else records, shape, line)
                break
            except InputError as error:
                yield from self.fail(line(), error)
        yield from self.shaper.batches(self.source)

    def reject_all(self, block: Block, cause: str, remark: Callable[[str], None] | None = None) -> None:
        """For a block that comes before anything is known of the columns. `remark` takes those with a #."""
        for number, line in enumerate(block.text.decode().split("\n"), block.first_line):
            if remark and line.startswith("#"):
                remark(line)
            elif line.strip():
                self.reject(number, cause)

    def wants(self, key: str) -> bool:
        """Whether a field of this name is in use. From now on, it is what is looked for under any such spelling."""
        _ = self.shape_of_records
        spellings = [finder for column, finder in self._finders.items() if plain(column) == plain(key)]
        for finder in spellings:
            finder.name = key
        is_a_path = any(plain(column).startswith(f"{plain(key)}.") for column in self._finders)
        return bool(spellings or is_a_path or (self._uses_all and plain(key) not in map(plain, self._skipped)))

    def column_names(self) -> list[str]:
        return self.header or list(dict(leaves(self._example, "") if type(self._example) is dict else ()))

    def check(self) -> None:
        if self._unseen and self._records:
            self._point_out_unseen(is_last=True)
        if doubt := self._doubt_lists() or self._doubt_one_hot():
            raise self.misread(1, doubt)

    def checkpoint(self) -> ObjectsState:
        return {"unseen": sorted(self._unseen) if self._finders else self._once_unseen or []}

    def restore(self, state: ObjectsState) -> None:
        self._once_unseen, self.sample, self.one_hot_sample = state["unseen"], None, None

    def getter(self, column: str) -> Getter:
        return Field(self.finder(column), text_of)

    def finder(self, column: str) -> Finder:
        name = self._resolved(column)
        if name not in self._finders:
            path = name.split(".")
            self._finders[name] = Finder(name, None if self.is_flat else lambda record: follow(record, path))
            if self.header is None and (self._once_unseen is None or name in self._once_unseen):
                self._unseen.add(name)
        return self._finders[name]

    @cached_property
    def shape_of_records(self) -> Shape:
        if self.settings.time_column == OWN_TIME and not self.own_time():
            self.shaper.do_without_time(self.source)
            self.settings = self.shaper.settings
        return self.shape(self._items(), _name_of_value)

    def own_time(self) -> list[str]:
        by_name = {plain(name): name for name in self.column_names()}
        return [by_name[name] for name in self.times if name in by_name][:1]

    def baskets(self) -> Callable[[Record], Iterable[Any]]:
        """What gives a record's items if no option says."""
        return self.attributes(["*"])

    def attributes(self, columns: Iterable[str]) -> Attributes:
        settings, bins = self.settings, {self._resolved(name): cuts for name, cuts in self.shaper.bins.items()}
        named = {plain(name): name for name in map(self._resolved, (*bins, *columns)) if name != "*"}
        sources: list[tuple[Callable[[Record], Any] | None, str]] = [
            (self.column(name) if is_derived(name) else self.finder(name), name) for name in named.values()
        ]
        left_out = [*map(self._resolved, (*settings.by, *self.marked_columns))]
        if "*" in columns:  # which has the binned ones already, as the input spells them
            left_out += [name for name in self._skipped if name not in columns]
            sources = [*(source for source in sources if source[1] in columns or is_derived(source[1])), (None, "")]
            self._uses_all = True
        skips_long = settings.every_column or not settings.columns
        return Attributes(sources, Spellings(left_out, bins, lambda _: None, skips_long))

    @cached_property
    def _skipped(self) -> list[str]:
        """What `*` leaves out, besides the key and the conditions of `when`."""
        settings = self.settings
        times = self.own_time() if settings.time_column in (None, OWN_TIME) else settings.time_columns
        others = (*times, *settings.skip_columns, *settings.id_column, settings.item_column)
        if settings.when:
            outcomes = {*map(plain, self.outcomes)} - {*map(plain, self.shaper.bins)}
            others = (*others, *(name for name in self.column_names() if plain(name) in outcomes))
        return [self._resolved(name) for name in others if name and name != "0"]

    @property
    def _is_watching(self) -> bool:
        is_sampling = self.sample is not None or self.one_hot_sample is not None
        return bool(self._unseen or is_sampling or self._example is None)

    def _items(self) -> Callable[[Record], Iterable[Any]]:
        settings = self.settings
        if settings.item_column:
            between = settings.between_items
            split = (lambda cell: split_cell(cell, between)) if between else None
            basket = Basket(self.finder(settings.item_column), split)
            if not settings.columns:
                return basket
            attributes = self.attributes(settings.columns)
            return lambda record: [*basket(record), *attributes(record)]
        if settings.one_hot:
            return self.true_columns()
        return self.attributes(settings.columns) if settings.columns else self.baskets()

    def cells(self) -> Callable[[Record], Iterator[tuple[str, Any]]]:
        """Gives each column that has no other use, with its value."""
        others = (*self._skipped, *map(self._resolved, (*self.settings.by, *self.marked_columns)))
        left_out, self._uses_all = set(map(plain, others)), True
        is_kept = lru_cache(1 << 14)(lambda name: plain(name) not in left_out)
        return lambda record: (leaf for leaf in leaves(record, "") if is_kept(leaf[0]))

    def true_columns(self) -> Callable[[Record], Iterable[Any]]:
        cells = self.cells()
        return lambda record: [name for name, value in cells(record) if is_true(name, text_of(value))]

    def _resolved(self, column: str) -> str:
        """As the header spells it."""
        if column == OWN_TIME:
            return self.own_time()[0]
        if self.header is None or column == "*" or is_derived(column):
            return column
        if not self.is_flat and any(plain(column).startswith(f"{plain(name)}.") for name in self.header):
            return column
        return self.header[Columns(self.header, self.settings).index(column)]

    def _watched(self, record: Record) -> Record:
        self._records += 1
        self._example = record
        if self._unseen:
            self._unseen = {column for column in self._unseen if self._finders[column](record) is None}
        if self._unseen and self._records == _RECORDS_TO_SHOW_A_COLUMN:
            self._point_out_unseen(is_last=False)
        if self.sample is not None:
            self._take_sample(self.sample, record)
        if self.one_hot_sample is not None:
            self._take_one_hot_sample(self.one_hot_sample, record)
        return record

    def _point_out_unseen(self, is_last: bool) -> None:
        """It may be a typing error, but a field that is seldom there is normal in a log."""
        fields = ", ".join(map(shown, self.column_names()[:12]))
        message = f"no record so far has a value for {shown(min(self._unseen))}; the latest has {fields}"
        item_columns = {self.settings.item_column, *self.settings.columns} - {None}
        if is_last and item_columns and item_columns <= self._unseen:
            raise self.misread(1, message)
        self.shaper.notify(f"{self.source}: {message}")
        self._unseen = set()

    def _take_sample(self, sample: list[tuple[str, str]], record: Record) -> None:
        value, id_of = self.finder(self.settings.item_column or "")(record), self.shape_of_records.id
        sample.append(
            (id_of(record) if id_of else "", value if type(value) is str and members_of(value) is None else "")
        )
        if len(sample) == _SAMPLED_RECORDS:
            doubt, self.sample = self._doubt_lists(), None
            if doubt:
                raise MisreadError(doubt)

    def _doubt_lists(self) -> str | None:
        ids, values = [key for key, _ in self.sample or []], [value for _, value in self.sample or []]
        return doubt_lists(values, not self.settings.id_column or len(set(ids)) == len(ids) > 1)

    def _take_one_hot_sample(self, sample: list[Record], record: Record) -> None:
        sample.append(record)
        if len(sample) == _SAMPLED_RECORDS:
            doubt, self.one_hot_sample = self._doubt_one_hot(), None
            if doubt:
                raise MisreadError(doubt)

    def _doubt_one_hot(self) -> str | None:
        rows = list(map(dict, map(self.cells(), self.one_hot_sample))) if self.one_hot_sample else []
        names = dict.fromkeys(name for row in rows for name, value in row.items() if type(value) is not bool)
        return next(
            filter(None, (doubt_quantities(name, [text_of(row.get(name)) for row in rows]) for name in names)), None
        )


def _name_of_value(value: Any) -> bytes | list[bytes]:
    return names_of_cell(text_of(value))
