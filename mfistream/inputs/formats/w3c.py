"""Logs that name their columns in a `#Fields` line, as IIS, CloudFront and Zeek write them."""

import re
from collections.abc import Iterator
from functools import partial

from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.escapes import unescaped
from mfistream.inputs.formats.objects import ObjectReader, ObjectsState
from mfistream.inputs.settings import OWN_TIME
from mfistream.inputs.shaping.naming import plain
from mfistream.inputs.shaping.records import Getter
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.logs import ListedLines, Pool
from mfistream.model.batch import Batch

_DIRECTIVE = re.compile(r"#(time format|\w+):?\s*(.*?)\s*", re.IGNORECASE)
_FIELDS = re.compile(rb"(?im)^#fields\b.*")
_OF_ZEEK = {"set_separator": ",", "empty_field": "(empty)", "unset_field": "-"}
_KEPT = ("fields", "types", "date", "time format", *_OF_ZEEK)


class W3cReader(ObjectReader):
    """The fields may change at any line. Options go by the first ones, and a column that is later missing is empty."""

    times = ("ts",)
    outcomes = (
        *("sc-bytes", "sc-substatus", "sc-win32-status", "sc-content-len", "sc-content-type"),
        *("x-edge-result-type", "x-edge-response-result-type", "x-edge-detailed-result-type"),
        *("response_body_len", "status_msg", "resp_mime_types"),
    )

    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._directives: dict[str, str] = {}
        self._lines = ListedLines(self._obey)

    def read(self, block: Block) -> Iterator[Batch]:
        if self.header is None and (first := _FIELDS.search(block.text)):
            self.header = first[0].decode().replace(":", " ", 1 if first[0][7:8] == b":" else 0).split()[1:]
        self._lines.begin(block.text, block.first_line)
        if self.header is None:
            self.reject_all(block, "no #Fields line has come before it", self._obey)
            return
        with self.judging(block.first_line):
            self._lines.pools = self._lines.pools or self._pools()
        yield from self.take(self._lines, self._lines)

    def own_time(self) -> list[str]:
        names = [name for name in self.column_names() if plain(name) in ("date", "time")]
        return super().own_time() or (sorted(names, key=plain) if "time" in map(plain, names) else [])

    def getter(self, column: str) -> Getter:
        if column != OWN_TIME or super().own_time():
            return super().getter(column)
        *dates, clock = map(super().getter, self.own_time())
        directives = self._directives

        def time_of(record: dict[str, str]) -> str:
            """The format's times are UTC, but Windows' firewall says that its own are not."""
            date = dates[0](record) if dates else directives.get("date", "").partition(" ")[0]
            return f"{date} {clock(record)}{'' if directives.get('time format') == 'Local' else 'Z'}"

        return time_of

    def checkpoint(self) -> ObjectsState:
        lines = [" ".join(self.header or ()), *(f"#{name}: {value}" for name, value in self._directives.items())]
        return super().checkpoint() | {"header": lines}

    def restore(self, state: ObjectsState) -> None:
        super().restore(state)
        for line in state["header"][1:]:
            self._obey(line)
        self.header = state["header"][0].split() or None

    def _obey(self, line: str) -> None:
        if (found := _DIRECTIVE.fullmatch(line)) and (name := found[1].lower()) in _KEPT:
            self._directives[name] = found[2]
            if name == "fields":
                self._directives.pop("types", None)
            self._lines.pools = self._pools() if self.header else []

    def _pools(self) -> list[Pool | None]:
        names, zeek = self._directives.get("fields", "").split(), _OF_ZEEK | self._directives
        if len(types := zeek.get("types", "").split()) != len(names):
            return [Pool(name, {"-": None}, '"', _unquoted) if self.wants(name) else None for name in names]
        missing = dict.fromkeys((zeek["unset_field"], zeek["empty_field"]))
        members = partial(_members, zeek["set_separator"] or ",", missing)
        pools = [
            Pool(name, missing, "", members)
            if "[" in kind
            else Pool(name, missing, "\\", partial(unescaped, only_bytes=True))
            for name, kind in zip(names, types, strict=True)
        ]
        return [pool if self.wants(name) else None for name, pool in zip(names, pools, strict=True)]


def _unquoted(value: str) -> str:
    return value[1:-1].replace('""', '"') if len(value) > 1 and value[0] == value[-1] == '"' else value


def _members(separator: str, missing: dict[str, None], value: str) -> list[str]:
    return [unescaped(member, only_bytes=True) for member in value.split(separator) if member not in missing]
