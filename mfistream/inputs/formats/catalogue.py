"""Which format an input has, and which options go with that. A reader's module is imported only when it is wanted."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from importlib import import_module
from os.path import isfile, splitext

from mfistream.compression import name_within
from mfistream.errors import InputError, SettingError
from mfistream.inputs.files.sources import FRAME, Source, display_name
from mfistream.inputs.formats import foreign
from mfistream.inputs.formats.base import BadLines, Reader
from mfistream.inputs.settings import OWN_TIME, InputSettings
from mfistream.inputs.shaping.shaper import Shaper

GUESSED = "guessed"
READERS = {
    "fimi": "fimi:FimiReader",
    "ibm": "ibm:IbmReader",
    "csv": "csv:CsvReader",
    "jsonl": "jsonl:JsonReader",
    "access": "access:AccessReader",
    "logfmt": "logfmt:LogfmtReader",
    "w3c": "w3c:W3cReader",
    "arff": "arff:ArffReader",
    "parquet": "arrow:ArrowReader",
    "xlsx": "csv:CsvReader",
}
_UNNAMED = {"pattern": "pattern:PatternReader", GUESSED: "guessing:GuessingReader", "frame": "arrow:ArrowReader"}
_BY_EXTENSION = {
    **{f".{name}": name for name in ("csv", "jsonl", "ibm", "logfmt", "arff", "parquet", "xlsx")},
    ".tsv": "csv",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".pq": "parquet",
    ".xlsm": "xlsx",
}
_MAY_NAME_ITS_TIME = {"access", "logfmt", "w3c", "pattern", GUESSED}
WHOLE_FILES = {"parquet", "xlsx"}  # these are no streams of lines, and each needs the extra of its name


def format_of(path: str, settings: InputSettings) -> str:
    if path == FRAME:
        return "frame"
    if settings.input not in (None, *READERS):
        raise SettingError(f"`input` is one of {', '.join(READERS)}, not {settings.input!r}")
    if settings.pattern is not None:
        import_module(f"{__package__}.pattern").compiled(settings.pattern)
    unrotated = name_within(path).rstrip("0123456789._T:-")  # as of sales.csv.1
    by_name = _BY_EXTENSION.get(splitext(unrotated)[1].lower(), GUESSED if settings.every_column else "fimi")
    name = "pattern" if settings.pattern is not None else settings.input or by_name
    check_options(name, path, settings)
    return name


def check_options(name: str, path: str, settings: InputSettings) -> None:
    if name in ("fimi", "ibm"):
        misplaced = settings.given()
        misplaced += ["time_column"] * (not (settings.time_column or "1").replace(",", "").isdecimal())
        misplaced += ["by"] * (not ",".join(settings.by or "1").isdecimal())
    else:
        misplaced = [] if name in ("csv", "xlsx", GUESSED) else settings.given(csv_only=True)
    misplaced += ["sheet"] * (settings.sheet is not None and name != "xlsx")
    misplaced += ["separator"] * (settings.separator is not None and name == "xlsx")
    if misplaced:
        usual = "csv" if misplaced[0] in settings.given(csv_only=True) else "csv or `input` jsonl"
        formats = "xlsx" if misplaced[0] == "sheet" else (name == "fimi" and _plainly(path)) or usual
        otherwise = ", or `pattern` for any other log" * (formats == usual != "csv")
        raise SettingError(
            f"{display_name(path)} is read as {name}, which has no use for `{misplaced[0]}` like this: "
            f"add `input` {formats}{otherwise}"
        )


def with_own_time(settings: InputSettings, paths: Sequence[str], needs_time: bool) -> InputSettings:
    """A format that names its time needs no `time_column`. It is read only if something goes by it."""
    if settings.time_column or not (needs_time or settings.derived or settings.time_format):
        return settings
    if {format_of(path, settings) for path in paths} <= _MAY_NAME_ITS_TIME:
        return replace(settings, time_column=OWN_TIME)
    if settings.derived:
        raise SettingError(f"{settings.derived[0]} comes from the time: name that with `time_column`")
    if settings.time_format and not (settings.where or settings.when):
        raise SettingError("`time_format` needs `time_column`, or a date in `where`")
    return settings


def reader_for(name: str, shaper: Shaper, bad_lines: BadLines, source: str) -> Reader:
    module, _, kind = (READERS | _UNNAMED)[name].partition(":")
    reader: Reader = getattr(import_module(f"{__package__}.{module}"), kind)(shaper, bad_lines, source)
    return reader


def _plainly(path: str) -> str | None:
    """The format of records that a file on disk starts with."""
    if isfile(path):
        with suppress(InputError), closing(Source(path)) as source:
            start = source.read_at(0, 1 << 14)
            found = foreign.whole_file_format(start) or foreign.likeliest_format(start, needs_records=True)
            return None if found in ("fimi", "csv") else found
    return None
