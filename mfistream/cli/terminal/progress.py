"""One line of progress on a terminal's stderr, once the work has turned out to be long."""

import os
import threading
import time
from contextlib import suppress

lazy from rich.console import Console
lazy from rich.text import Text

from mfistream.cli.terminal.display import Display
from mfistream.inputs.files.sources import STDIN
from mfistream.outputs.destinations import Destination
from mfistream.results.base import Reports
lazy from mfistream.cli.terminal.drawing import bar, brief
lazy from mfistream.engine.engine import Engine
lazy from mfistream.inputs.feed import Feed

_FIRST_AFTER = 0.5
_REDRAW_EVERY = 0.2
_ERASE_LINE = "\r\x1b[2K"


class Progress(Display):
    """Draws from a thread of its own, so the line also moves during a long search."""

    def __init__(self, quiet: bool, stats: bool, shares_terminal: bool) -> None:
        super().__init__(quiet, stats)
        self._shares_terminal = shares_terminal
        self._terminal = threading.RLock()
        self._closed = threading.Event()
        self._is_drawn = False
        self._total_bytes = 0

    def watch(self, feed: Feed, engine: Engine) -> None:
        super().watch(feed, engine)
        self._total_bytes = feed.total_bytes()
        if STDIN in feed.paths and os.isatty(0):  # a redrawn line would get in the way of typing
            self.advise(
                f"reading transactions from the keyboard; the report comes {engine.schedule.outlook()} (Ctrl-D)"
            )
        elif os.environ.get("TERM") != "dumb":
            threading.Thread(target=self._keep_drawing, daemon=True).start()

    def warn(self, message: str) -> None:
        with self._terminal:
            self._erase()
            super().warn(message)

    def write(self, reports: Reports, destination: Destination) -> None:
        if not self._shares_terminal:
            destination.deliver(reports)
            return
        with self._terminal:
            self._erase()
            destination.deliver(reports)

    def close(self) -> None:
        with self._terminal:
            self._closed.set()
            self._erase()

    def restore_terminal(self) -> None:
        with suppress(OSError):  # the terminal may have hung up
            os.write(2, _ERASE_LINE.encode())

    def _erase(self) -> None:
        if self._is_drawn:
            self.restore_terminal()
        self._is_drawn = False

    def _keep_drawing(self) -> None:
        if self._closed.wait(_FIRST_AFTER):
            return
        console = Console(stderr=True)
        while True:
            line = Text.assemble(*self._parts())
            line.truncate(console.width - 1, overflow="ellipsis")
            with console.capture() as capture:
                console.print(line, end="")
            with self._terminal:
                if self._closed.is_set():
                    return
                with suppress(OSError):
                    os.write(2, (_ERASE_LINE + capture.get()).encode())
                self._is_drawn = True
            self._closed.wait(_REDRAW_EVERY)

    def _parts(self) -> list[str | tuple[str, str]]:
        seconds, done, window = time.monotonic() - self.started, self.feed.bytes_read, self.engine.window
        parts: list[str | tuple[str, str]] = []
        if self._total_bytes and done:
            share = min(1.0, done / self._total_bytes)
            left = round(seconds * (1 - share) / share)
            parts += [
                (bar(share, 10), "cyan"),
                f" {share:.0%} ",
                "mining · " if share == 1 else f"{left // 60}:{left % 60:02} left · ",
            ]
        elif not self.reports or not self._shares_terminal or self.engine.schedule.needs_time:
            parts.append((f"report {self.engine.schedule.outlook()} · ", "bold"))
        parts.append(f"{brief(done)}B · {brief(self.transactions)} read, {brief(self.transactions / seconds)}/s")
        if window.size:
            parts.append(f" · window {min(1.0, window.total / window.size):.0%} full")
        return parts
