"""A transaction a line, its items split by white space; with SPMF's lines that name numbered items."""

import re
from collections.abc import Iterator
from typing import TypedDict

from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.fields import FieldReader
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.blanks import trim
from mfistream.model.batch import Batch, Names
lazy from mfistream.inputs.formats.layouts import one_item_a_row

_REMARKS = rb"(?m)((?:^[ \t]*(?:%b)\n)+)"
_ALWAYS = rb"@(?:CONVERTED_FROM_\w+[ \t]*|[A-Z_]+=.*)|%(?:[ \t%].*)?"
_AMONG_NUMBERS = _ALWAYS + rb"|%.*"  # elsewhere `%20` is as good an item as any
_TRANSACTION = rb"(?m)^[ \t]*+(?!# |#$|%|@[A-Z_]+=|@CONVERTED)\S.*"
_SPMF_NAME = re.compile(rb"@ITEM=([^=\n]+)=(.*)")
_JUDGED_LINES = 100
_IBM_EVIDENCE = 5
_OR_FIMI = ", or --input fimi if it is not"
_OTHER_FORMATS = [
    (re.compile(rb'^\s*(\[\s*["\d\[\]]|\{\s*["}])[^\n]*[\]}],?\s*$|^\s*[\[{]\s*$'), "like JSON", "jsonl"),
    (re.compile(rb"\S\s*,\s*\S"), "comma-separated", "csv"),
    (re.compile(rb"\S\s*;\s*\S"), "semicolon-separated", "csv"),
    (re.compile(rb"\S\s*\|\s*\S"), "bar-separated", "csv"),
    (re.compile(rb"^(?=.*[A-Za-z] +[A-Za-z])(?=.*\S\t+\S)"), "tab-separated, with spaces in its items", "csv"),
    (re.compile(rb'(^|\s)"[^"]* [^"]*"(\s|$)'), "quoted", "csv --separator ' '"),
]


class FimiState(TypedDict):
    names: dict[str, str]
    to_judge: int
    is_numeric: bool | None


class FimiReader(FieldReader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._names: dict[bytes, bytes] = {}
        self._to_judge = _JUDGED_LINES
        self._sample: list[list[bytes]] = []
        self._is_tabbed = False
        self._is_numeric: bool | None = None  # whether the first transaction is all numbers, as SPMF's are

    def read(self, block: Block) -> Iterator[Batch]:
        line, self.unfinished = block.first_line, None
        if self._is_numeric is None and (first := re.search(_TRANSACTION, block.text)):
            self._is_numeric = first[0].translate(None, b" \t").isdigit()
        elif self._is_numeric is None and b"%" in block.text and not block.last:
            self.unfinished, self.awaited = line, b"\n"  # the first transaction will tell what these lines are
            return
        for text, is_remark in self._parts(block.text):
            if is_remark:
                self._names.update((key, trim(name.decode()).encode()) for key, name in _SPMF_NAME.findall(text))
            elif text:
                self._judge(text, line)
                yield from super().read(Block(text, line, block.last))
            line += text.count(b"\n") if text is not block.text else 0

    def rename(self, names: Names) -> Names:
        return Names.of([self._names.get(name) or name for name in names.each()]) if self._names else names

    def check(self) -> None:
        rows = self._sample
        if len(rows) > 1 and all(map(_is_counted, rows)):
            raise self.misread(1, f"this looks like IBM's `id id count item...`; add --input ibm{_OR_FIMI}")
        if len(rows) <= 2 or self.time_fields or self.settings.by or {len(row) for row in rows} not in ({2}, {3}):
            return
        if grouping := one_item_a_row([[field.decode(errors="replace") for field in row] for row in rows]):
            options = f"--input csv --separator {'tab' if self._is_tabbed else repr(' ')} --no-header {grouping}"
            raise self.misread(1, f"this looks like one item a line, with its id; add {options}{_OR_FIMI}")

    def checkpoint(self) -> FimiState:
        names = {key.decode(): name.decode() for key, name in self._names.items()}
        return {"names": names, "to_judge": self._to_judge, "is_numeric": self._is_numeric}

    def restore(self, state: FimiState) -> None:
        self._names = {key.encode(): name.encode() for key, name in state["names"].items()}
        self._to_judge, self._is_numeric = state["to_judge"], state.get("is_numeric", False)

    def _parts(self, text: bytes) -> Iterator[tuple[bytes, bool]]:
        """The text in runs of transactions and of SPMF's remarks, which are its comments and its lines of `@`."""
        if b"@" not in text and b"%" not in text:
            yield text, False
            return
        remarks = _REMARKS % (_AMONG_NUMBERS if self._is_numeric else _ALWAYS)
        yield from ((part, bool(index % 2)) for index, part in enumerate(re.split(remarks, text)))

    def _judge(self, text: bytes, first_line: int) -> None:
        """The first lines are judged only where the format was assumed, not asked for."""
        if self.settings.input:
            return
        for number, line in enumerate(text.split(b"\n", self._to_judge)[: self._to_judge], first_line):
            fields = line[:2000].split()
            if not fields or fields[0] == b"#":
                continue
            self._to_judge -= 1
            items = b" ".join(fields[self.time_fields.stop :]) if self.time_fields else line[:2000]
            for pattern, looks, option in _OTHER_FORMATS:
                if pattern.search(items or line[:2000]):
                    raise self.misread(
                        number, f"this looks {looks}; add --input {option}, or --input fimi to split it at white space"
                    )
            self._sample.append(fields)
            self._is_tabbed = b"\t" in line.strip()
            if not self._to_judge or (len(self._sample) == _IBM_EVIDENCE and _is_counted(fields)):
                self.check()


def _is_counted(fields: list[bytes]) -> bool:
    return len(fields) > 3 and fields[0] == fields[1] and fields[2] == b"%d" % (len(fields) - 3)
