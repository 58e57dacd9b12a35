"""The ways in: a job, or a window and any source of transactions. Both are driven by the same `Run`."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from typing import Any

from mfistream.engine.hooks import Hooks
from mfistream.engine.job import Job, engine_for, taken
from mfistream.engine.run import Run
from mfistream.errors import SettingError
from mfistream.inputs.events import Events
from mfistream.inputs.feed import Feed
from mfistream.inputs.files.sources import is_regular
from mfistream.inputs.formats.catalogue import with_own_time
from mfistream.inputs.opening import Opened, feed_of, read
from mfistream.inputs.settings import InputSettings
from mfistream.mining.query import Query
from mfistream.mining.workers import usable_cores
from mfistream.model.duration import is_duration
from mfistream.model.rows import is_frame
from mfistream.results.base import Reports
from mfistream.windows.window import Window
lazy from mfistream.engine.checkpointer import Checkpointer
lazy from mfistream.inputs.iterables import IterableEvents
lazy from mfistream.inputs.tracking import TrackingFeed


def run(job: Job, hooks: Hooks | None = None) -> Iterator[Any]:
    """The job's reports, each as soon as it is due. They are those that the command would print.

    With a `state`, a save covers only the reports that were taken before the next was asked for. So if the program
    dies, its next run gives again those that it may not have dealt with.
    """
    if not (isinstance(job, Job) and isinstance(hooks or Hooks(), Hooks)):
        raise TypeError("`run` takes a job, as from Job.of(path, ...), and perhaps an instance of Hooks")
    with closing(ready_reports(job, hooks or Hooks())) as all_ready:
        for ready in all_ready:
            yield from ready


def ready_reports(job: Job, hooks: Hooks) -> Generator[Reports]:
    feed: Feed | None = None
    window = job.new_window(lambda: feed.waited if feed else None, hooks.memory_used)
    is_tracked = bool(job.state or job.follow)
    is_finite = not is_tracked and _is_finite(job.files, job.input, window, job.every)
    threads = min(job.threads or usable_cores(), hooks.most_threads or 1 << 30)
    engine = job.new_engine(
        window,
        must_be_sorted=is_finite,
        threads=threads,
        overlap=True,
        repeats=hooks.repeats_reports,
        keeps_numbers=hooks.keeps_numbers,
        notify=hooks.warn,
        advise=hooks.advise,
    )
    if is_tracked:
        options: dict[str, Any] = {"follow": job.follow, "complete": job.complete, "reach": window.reach}
        feed = TrackingFeed(job.files, job.input, notify=hooks.advise, warn=hooks.warn, **options)
    else:
        is_watched = bool(job.every or hooks.samples_the_window)
        feed = feed_of(job.files, job.frames, job.input, **reading_options(job.input, window, is_watched, hooks))
    with ExitStack() as stack:
        checkpointer = None
        if job.state:
            checkpointer = stack.enter_context(closing(Checkpointer(job.state, engine, feed, hooks)))
        hooks.start(engine, feed)
        yield from Run(feed, engine, hooks, checkpointer)


def reports(
    transactions: Any,
    window: Window,
    query: Query,
    *,
    every: int | str | timedelta | None = None,
    timed: bool = False,
    by: str | Sequence[str] = (),
    **options: Any,
) -> Iterator[Any]:
    """Slide `window` over any iterable of transactions, and yield each report as soon as it is due.

    A transaction is an iterable of items or, if `timed`, a pair `(time, items)`; otherwise its time is its
    arrival. What `read` returns will do too. A final report ends the stream. `options` are those of `Job` that
    concern reports. The query says whether those hold itemsets, rules or patterns; `changes=True` gives their changes.

    A data frame, or an iterable of them, is read by the command's input options, which are given here too.

    With `by`, each key gets a window like `window`. From files and frames, `by` names columns. Otherwise it names the
    key, which comes first in each transaction: `(key, items)` or `(key, time, items)`, a tuple if it has many values.

    >>> from mfistream import Query, TransactionWindow
    >>> for report in reports(["acd", "bce", "abce", "be"], TransactionWindow(3), Query(support=0.6), every=1):
    ...     print(report.window.first, report.window.last, len(report))
    1 3 9
    2 4 7
    """
    hooks = Hooks()
    of_input = taken(options, InputSettings)
    if "timezone" in of_input:
        options["timezone"] = of_input["timezone"]
    if is_frame(transactions) or of_input.keys() - {"timezone"}:
        if isinstance(transactions, Opened):
            raise SettingError(f"give `{next(iter(of_input))}` to `read`")
        transactions = read(transactions, **of_input)
    if isinstance(transactions, Opened) and not transactions.is_begun:
        paths, settings = transactions.paths, transactions.settings
        settings = replace(settings, by=by or settings.by, **query.reading)
        settings = with_own_time(settings, paths, needs_time=bool(window.watermark) or is_duration(every))
        options.setdefault("must_be_sorted", _is_finite(paths, settings, window, every))
        options.setdefault("timezone", settings.timezone)
        engine = engine_for(window, query, settings.by, every=every, **options)
        how = reading_options(settings, window, bool(every), hooks)
        events: Events = feed_of(paths, transactions.frames, settings, **how)
    else:
        if query.reading.get("when"):
            raise SettingError("`when` needs read(path), or mfistream.explain for dicts; for baskets give `when_item`")
        engine = engine_for(window, query, InputSettings(by=by).by, every=every, **options)
        moment_of = engine.watermark.moment_of if engine.uses_time else None
        events = IterableEvents(
            transactions, timed, len(engine.window.by), moment_of, engine.schedule.patience, engine.window.feed
        )
    return _in_step(Run(events, engine, hooks), engine.window)


def _in_step(all_ready: Run, window: Window) -> Iterator[Any]:
    """The window stands at each report as it is yielded, although more may have been read and mined."""
    try:
        for ready in all_ready:
            for report in ready:
                if window.staged and report.window.last > window.total and not window.by:
                    window.admit(min(window.staged, report.window.last - window.total))
                total = window.total
                yield report
                if window.total != total:
                    raise RuntimeError("the window was added to while `reports` was sliding it")
    except GeneratorExit:
        window.unstage()
        raise
    except BaseException:
        window.settle()  # what the source has given cannot be asked for again
        raise


def _is_finite(paths: Iterable[str], settings: InputSettings, window: Window, every: object) -> bool:
    is_finite = all(map(is_regular, paths))
    if is_finite and not settings.time_column and (window.watermark or is_duration(every)):
        raise SettingError(
            "a file has no arrival times, so a duration needs `time_column` (1M is a million, 1m a minute)"
        )
    return is_finite


def reading_options(settings: InputSettings, window: Window, is_watched: bool, hooks: Hooks) -> dict[str, Any]:
    """Rows of one id may lie anywhere if nobody looks before the end, and their order does not decide the window."""
    reach = window.reach
    order_matters = reach.transactions or (reach.seconds and not settings.time_column)
    return {"reach": reach, "merge": not (is_watched or order_matters), "notify": hooks.advise}
