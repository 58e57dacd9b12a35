"""Which writer and which destination the options name. A writer's module is imported only when it is wanted."""

import re
from collections.abc import Callable, Collection
from os.path import splitext

from mfistream.errors import SettingError
from mfistream.extras import require_extra
from mfistream.files import is_special, require_plain
from mfistream.mining.query import Query
from mfistream.outputs.destinations import Appending, Destination, Replacing
from mfistream.outputs.documents import DocumentWriter, document_for
from mfistream.outputs.writer import Writer
lazy from mfistream.outputs.csv import CsvWriter, TsvWriter
lazy from mfistream.outputs.fimi import FimiWriter
lazy from mfistream.outputs.html.writer import HtmlWriter
lazy from mfistream.outputs.jsonl import JsonWriter
lazy from mfistream.outputs.latest import LatestOfEachKey
lazy from mfistream.outputs.parquet import ParquetWriter
lazy from mfistream.outputs.spmf import SpmfWriter

# Each is given the query, of which only the page makes use.
WRITERS: dict[str, Callable[[Query], Writer]] = {
    "fimi": lambda _: FimiWriter(),
    "jsonl": lambda _: JsonWriter(),
    "csv": lambda _: CsvWriter(),
    "tsv": lambda _: TsvWriter(),
    "spmf": lambda _: SpmfWriter(),
    "html": lambda query: HtmlWriter(query),
    "parquet": lambda _: ParquetWriter(),
}
_BY_EXTENSION = {f".{name}": name for name in WRITERS} | {".ndjson": "jsonl", ".json": "jsonl", ".htm": "html"}
_UNWRITTEN = {".xlsx", ".xls", ".ods", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".docx", ".pptx"}


def format_for(path: str) -> str:
    extension = splitext(path)[1].lower()
    if extension in (".xml", ".arff", ".yaml"):
        raise SettingError(f"{extension} is not a format that is written: use -o NAME.csv, or say which with `format`")
    return _BY_EXTENSION.get(extension, "fimi")


def writer_for(name: str, query: Query) -> Writer:
    if name == "parquet":
        require_extra(name)
    return WRITERS[name](query)


def destination_for(
    path: str | None, append: bool, writer: Writer, durable: bool, is_keyed: bool, protected: Collection[str]
) -> Destination:
    if path is not None:
        _check(path, append, is_keyed)
    elif append:
        raise SettingError("`append` adds to the file of -o: name one")
    if isinstance(writer, DocumentWriter):
        if append:
            raise SettingError(
                "a page or a Parquet file cannot be added to: drop `append`, or put {report} in its name"
            )
        if not re.search(r"\{(report|key)\}", path or ""):
            return document_for(writer, durable, path)
    if path is None or append or is_special(path):
        return Appending(writer, durable, path)
    if is_keyed and "{key}" not in path:
        return LatestOfEachKey(writer, durable, path)
    return Replacing(writer, durable, path, protected)


def _check(path: str, append: bool, is_keyed: bool) -> None:
    require_plain(path)
    if (extension := splitext(path)[1].lower()) in _UNWRITTEN:
        raise SettingError(
            f"{extension} is not a format that is written: use -o NAME.csv for a spreadsheet, or NAME.html"
        )
    if append and (field := re.search(r"\{(report|key)\}", path)):
        raise SettingError(f"`append` adds to one file, but {field[0]} names one for each {field[1]}: drop either")
    if "{key}" in path and not is_keyed:
        raise SettingError("{key} in the name of -o needs `by`")
    if is_keyed and "{report}" in path and ("{key}" not in path or re.search(r"\}\d*\{", path)):
        raise SettingError("each key numbers its own reports, so keep them apart, as by -o 'out/{key}/{report}.csv'")
