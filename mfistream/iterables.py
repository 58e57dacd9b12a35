"""Scheduled reports from a Python iterable."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from datetime import timedelta
from itertools import chain
from typing import Any

from mfistream.batch import Batch
from mfistream.kernels.collect import Collector, encode_item
from mfistream.mining.query import Query
from mfistream.mining.reports import AnyReport
from mfistream.schedule.base import Schedule
from mfistream.stream import Stream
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

    def run() -> Iterator[AnyReport]:
        with closing(stream):
            for batch in _in_batches(
                transactions, stream.schedule, stream.moment_of if stream.uses_time else None, timed
            ):
                yield from chain.from_iterable(stream.pause() if batch is None else stream.feed(batch))
            yield from chain.from_iterable(stream.finish())

    return run()


def _in_batches(
    transactions: Iterable[Any], schedule: Schedule, moment_of: Callable[[Any], int] | None, timed: bool
) -> Iterator[Batch | None]:
    """Batches, none of which holds back a report that is due.

    `moment_of` is given where time matters: it reads a timed transaction's time, or the clock for None.
    """
    remaining = iter(transactions)
    first: Any = next(remaining, _NOTHING)
    if first is _NOTHING:
        return
    if first is None or isinstance(first, Batch):
        yield from chain([first], remaining)
        return
    may_block = not isinstance(transactions, Sized)
    collector, times = Collector(encode_item, True), array("q")
    count, until = schedule.patience()
    everything: Iterable[Any] = chain([first], remaining)
    for transaction in everything:
        time, items = transaction if timed else (None, transaction)
        if moment_of:
            times.append(moment_of(time))
        held = collector.add(items)
        if held > PENDING_ITEMS or (may_block and (len(collector) >= count or (times and times[-1] >= until))):
            yield Batch(collector.take(), memoryview(times) if moment_of else None)
            times = array("q")
            count, until = schedule.patience()
    yield Batch(collector.take(), memoryview(times) if moment_of else None)
