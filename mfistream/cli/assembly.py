"""From `mine`'s options to the library's parts."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from dataclasses import fields
from types import SimpleNamespace as Options
from typing import TYPE_CHECKING, Any

from mfistream.cli.messages import warn_if_uncompiled
from mfistream.cli.signals import Signals
from mfistream.cli.terminal.display import Display
from mfistream.engine.engine import Stream
from mfistream.engine.run import Run
from mfistream.errors import SettingError
from mfistream.files import is_special
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import STDIN, can_be_read_again, is_regular
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.shaping.naming import as_read
from mfistream.inputs.shaping.shaper import Reach
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.workers import usable_cores
from mfistream.model.duration import Duration, is_duration
from mfistream.model.quantities import parse_span
from mfistream.outputs.destinations import destination_for
from mfistream.outputs.writer import Writer, format_for, writer_for
from mfistream.windows.adaptive import AdaptiveWindow, Controller
from mfistream.windows.time import TimeWindow
from mfistream.windows.transaction import TransactionWindow
from mfistream.windows.window import Window

if TYPE_CHECKING:
    from mfistream.cli.memory import MemoryBound

_NEEDS = {
    **dict.fromkeys(("min_confidence", "min_lift", "consequent"), "rules"),
    **dict.fromkeys(("min_window", "max_window", "basic_windows", "adaptive_target"), "adaptive"),
    "idle": "time_column",
    "lateness": "time_column",
}


def assemble_and_run(options: Options, signals: Signals) -> int:
    warn_if_uncompiled()
    options.files = list(options.files) or [STDIN]
    options.output = None if options.output == "-" else options.output
    query, settings = _query(options), InputSettings(**_pick(options, InputSettings))
    _check(options)
    display = _display(options, signals)
    writer = _writer(options, query)
    feed = _feed(options, settings, display)
    is_finite = not (options.follow or options.state) and all(map(is_regular, options.files))
    if is_finite and not options.time_column and (is_duration(options.window) or is_duration(options.every)):
        raise SettingError(
            "a file has no arrival times, so a duration needs `time_column` (1M is a million, 1m a minute)"
        )
    memory = _memory_bound(options)
    stream = Stream(
        _window(options, feed, memory),
        query,
        every=options.every,
        partial=options.partial,
        lateness=options.lateness,
        idle=options.idle,
        changes=options.changes,
        timezone=options.timezone,
        must_be_sorted=is_finite,
        threads=min(options.threads or usable_cores(), memory.most_threads if memory else 1 << 30),
        overlap=True,
        notify=display.warn,
    )
    with ExitStack() as stack:
        stack.enter_context(closing(stream))
        keeper = None
        if options.state:
            from mfistream.engine.checkpointer import Keeper

            keeper = stack.enter_context(closing(Keeper(options.state, stream, feed)))
        destination = destination_for(options.output, options.append, writer, durable=bool(keeper))
        stack.enter_context(closing(destination))
        if keeper:
            stream.number = destination.join(options.state, stream.number, all(map(can_be_read_again, options.files)))
        stack.enter_context(closing(display))
        display.watch(feed, stream)
        run = Run(feed, stream, destination, display, signals, keeper, None if options.adaptive else memory)
        return run.to_the_end(repeat=not options.append)


def _pick(options: Options, kind: Any) -> dict[str, Any]:
    """The options that are given and that a dataclass has fields for."""
    given = {field.name: getattr(options, field.name) for field in fields(kind)}
    return {name: value for name, value in given.items() if value is not None}


def _query(options: Options) -> Query:
    options.containing = [as_read(item, options.ignore_case) for item in options.containing]
    options.consequent = [as_read(item, options.ignore_case) for item in options.consequent]
    rules = RuleQuery(**_pick(options, RuleQuery)) if options.rules else None
    given = _pick(options, Query)
    given["rules"] = rules
    return Query(**given)


def _check(options: Options) -> None:
    for given, needed in _NEEDS.items():
        if getattr(options, given) not in (None, (), []) and not getattr(options, needed):
            raise SettingError(f"`{given}` has no effect without `{needed}`")
    if options.unit and not is_duration(options.window):
        raise SettingError("`unit` is for time windows: give `window` as a duration, like 15m")
    if options.follow and options.complete:
        raise SettingError("a file that is followed is never `complete`: drop one of the two")
    if options.files == [STDIN] and os.isatty(0) and options.live:
        raise SettingError("`live` needs a file or a pipe to read")
    written = [os.path.realpath(path) for path in (options.output, options.state) if path and not is_special(path)]
    read = [os.path.realpath("/dev/stdin" if path == STDIN else path) for path in options.files]
    if len(set(written)) < len(written) or set(written) & set(read):
        raise SettingError("-o, `state` and the input must be different files, or one would overwrite another")


def _display(options: Options, signals: Signals) -> Display:
    if options.live:
        if not os.isatty(2):
            raise SettingError("`live` draws on a terminal, and stderr is not one")
        from mfistream.cli.terminal.dashboard import Dashboard

        display: Display = Dashboard(options.quiet, options.stats, takes_reports=not options.output and os.isatty(1))
    elif os.isatty(2) and not options.quiet:
        from mfistream.cli.terminal.progress import Progress

        display = Progress(options.quiet, options.stats, shares_terminal=not options.output and os.isatty(1))
    else:
        display = Display(options.quiet, options.stats)
    signals.before_sudden_exit = display.restore_terminal
    return display


def _writer(options: Options, query: Query) -> Writer:
    on_terminal = not options.output and os.isatty(1)
    name = options.format or ("table" if on_terminal else format_for(options.output or ""))
    if name != "table":
        return writer_for(name)
    from mfistream.cli.terminal.table import TableWriter

    return TableWriter(query, on_terminal)


def _feed(options: Options, settings: InputSettings, display: Display) -> Feed:
    reach = Reach()
    if is_duration(options.window):
        reach = Reach(seconds=Duration.parse(options.window).seconds)
    elif options.window is not None:
        reach = Reach(transactions=options.max_window or parse_span(options.window, "`window`"))
    if not (options.state or options.follow):
        order_matters = reach.transactions or (reach.seconds and not options.time_column)
        merge = not (options.every or options.live or order_matters)
        return Feed(options.files, settings, reach=reach, merge=merge, notify=display.advise)
    from mfistream.inputs.tracking import TrackingFeed

    return TrackingFeed(
        options.files,
        settings,
        follow=options.follow,
        complete=options.complete,
        reach=reach,
        notify=display.advise,
        warn=display.warn,
    )


def _memory_bound(options: Options) -> MemoryBound | None:
    if options.max_memory is None:
        return None
    from mfistream.cli.memory import MemoryBound

    return MemoryBound(options.max_memory)


def _window(options: Options, feed: Feed, memory: MemoryBound | None) -> Window:
    if options.adaptive and (options.window is None or is_duration(options.window)):
        raise SettingError("`adaptive` resizes a window of transactions: give `window` as a count, like 100K")
    if is_duration(options.window):
        return TimeWindow(options.window, unit=options.unit or "1s", timezone=options.timezone)
    if not options.adaptive:
        return TransactionWindow(None if options.window is None else parse_span(options.window, "`window`"))
    controller = Controller(
        0.4 if options.adaptive_target is None else options.adaptive_target,
        waited=lambda: feed.waited,
        memory=memory.share_used if memory else float,
    )
    return AdaptiveWindow(
        parse_span(options.window, "`window`"),
        controller,
        min_size=options.min_window,
        max_size=options.max_window,
        basic_windows=10 if options.basic_windows is None else options.basic_windows,
    )
