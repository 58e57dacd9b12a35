"""How input is to be read."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from mfistream.errors import SettingError
from mfistream.model.duration import time_zone
from mfistream.model.quantities import require_whole

_LISTS = ("skip_columns", "id_column", "columns", "fill_down", "by", "where", "exclude", "when", "bin")
_REPEATED = ("where", "exclude", "when", "bin")  # a comma in these does not make two
_SINGLE_COLUMNS = ("item_column", "time_column", "sheet")
_FOR_RECORDS = (
    "when",
    "bin",
    "id_column",
    "item_column",
    "item_separator",
    "columns",
    "where",
    "fill_down",
    "skip_columns",
    "one_hot",
)
_FOR_CSV = ("separator", "header")
_FOR_FILES = ("input", "encoding", "pattern", "sheet", *_FOR_CSV)

OWN_TIME = "@time"  # as the `time_column`: whichever the format has


def is_derived(column: str) -> bool:
    return column.lower() in ("@hour", "@weekday")


@dataclass(frozen=True)
class InputSettings:
    """The command's input options, under the same names. A column is a name or a number from 1.

    `explain` sets the last two: the conditions of its group, and that records give `every_column` by default.
    """

    input: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    header: bool | None = None
    skip_columns: Sequence[str] = ()
    id_column: Sequence[str] = ()
    item_column: str | None = None
    item_separator: str | None = None
    columns: Sequence[str] = ()
    one_hot: bool = False
    time_column: str | None = None
    time_format: str | None = None
    timezone: str = "UTC"
    where: Sequence[str] = ()
    exclude: Sequence[str] = ()
    ignore_case: bool = False
    keep_empty: bool = False
    on_error: Literal["stop", "skip"] = "stop"
    fill_down: Sequence[str] = ()
    by: Sequence[str] = ()
    bin: Sequence[str] = ()
    max_basket: int | None = None
    pattern: str | None = None
    sheet: str | None = None
    when: Sequence[str] = ()
    every_column: bool = False

    def __post_init__(self) -> None:
        for name in _LISTS:
            value = getattr(self, name)
            if callable(value):
                raise SettingError(f"`{name}` is text, or a list of texts, and not a function")
            if not isinstance(value, Iterable) or isinstance(value, str):
                value = [value] if name in _REPEATED else str(value).split(",")
            object.__setattr__(self, name, tuple(map(str, value)))
        for name in _SINGLE_COLUMNS:
            if (value := getattr(self, name)) is not None and not isinstance(value, str):
                object.__setattr__(self, name, ",".join(map(str, value)) if isinstance(value, Iterable) else str(value))
        if self.may_be_a_table and (self.when or self.bin):
            object.__setattr__(self, "columns", ("*",))
        if self.bin and not (self.columns or self.one_hot):
            object.__setattr__(self, "columns", tuple(text.rpartition("=")[0].strip() for text in self.bin))
        if self.max_basket is not None:
            require_whole("`max_basket`", self.max_basket)
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        try:
            b"".decode(self.encoding)
            "".encode(self.encoding)
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))
        except LookupError, ValueError:
            raise SettingError(f"{self.encoding!r} is not a text encoding: try utf-8, cp1252 or utf-16") from None
        time_zone(self.timezone)
        self._check_combination()

    def _check_combination(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise SettingError(f"`separator` is one character, or 'tab', not {self.separator!r}")
        if self.one_hot and (self.item_column or self.columns or self.bin):
            raise SettingError("`one_hot` names all the items: drop it, or `item_column`, `columns` and `bin`")
        if self.pattern is not None and self.input:
            raise SettingError("`pattern` is a format of its own: drop `input`")
        for given, needed in (("id_column", "item_column"), ("fill_down", "id_column"), ("fill_down", "where")):
            if getattr(self, given) and not getattr(self, needed):
                raise SettingError(f"`{given}` needs `{needed}`")
        if self.item_separator and (self.columns or self.one_hot) and not self.item_column:
            raise SettingError("`item_separator` splits an `item_column` or the cells of a basket")
        if (
            "*" in self.by
            or len(set(self.by)) < len(self.by)
            or self.item_column in self.by
            or (self.columns and not self.item_column and set(self.columns) <= set(self.by))
        ):
            raise SettingError("`by` names each of the key's columns once, and they are not items")
        if self.item_separator == "":
            raise SettingError("`item_separator` cannot be empty")
        if self.header is False and self.one_hot:
            raise SettingError("`one_hot` names its items from the header: drop `no_header`")
        if self.on_error not in ("stop", "skip"):
            raise SettingError(f"`on_error` is stop or skip, not {self.on_error!r}")

    def given(self, *, csv_only: bool = False) -> list[str]:
        """The settings in use that only mean something for records: for any, or for CSV alone."""
        names = _FOR_CSV if csv_only else _FOR_CSV + _FOR_RECORDS
        return [name for name in names if getattr(self, name) != getattr(InputSettings, name)]

    @property
    def is_table(self) -> bool:
        """Whether items come from chosen columns, rather than from every cell."""
        return bool(self.item_column or self.columns or self.one_hot)

    @property
    def may_be_a_table(self) -> bool:
        """Whether it is left to the input to show if it has records, with every column to be used, or baskets."""
        return self.every_column and not (self.is_table or self.item_separator)

    def as_table(self) -> InputSettings:
        return replace(self, columns=("*",))

    def for_frames(self) -> InputSettings:
        """Without the settings that say how a file is laid out."""
        return replace(self, **{name: getattr(InputSettings, name) for name in _FOR_FILES})

    @property
    def named_columns(self) -> list[str]:
        """Those that an option puts to some use."""
        tested = (re.split("[<>=!~]", text)[0].strip() for text in (*self.where, *self.when, *self.bin))
        return [
            *self.id_column,
            *filter(None, [self.item_column]),
            *self.columns,
            *self.by,
            *self.time_columns,
            *tested,
        ]

    @property
    def derived(self) -> list[str]:
        """The columns in use that come from the time."""
        return list(filter(is_derived, self.named_columns))

    @property
    def between_items(self) -> str | None:
        return None if self.item_separator == "none" else self.item_separator

    @property
    def time_columns(self) -> list[str]:
        return [name.strip() for name in self.time_column.split(",")] if self.time_column else []

    def meaning(self) -> dict[str, Any]:
        """All that decides which transactions a file holds, as JSON would give it back."""
        settings = {name: list(value) if name in _LISTS else value for name, value in asdict(self).items()}
        del settings["on_error"], settings["every_column"]
        # Confirming what was assumed changes nothing, so a doubt can be settled without losing a state.
        skipped = [column for column in self.skip_columns if column != "0"]
        confirmed = {"header": self.header or None, "skip_columns": skipped, "item_separator": self.between_items}
        return settings | confirmed | {"input": self.input or "fimi"}
