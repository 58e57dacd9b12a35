"""Opening a saved window of any kind."""

import os
from typing import Any

from mfistream.checkpoint import file
from mfistream.windows.adaptive import AdaptiveWindow
from mfistream.windows.keyed import KeyedTimeWindow, KeyedTransactionWindow
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window

_WINDOWS: dict[str, type[Window]] = {kind.kind: kind for kind in (TransactionWindow, TimeWindow, AdaptiveWindow)}
_KEYED: dict[str, type[Window]] = {kind.kind: kind for kind in (KeyedTransactionWindow, KeyedTimeWindow)}


def load(path: str | os.PathLike[str]) -> Any:
    """The window in a file written by `Window.save`, or by a job with a `state`."""
    return window_in(file.read(os.fspath(path)))


def window_from_bytes(content: bytes) -> Window:
    """Pickles of format version 1 name this function."""
    return window_in(file.parse(memoryview(content), "the pickle"))


def window_in(contents: file.Contents) -> Window:
    with file.trusting(contents.name):
        state = contents.tree["window"]
        return (_KEYED if state.get("by") else _WINDOWS)[state["kind"]].saved_in(contents)
