"""A Python iterable of transactions as batches, none of which holds back a report that is due."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain
from typing import Any

from mfistream.batch import Batch
from mfistream.kernels.collect import Collector, encode_item
from mfistream.schedule import Schedule
from mfistream.windows.window import PENDING_ITEMS

_NOTHING: Any = object()


def in_batches(
    transactions: Iterable[Any], schedule: Schedule, moment_of: Callable[[Any], int] | None, timed: bool
) -> Iterator[Batch | None]:
    """`moment_of` is given where time matters: it reads a timed transaction's time, or the clock for None."""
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
        if held > PENDING_ITEMS or (
            may_block and (len(collector) >= count or (times and times[-1] >= until))
        ):
            yield Batch(collector.take(), memoryview(times) if moment_of else None)
            times = array("q")
            count, until = schedule.patience()
    yield Batch(collector.take(), memoryview(times) if moment_of else None)
