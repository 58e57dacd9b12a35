"""What the library is given to read: files, or data frames."""

import os
from collections.abc import Iterator, Sequence
from typing import Any
from warnings import warn

from mfistream.errors import SettingError
from mfistream.extras import require_extra
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import FRAME
from mfistream.inputs.formats.catalogue import with_own_time
from mfistream.inputs.settings import InputSettings
from mfistream.model.batch import Batch
from mfistream.model.rows import is_path, require_collected
lazy from mfistream.inputs.frames import FrameFeed


def paths_and_frames(sources: Sequence[Any]) -> tuple[list[str], Any]:
    """Paths, and None. Or else just `FRAME`, and a frame or an iterable of them."""
    if all(map(is_path, sources)):
        return [os.fspath(path) for path in sources], None
    if any(map(is_path, sources)):
        raise SettingError("give either paths or data frames, not both")
    for source in sources:
        require_collected(source)
    return [FRAME], sources[0] if len(sources) == 1 else list(sources)


def feed_of(paths: Sequence[str], frames: Any, settings: InputSettings, **options: Any) -> Feed:
    if FRAME not in paths:
        return Feed(paths, settings, **options)
    require_extra("arrow")
    return FrameFeed(frames, settings, **options)


class Opened(Iterator[Batch]):
    """What `read` returns. `reports` takes the sources and settings from it, to read them as the command would."""

    def __init__(self, paths: list[str], frames: Any, settings: InputSettings) -> None:
        self.paths, self.frames, self.settings, self.is_begun = paths, frames, settings, False
        self._batches = self._read(feed_of(paths, frames, with_own_time(settings, paths, needs_time=False), merge=True))

    def __next__(self) -> Batch:
        self.is_begun = True
        return next(self._batches)

    def _read(self, feed: Feed) -> Iterator[Batch]:
        yield from (event for event in feed if isinstance(event, Batch))
        if skipped := feed.skipped():
            warn(skipped, stacklevel=3)


def read(*sources: Any, **settings: Any) -> Opened:
    """The transactions in files or in data frames, in batches for `reports` or `Window.feed`.

    `settings` are the command's input options, as `InputSettings` lists them. For `Window.feed`, rows that share an
    id are one transaction wherever they lie. With `on_error="skip"`, a warning says how many lines were skipped.
    """
    return Opened(*paths_and_frames(sources), InputSettings(**settings))
