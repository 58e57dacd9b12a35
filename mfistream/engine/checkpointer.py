"""`state`: a run that goes on where the last one stopped."""

import fcntl
import os
import time
from typing import Any, TypedDict

from mfistream.checkpoint import file
from mfistream.engine import saving
from mfistream.engine.engine import Engine, EngineState
from mfistream.engine.hooks import Hooks
from mfistream.errors import StateError
from mfistream.inputs.feed import Feed
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.tracking import FeedState, TrackingFeed

_SECONDS_BETWEEN_SAVES = 10.0
_LARGEST_SHARE_OF_TIME = 0.05
# Messages advise these in the middle of a file, so a state that was saved without one must take it.
_SETTLE_DOUBTS = ("encoding", "separator", "time_format", "fill_down")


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
                dropped = [saving.BASELINE + lane.decode() for lane in saved if lane not in baselines]
                self._file.add(tree, window.sections(unsaved_only=True) | saving.sections_of(changed), dropped)
            else:
                self._file.write(tree, window.sections() | saving.sections_of(baselines))
            window.mark_saved(only_changes)
            self._saved_baselines = dict(baselines)
        self._next_save = started + max(_SECONDS_BETWEEN_SAVES, (time.monotonic() - started) / _LARGEST_SHARE_OF_TIME)

    def _restore(self, contents: file.Contents, hooks: Hooks) -> None:
        run: RunState | None = contents.tree["run"]
        saving.restore_window(self._engine, contents)
        if run:
            saving.require_same(_unconfirmed(run, self._feed), self._feed.settings.meaning(), self._path)
            self._engine.restore(run["engine"])
            self._feed.restore(run["feed"])
            hooks.restore(run["output"])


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
