"""A transaction a line, its items split by white space; with SPMF's lines that name numbered items."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from mfistream.batch import Batch, Names
from mfistream.inputs.fields import FieldReader
from mfistream.inputs.lines import Block
from mfistream.inputs.naming import trim
from mfistream.inputs.reader import Context

_SPMF_LINES = re.compile(
    rb"((?:^[ \t]*@(?:CONVERTED_FROM_\w+[ \t]*|ITEM=[^=\n]+=.*|ATTRIBUTE=.*|RELATION_NAME=.*)\n)+)", re.MULTILINE
)
_SPMF_NAME = re.compile(rb"@ITEM=([^=\n]+)=(.*)")
_JUDGED_LINES = 100
_IBM_EVIDENCE = 5
_OTHER_FORMATS = [
    (re.compile(rb'^\s*(\[\s*["\d\[\]]|\{\s*["}])[^\n]*[\]}],?\s*$|^\s*[\[{]\s*$'), "like JSON", "jsonl"),
    (re.compile(rb"\S\s*,\s*\S"), "comma-separated", "csv"),
    (re.compile(rb"\S\s*;\s*\S"), "semicolon-separated", "csv"),
    (re.compile(rb"\S\s*\|\s*\S"), "bar-separated", "csv"),
    (re.compile(rb"^(?=.*[A-Za-z] +[A-Za-z])(?=.*\S\t+\S)"), "tab-separated, with spaces in its items", "csv"),
    (re.compile(rb'(^|\s)"[^"]* [^"]*"(\s|$)'), "quoted", "csv --separator ' '"),
]


class FimiReader(FieldReader):
    def __init__(self, context: Context, source: str) -> None:
        super().__init__(context, source)
        self._names: dict[bytes, bytes] = {}
        # The first lines are judged only where the format was assumed, not asked for.
        self._to_judge = 0 if self.settings.input else _JUDGED_LINES
        self._ibm_lines: int | None = 0

    def read(self, block: Block) -> Iterator[Batch]:
        line = block.first_line
        for index, text in enumerate(_SPMF_LINES.split(block.text) if b"@" in block.text else [block.text]):
            if index % 2:
                self._names.update((key, trim(name.decode()).encode()) for key, name in _SPMF_NAME.findall(text))
            elif text:
                self._judge(text, line)
                yield from super().read(Block(text, line, block.last))
            line += text.count(b"\n") if text is not block.text else 0

    def rename(self, names: Names) -> Names:
        return Names.of([self._names.get(name) or name for name in names.each()]) if self._names else names

    def check(self) -> None:
        if self._ibm_lines and self._ibm_lines > 1:
            raise self.misread(
                1, "this looks like IBM's `id id count item...`; add --input ibm, or --input fimi if it is not"
            )

    def progress(self) -> dict[str, Any]:
        return {"names": {key.decode(): name.decode() for key, name in self._names.items()}, "to_judge": self._to_judge}

    def resume(self, progress: dict[str, Any]) -> None:
        self._names = {key.encode(): name.encode() for key, name in progress["names"].items()}
        self._to_judge, self._ibm_lines = progress["to_judge"], None

    def _judge(self, text: bytes, first_line: int) -> None:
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
            if self._ibm_lines is not None:
                counted = len(fields) > 3 and fields[0] == fields[1] and fields[2] == b"%d" % (len(fields) - 3)
                self._ibm_lines = self._ibm_lines + 1 if counted else None
                if self._ibm_lines == _IBM_EVIDENCE:
                    self.check()
