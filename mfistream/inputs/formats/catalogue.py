"""Which format an input has, and which options go with that. A reader's module is imported only when it is wanted."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from os.path import isfile, splitext

from mfistream.compression import name_within
from mfistream.errors import InputError, SettingError
from mfistream.inputs.files.sources import FRAME, Source, display_name
from mfistream.inputs.formats import foreign
from mfistream.inputs.formats.base import BadLines, Reader
from mfistream.inputs.settings import OWN_TIME, InputSettings
from mfistream.inputs.shaping.shaper import Shaper
lazy from mfistream.inputs.formats.access import AccessReader
lazy from mfistream.inputs.formats.arff import ArffReader
lazy from mfistream.inputs.formats.arrow import ArrowReader
lazy from mfistream.inputs.formats.csv.reader import CsvReader
lazy from mfistream.inputs.formats.fimi import FimiReader
lazy from mfistream.inputs.formats.guessing import GuessingReader
lazy from mfistream.inputs.formats.ibm import IbmReader
lazy from mfistream.inputs.formats.jsonl import JsonReader
lazy from mfistream.inputs.formats.logfmt import LogfmtReader
lazy from mfistream.inputs.formats.pattern import PatternReader, compiled
lazy from mfistream.inputs.formats.w3c import W3cReader

GUESSED = "guessed"
# Behind a function, so that naming a reader does not import it.
READERS: dict[str, Callable[[], type[Reader]]] = {
    "fimi": lambda: FimiReader,
    "ibm": lambda: IbmReader,
    "csv": lambda: CsvReader,
    "jsonl": lambda: JsonReader,
    "access": lambda: AccessReader,
    "logfmt": lambda: LogfmtReader,
    "w3c": lambda: W3cReader,
    "arff": lambda: ArffReader,
    "parquet": lambda: ArrowReader,
    "xlsx": lambda: CsvReader,
}
_UNNAMED: dict[str, Callable[[], type[Reader]]] = {"pattern": lambda: PatternReader, "frame": lambda: ArrowReader}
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
        compiled(settings.pattern)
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
    if name == GUESSED:
        return GuessingReader(shaper, bad_lines, source, _checked_reader)
    return (READERS | _UNNAMED)[name]()(shaper, bad_lines, source)


def _checked_reader(name: str, shaper: Shaper, bad_lines: BadLines, source: str) -> Reader:
    check_options(name, source, shaper.settings)
    return reader_for(name, shaper, bad_lines, source)


def _plainly(path: str) -> str | None:
    """The format of records that a file on disk starts with."""
    if isfile(path):
        with suppress(InputError), closing(Source(path)) as source:
            start = source.read_at(0, 1 << 14)
            found = foreign.whole_file_format(start) or foreign.likeliest_format(start, needs_records=True)
            return None if found in ("fimi", "csv") else found
    return None
