"""`--state`: a run that goes on where the last one stopped."""

from __future__ import annotations

import fcntl
import json
import os
import time
from typing import Any

from mfistream.engine.engine import Stream
from mfistream.errors import StateError
from mfistream.inputs.feed import Feed
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.tracking import TrackingFeed
from mfistream.mining.records import Records
from mfistream.state import State, read_state, write_state

_SECONDS_BETWEEN_SAVES = 10.0
_LARGEST_SHARE_OF_TIME = 0.05
# Messages advise these in the middle of a file, so a state that was saved without one must take it.
_SETTLE_DOUBTS = ("encoding", "separator", "time_format", "fill_down")
_WINDOW_OPTIONS = {"size": "window", "length": "window", "min_size": "min_window", "max_size": "max_window"}


class Keeper:
    """Holds the lock on a state file, and saves the stream and the feed to it together."""

    def __init__(self, path: str, stream: Stream, feed: Feed) -> None:
        assert isinstance(feed, TrackingFeed)
        self._path, self._stream, self._feed = path, stream, feed
        self._lock = _lock(path)
        self._baseline: Records | None = None  # kept through runs without `--changes`, for the next one with it
        self._saved = ""
        try:
            if os.path.exists(path):
                self._resume(read_state(path))
        except BaseException:
            self.close()
            raise
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def close(self) -> None:
        os.close(self._lock)

    def is_due(self) -> bool:
        return time.monotonic() > self._next_save

    def save(self) -> None:
        """Call this only at one of the feed's marks, with every report that was due written."""
        started, stream = time.monotonic(), self._stream
        run = {
            "input": self._feed.settings.meaning(),
            "stream": stream.progress(),
            "feed": self._feed.progress(),
        }
        if (now := json.dumps([run, stream.window.total])) != self._saved:
            baseline = stream.changes.baseline if stream.changes else self._baseline
            write_state(State(stream.window.export(), run, baseline), self._path, exclusive=True)
            self._saved = now
        spent = time.monotonic() - started
        self._next_save = started + max(_SECONDS_BETWEEN_SAVES, spent / _LARGEST_SHARE_OF_TIME)

    def _resume(self, state: State) -> None:
        window, saved = self._stream.window, state.window.description
        wanted = window.export().description
        if saved["kind"] != wanted["kind"]:
            raise StateError(self._refusal(f"holds {_kind(saved)}, not {_kind(wanted)}"))
        self._compare(saved["settings"], wanted["settings"])
        if state.run:
            self._compare(*_unconfirmed(state.run, self._feed))
        window.resume(state.window)
        self._baseline = state.baseline
        if self._stream.changes and state.baseline:
            self._stream.changes.baseline = state.baseline
        if state.run:
            self._stream.resume(state.run["stream"])
            self._feed.resume(state.run["feed"])

    def _compare(self, saved: dict[str, Any], wanted: dict[str, Any]) -> None:
        for name, value in saved.items():
            if value != wanted[name]:
                option = _WINDOW_OPTIONS.get(name, name)
                raise StateError(
                    self._refusal(f"was saved with `{option}` {_shown(value)}, not {_shown(wanted[name])}")
                )

    def _refusal(self, difference: str) -> str:
        return f"{self._path} {difference}, and is left as it is; use the same settings, or another state file"


def _unconfirmed(run: dict[str, Any], feed: Feed) -> tuple[dict[str, Any], dict[str, Any]]:
    """The saved input settings and those wanted now, less those that only spell out what was assumed before."""
    saved, wanted = dict(run["input"]), feed.settings.meaning()
    formats = {cursor["reading"]["format"] for cursor in run["feed"]["cursors"] if cursor["reading"]}
    if set(feed.formats.values()) <= (formats if saved["input"] == "fimi" else {saved["input"]}):
        del saved["input"]
    defaults = InputSettings().meaning()
    return {
        name: value for name, value in saved.items() if name not in _SETTLE_DOUBTS or value != defaults[name]
    }, wanted


def _kind(description: dict[str, Any]) -> str:
    settings = description["settings"]
    return f"a window of {settings.get('length') or settings['size'] or 'everything'} ({description['kind']})"


def _shown(value: object) -> str:
    return "unset" if value in (None, []) else ",".join(value) if isinstance(value, list) else str(value)


def _lock(path: str) -> int:
    real = os.path.realpath(path)
    try:
        if not os.access(os.path.dirname(real), os.W_OK) and os.path.isdir(os.path.dirname(real)):
            raise PermissionError(13, "its folder cannot be written to")
        # The state file itself is replaced at each save, so it cannot carry the lock.
        descriptor = os.open(f"{real}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StateError(f"{path}: {error.strerror}; give --state a file in a folder that you can write to") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            raise StateError(f"{path} is locked by another run; wait for that to end, or stop it") from None
        raise StateError(f"{path} cannot be locked ({error.strerror}); give --state a file on a local disk") from None
    return descriptor
