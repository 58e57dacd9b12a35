"""`state`: a run that goes on where the last one stopped."""

from __future__ import annotations

import fcntl
import os
import time
from typing import Any, TypedDict

from mfistream.checkpoint import file
from mfistream.checkpoint.sections import Section, packed, unpacked
from mfistream.engine.engine import Engine, EngineState
from mfistream.engine.hooks import Hooks
from mfistream.errors import StateError
from mfistream.inputs.feed import Feed
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.tracking import FeedState, TrackingFeed
from mfistream.kernels.windows.offsets import empty_rows
from mfistream.kernels.windows.packing import join_records, split_records
from mfistream.mining.records import Records
from mfistream.model.batch import Names, Transactions
from mfistream.windows.window import WindowState

_SECONDS_BETWEEN_SAVES = 10.0
_LARGEST_SHARE_OF_TIME = 0.05
_BASELINE = "baseline/"
# Messages advise these in the middle of a file, so a state that was saved without one must take it.
_SETTLE_DOUBTS = ("encoding", "separator", "time_format", "fill_down")
_WINDOW_OPTIONS = {"size": "window", "length": "window", "min_size": "min_window", "max_size": "max_window"}


class RunState(TypedDict):
    input: dict[str, Any]
    engine: EngineState
    feed: FeedState
    output: dict[str, str]


class Checkpointer:
    """Holds the lock on a state file, and saves the engine and the feed to it together."""

    def __init__(self, path: str, engine: Engine, feed: Feed, hooks: Hooks) -> None:
        assert isinstance(feed, TrackingFeed)
        self._path, self._engine, self._feed = path, engine, feed
        self._lock = _lock(path)
        try:
            contents = file.read(path) if os.path.exists(path) else None
            self._file = file.StateFile(path, contents, is_locked=True)
            if contents:
                with file.trusting(path):
                    self._restore(contents, hooks)
        except BaseException:
            self.close()
            raise
        self._saved_baselines = dict(engine.analysis.baselines())
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def close(self) -> None:
        os.close(self._lock)

    def is_due(self) -> bool:
        return time.monotonic() > self._next_save

    def save(self, output: dict[str, str]) -> None:
        """Call this only at one of the feed's marks, with every report that was due delivered."""
        started, window = time.monotonic(), self._engine.window
        run = RunState(
            input=self._feed.settings.meaning(),
            engine=self._engine.checkpoint(),
            feed=self._feed.checkpoint(),
            output=output,
        )
        tree = {"window": window.checkpoint(), "run": run}
        baselines, saved = self._engine.analysis.baselines(), self._saved_baselines
        changed = {lane: itemsets for lane, itemsets in baselines.items() if itemsets is not saved.get(lane)}
        if changed or not self._file.holds(tree):
            if only_changes := self._file.can_be_added_to and not window.has_outgrown_its_file:
                dropped = [_BASELINE + lane.decode() for lane in saved if lane not in baselines]
                self._file.add(tree, window.sections(unsaved_only=True) | _sections(changed), dropped)
            else:
                self._file.write(tree, window.sections() | _sections(baselines))
            window.mark_saved(only_changes)
            self._saved_baselines = dict(baselines)
        self._next_save = started + max(_SECONDS_BETWEEN_SAVES, (time.monotonic() - started) / _LARGEST_SHARE_OF_TIME)

    def _restore(self, contents: file.Contents, hooks: Hooks) -> None:
        run: RunState | None = contents.tree["run"]
        saved, wanted = contents.tree["window"], self._engine.window.checkpoint()
        if saved["kind"] != wanted["kind"]:
            raise StateError(self._refusal(f"holds {_kind(saved)}, not {_kind(wanted)}"))
        self._compare(_settings_of(saved), _settings_of(wanted))
        if run:
            self._compare(_unconfirmed(run, self._feed), self._feed.settings.meaning())
        self._engine.window.restore(contents)
        self._engine.analysis.restore(baselines_in(contents))
        if run:
            self._engine.restore(run["engine"])
            self._feed.restore(run["feed"])
            hooks.restore(run["output"])

    def _compare(self, saved: dict[str, Any], wanted: dict[str, Any]) -> None:
        for name, value in saved.items():
            if value != wanted[name]:
                option = _WINDOW_OPTIONS.get(name, name)
                raise StateError(
                    self._refusal(f"was saved with `{option}` {_shown(value)}, not {_shown(wanted[name])}")
                )

    def _refusal(self, difference: str) -> str:
        return f"{self._path} {difference}, and is left as it is; use the same settings, or another state file"


def baselines_in(contents: file.Contents) -> dict[bytes, Records]:
    baselines = {}
    for name, section in contents.sections.items():
        if name.startswith(_BASELINE):
            names, ids, offsets = itemsets = unpacked(section)
            if empty_rows(offsets):
                raise ValueError("an itemset is empty")
            baselines[name.removeprefix(_BASELINE).encode()] = Records(
                names.each(), [join_records(ids, offsets)], itemsets.size
            )
    return baselines


def _sections(baselines: dict[bytes, Records]) -> dict[str, Section]:
    return {_BASELINE + lane.decode(): packed(_as_transactions(itemsets)) for lane, itemsets in baselines.items()}


def _as_transactions(itemsets: Records) -> Transactions:
    return Transactions(Names.of(itemsets.names), *split_records(*itemsets.flat()))


def _unconfirmed(run: RunState, feed: Feed) -> dict[str, Any]:
    """The saved input settings, less those that a run may now spell out although they were only assumed before."""
    defaults = InputSettings().meaning()
    saved = defaults | run["input"]  # an earlier release had fewer
    formats = {
        reading["format"] for cursor in run["feed"]["files"]["cursors"].values() if (reading := cursor["reading"])
    }
    if set(feed.formats.values()) <= (formats if saved["input"] == "fimi" else {saved["input"]}):
        del saved["input"]
    return {name: value for name, value in saved.items() if name not in _SETTLE_DOUBTS or value != defaults[name]}


def _settings_of(window: WindowState) -> dict[str, Any]:
    return window["settings"] | {"by": window.get("by", []), "against": "previous" if "previous" in window else None}


def _kind(window: WindowState) -> str:
    settings = window["settings"]
    return f"a window of {settings.get('length') or settings['size'] or 'everything'} ({window['kind']})"


def _shown(value: object) -> str:
    return "unset" if value in (None, []) else ",".join(value) if isinstance(value, list) else str(value)


def _lock(path: str) -> int:
    real = os.path.realpath(path)
    try:
        if not os.access(os.path.dirname(real), os.W_OK) and os.path.isdir(os.path.dirname(real)):
            raise PermissionError(13, "its folder cannot be written to")
        # The state file itself is replaced now and then, so it cannot carry the lock.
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
