"""What every format's writer is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
lazy import json

from mfistream.model.items import printable
from mfistream.results.base import AnyReport, Reports

type Write = Callable[[bytes | memoryview], object]


class Writer(ABC):
    """`write` is given each piece of a report's text in turn, and must have used it when it returns."""

    @abstractmethod
    def render(self, report: AnyReport, write: Write) -> None: ...

    def render_all(self, reports: Reports, write: Write) -> None:
        for report in reports:
            self.render(report, write)

    def preamble(self, report: AnyReport) -> bytes:
        """What a file of such reports starts with."""
        return b""


def json_string(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def json_key(key: dict[str, str]) -> str:
    return "{" + ",".join(f"{json_string(column)}:{json_string(value)}" for column, value in key.items()) + "}"
