"""All that decides which reports a run gives."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from typing import Any
lazy from difflib import get_close_matches

from mfistream.engine.engine import Engine
from mfistream.errors import SettingError
from mfistream.inputs.files.sources import FRAME, STDIN
from mfistream.inputs.formats.catalogue import format_of, with_own_time
from mfistream.inputs.opening import paths_and_frames
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import as_read
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.query import Query, RuleQuery
from mfistream.model.duration import is_duration
from mfistream.model.quantities import parse_span
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window
lazy from mfistream.engine.keyed import KeyedEngine
lazy from mfistream.windows.adaptive import AdaptiveWindow, Controller
lazy from mfistream.windows.keyed import Keyed, keyed_like
lazy from mfistream.windows.time import TimeWindow

_NEEDS = {
    **dict.fromkeys(("min_window", "max_window", "basic_windows", "adaptive_target"), "adaptive"),
    **dict.fromkeys(("idle", "lateness"), "time_column"),
}


@dataclass(frozen=True)
class Job:
    """What to read, over which window, and what to report when. It is checked as it is made, and can be pickled.

    `Job.of` takes the command's options under their own names, but for those of its output.

    :param window: A number of transactions, or a duration such as `"15m"`. With none, everything.
    :param every: Likewise. With none, there is only a final report.
    :param partial: Also report while the window fills.
    :param lateness: Hold each report of a time window until time has passed its end by this much.
    :param idle: Let the transactions' own time follow the clock after this much silence.
    :param changes: Report only what entered or left.
    :param state: A file to go on from, and to save to.
    :param follow: Keep reading the files as they grow and rotate.
    :param complete: With `state`, count a last line that has no newline, or a last group, now.
    """

    files: Sequence[str]
    query: Query
    input: InputSettings = field(default_factory=InputSettings)
    window: int | str | timedelta | None = None
    unit: str | timedelta | None = None
    every: int | str | timedelta | None = None
    partial: bool = False
    lateness: str | timedelta | None = None
    idle: str | timedelta | None = None
    changes: bool = False
    state: str | None = None
    follow: bool = False
    complete: bool = False
    threads: int | None = None
    adaptive: bool = False
    min_window: int | None = None
    max_window: int | None = None
    basic_windows: int | None = None
    adaptive_target: float | None = None
    frames: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, *sources: Any, **options: Any) -> Job:
        """Of files or data frames; with neither, of stdin. `--with` is `containing`, and `--if` is `if_`.

        With `when`, `when_item` or `against`, the job is that of `explain`.

        >>> Job.of("sales.csv", id_column="Invoice", item_column="Product", support="2%", rules=True).query.rules
        RuleQuery(min_confidence=0.5, min_lift=0, consequent=(), if_=(), then=(), significant=False, rank=None)
        """
        options = {name: value for name, value in options.items() if value is not None and value != ()}
        known = {each.name for kind in (cls, InputSettings, ExplainQuery, RuleQuery) for each in fields(kind)}
        known -= {"files", "frames", "query", "every_column"}
        if unknown := min(options.keys() - known, default=None):
            hint = "".join(f" (is it `{name}`?)" for name in get_close_matches(unknown, known, 1, 0.75))
            raise SettingError(f"a job has no option `{unknown}`{hint}; it takes the command's, less those of output")
        query = query_of(options, options.get("ignore_case", False))
        settings = InputSettings(**taken(options, InputSettings) | query.reading)
        paths, frames = paths_and_frames(sources)
        return cls(paths or [STDIN], query, settings, frames=frames, **options)

    def on(self, frames: Any) -> Job:
        """The same job, but reading a data frame or an iterable of them."""
        return replace(self, files=[FRAME], frames=frames, input=self.input.for_frames())

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", tuple(map(os.fspath, self.files)))
        needs_time = is_duration(self.window) or is_duration(self.every) or bool(self.idle or self.lateness)
        object.__setattr__(
            self, "input", with_own_time(replace(self.input, **self.query.reading), self.files, needs_time)
        )
        object.__setattr__(self, "state", self.state and os.fspath(self.state))
        for given, needed in _NEEDS.items():
            if getattr(self, given) is not None and not getattr(self if hasattr(self, needed) else self.input, needed):
                raise SettingError(f"`{given}` has no effect without `{needed}`")
        if self.unit and not is_duration(self.window):
            raise SettingError("`unit` is for time windows: give `window` as a duration, like 15m")
        if self.adaptive and (self.window is None or is_duration(self.window)):
            raise SettingError("`adaptive` resizes a window of transactions: give `window` as a count, like 100K")
        if FRAME in self.files and (self.state or self.follow):
            raise SettingError("`state` and `follow` go by the place in a file; for frames, use `window.save`")
        if self.follow and self.complete:
            raise SettingError("a file that is followed is never `complete`: drop one of the two")
        if self.state and os.path.realpath(self.state) in self.real_paths:
            raise SettingError("`state` and the input must be different files, or one would overwrite the other")
        for path in self.files:
            format_of(path, self.input)
        self.new_engine(self.new_window())

    @property
    def real_paths(self) -> set[str]:
        return {os.path.realpath("/dev/stdin" if path == STDIN else path) for path in self.files}

    def new_window(
        self, waited: Callable[[], float | None] = lambda: None, memory: Callable[[], float] = float
    ) -> Window:
        """The meters are for an adaptive window's controller."""
        if isinstance(self.window, str | timedelta) and is_duration(self.window):
            return TimeWindow(self.window, unit=self.unit or "1s", timezone=self.input.timezone)
        size: Any = parse_span(self.window, "`window`") if isinstance(self.window, str) else self.window
        if not self.adaptive:
            return TransactionWindow(size)
        controller = Controller(
            0.4 if self.adaptive_target is None else self.adaptive_target, waited=waited, memory=memory
        )
        parts = 10 if self.basic_windows is None else self.basic_windows
        return AdaptiveWindow(size, controller, min_size=self.min_window, max_size=self.max_window, basic_windows=parts)

    def new_engine(self, window: Window, **others: Any) -> Engine:
        options = {name: getattr(self, name) for name in ("every", "partial", "lateness", "idle", "changes", "threads")}
        return engine_for(window, self.query, self.input.by, timezone=self.input.timezone, **options | others)


def engine_for(window: Window, query: Query, by: Sequence[str] = (), **options: Any) -> Engine:
    """With `by`, the window is only the pattern for each key's, unless it is keyed already."""
    if not (by or window.by):
        return Engine(window, query, **options)
    return KeyedEngine(window if isinstance(window, Keyed) else keyed_like(window, by), query, **options)


def query_of(options: dict[str, Any], ignore_case: bool) -> Query:
    """Take a query's options out of `options`. Items that were typed are spelled as the input's would be."""
    for name in ("containing", "consequent", "if_", "then", "when_item"):
        if items := options.get(name):
            listed = [items] if isinstance(items, str | int) else items
            options[name] = tuple(as_read(item, ignore_case) if isinstance(item, str) else item for item in listed)
    of_rules, wants_rules = taken(options, RuleQuery), options.pop("rules", False)
    if of_rules and not wants_rules:
        raise SettingError(f"`{next(iter(of_rules))}` has no effect without `rules`")
    rules = RuleQuery(**of_rules) if wants_rules is True else wants_rules or None
    kind = ExplainQuery if options.keys() & {"when", "when_item", "against", "min_ratio"} else Query
    return kind(**taken(options, kind), rules=rules)


def taken(options: dict[str, Any], kind: Any) -> dict[str, Any]:
    return {each.name: options.pop(each.name) for each in fields(kind) if each.name in options}
