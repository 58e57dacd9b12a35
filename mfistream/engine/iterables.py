"""Scheduled reports from a Python iterable."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sized
from datetime import timedelta
from itertools import chain
from typing import Any

from mfistream.analyses.reports import AnyReport
from mfistream.engine.engine import Stream
from mfistream.kernels.inputs.collect import Collector, name_of_value
from mfistream.mining.query import Query
from mfistream.model.batch import Batch
from mfistream.windows.rows import as_rows
from mfistream.windows.window import PENDING_ITEMS, Window

_NOTHING: Any = object()


def reports(
    transactions: Iterable[Any],
    window: Window,
    query: Query,
    *,
    every: int | str | timedelta | None = None,
    timed: bool = False,
    **options: Any,
) -> Iterator[Any]:
    """Slide `window` over any iterable of transactions, and yield each report as soon as it is due.

    A transaction is an iterable of items or, if `timed`, a pair `(time, items)`; otherwise its time is its
    arrival. The batches that `read` yields will do too. A final report ends the stream. `options` are those of
    `Stream`; with `changes=True` the reports are `ChangeReport`s, and with `query.rules`, `RuleReport`s.

    >>> from mfistream import Query, TransactionWindow
    >>> for report in reports(["acd", "bce", "abce", "be"], TransactionWindow(3), Query(support=0.6), every=1):
    ...     print(report.window.first, report.window.last, len(report))
    1 3 9
    2 4 7
    """
    stream = Stream(window, query, every=every, **options)
    return _reports(_in_batches(as_rows(transactions), stream, timed), stream)


def _reports(batches: Iterator[Batch | None], stream: Stream) -> Iterator[AnyReport]:
    """The window stands at each report as it is yielded, although more may have been read and mined."""
    window = stream.window
    try:
        for batch in batches:
            for report in chain.from_iterable(stream.pause() if batch is None else stream.feed(batch)):
                window.admit(min(window.staged, max(0, report.window.last - window.total)))
                total = window.total
                yield report
                if window.total != total:
                    raise RuntimeError("the window was added to while `reports` was sliding it")
        yield from chain.from_iterable(stream.finish())
    except GeneratorExit:
        window.unstage()
        raise
    except BaseException:
        window.settle()  # what the source has given cannot be asked for again
        raise
    finally:
        stream.close()


def _in_batches(transactions: Iterable[Any], stream: Stream, timed: bool) -> Iterator[Batch | None]:
    """Batches, none of which holds back a report that is due. What came before an error is handed on first."""
    remaining = iter(transactions)
    first: Any = next(remaining, _NOTHING)
    if first is _NOTHING:
        return
    if first is None or isinstance(first, Batch):
        yield from chain([first], remaining)
        return
    may_block, uses_time = not isinstance(transactions, Sized), stream.uses_time
    collector, times = Collector(name_of_value, True), array("q")

    def gathered() -> Batch:
        moments = memoryview(times[: len(collector)])
        del times[:]
        return Batch(collector.take(), moments if uses_time else None)

    count, until = stream.schedule.patience()
    try:
        everything: Iterable[Any] = chain([first], remaining)
        for transaction in everything:
            time, items = transaction if timed else (None, transaction)
            if uses_time:
                times.append(stream.moment_of(time))
            held = collector.add(items)
            if held > PENDING_ITEMS or (may_block and (len(collector) >= count or (times and times[-1] >= until))):
                yield gathered()
                count, until = stream.schedule.patience()
    except Exception:
        yield gathered()
        raise
    except KeyboardInterrupt:
        stream.window.feed(gathered())
        raise
    yield gathered()
