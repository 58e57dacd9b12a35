"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator

from mfistream.errors import InputError, MisreadError
from mfistream.inputs.files.lines import Block
from mfistream.inputs.formats.base import BadLines
from mfistream.inputs.formats.escapes import unescaped
from mfistream.inputs.formats.objects import ObjectReader, ObjectsState
from mfistream.inputs.shaping.naming import shown
from mfistream.inputs.shaping.shaper import Shaper
from mfistream.kernels.inputs.getters import LineNumber, number_as_text
from mfistream.model.batch import Batch

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# As Weka has it, commas and white space both only separate, and `%` starts a comment.
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%'"]++|['"]""")
_NUMERIC = ("numeric", "real", "integer")


class ArffReader(ObjectReader):
    def __init__(self, shaper: Shaper, bad_lines: BadLines, source: str) -> None:
        super().__init__(shaper, bad_lines, source)
        self._declarations: list[str] = []
        self._zeros: dict[str, str | None] = {}  # by attribute: what a sparse row that leaves it out has
        self._numeric: set[str] = set()

    def read(self, block: Block) -> Iterator[Batch]:
        lines = block.text.decode().split("\n")[:-1]
        remaining = iter(lines)
        line, rows = LineNumber(block.first_line + len(lines) - 1, remaining), filter(None, map(_tokens, remaining))
        while self.header is None and (tokens := next(rows, None)):
            try:
                self._declare(tokens)
            except InputError as error:
                self.reject(line(), error)
        if self.header is not None:
            yield from self.take(map(self._record_of, rows), line)

    def check(self) -> None:
        if self._zeros and self.header is None:
            raise self.misread(1, "it has no @data line (is the file cut off?)")
        super().check()

    def checkpoint(self) -> ObjectsState:
        return super().checkpoint() | {"header": self._declarations}

    def restore(self, state: ObjectsState) -> None:
        super().restore(state)
        for line in state["header"]:
            self._declare(_tokens(line))

    def _declare(self, tokens: list[str]) -> None:
        keyword = tokens[0].lower()
        if keyword == "@data" and self._zeros:
            self.header = list(self._zeros)
        elif keyword == "@attribute" and len(tokens) > 2:
            name, kind = _unquoted(tokens[1]), tokens[2].lower()
            if name in self._zeros:
                raise MisreadError(f"{shown(name)} is declared twice")
            if kind not in (*_NUMERIC, "{", "string", "date"):
                raise MisreadError(f"{shown(name)} is of the type {shown(kind)}, which is not read")
            self._zeros[name] = (
                _unquoted(tokens[3]) if kind == "{" and len(tokens) > 4 else "0" if kind in _NUMERIC else None
            )
            self._numeric.update([name] * (kind in _NUMERIC))
        elif keyword != "@relation":
            raise MisreadError("ARFF starts with @relation and its @attribute lines, and then @data")
        self._declarations.append(" ".join(tokens[:5]))

    def _record_of(self, tokens: list[str]) -> dict[str, str | None]:
        names = self.header or []
        if "'" in tokens or '"' in tokens:
            raise InputError("a quote opens here and does not close")
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            if number_as_text(tokens[-2]) != "1":
                raise InputError(f"it has the weight {tokens[-2]}, but every transaction counts once")
            del tokens[-3:]
        if tokens[0] != "{":
            if len(tokens) != len(names):
                raise InputError(f"it has {len(tokens)} values, but there are {len(names)} attributes")
            return {name: self._value(name, token) for name, token in zip(names, tokens, strict=True)}
        places, values = tokens[1:-1:2], tokens[2:-1:2]
        are_places = all(place.isdecimal() and len(place) < 10 and int(place) < len(names) for place in places)
        if tokens[-1] != "}" or len(places) != len(values) or not are_places:
            raise InputError(f"it is not like {{0 x, 3 y}}, with places from 0 to {len(names) - 1}")
        given = zip((names[int(place)] for place in places), values, strict=True)
        return self._zeros | {name: self._value(name, token) for name, token in given}

    def _value(self, name: str, token: str) -> str | None:
        return None if token == "?" else number_as_text(token) if name in self._numeric else _unquoted(token)


def _tokens(line: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    return unescaped(token[1:-1]) if token[0] in "'\"" else token
