"""Transactions from a Python iterable."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain, islice
from typing import Any

from mfistream.errors import InputError
from mfistream.inputs.events import Events, Mark
from mfistream.kernels.inputs.collect import MISSING, PENDING_ITEMS, Collector, name_of_value
from mfistream.model.batch import Batch, Keys
from mfistream.model.keys import name_of_key
from mfistream.model.rows import as_rows, is_frame


class IterableEvents(Events):
    """Batches, none of which holds back a report that is due. What came before an error is delivered first.

    :param key_width: How many values the key has that comes first in each transaction; 0 if none does.
    :param moment_of: Given where time matters: it reads a `timed` transaction's time, or the clock for None.
    :param patience: No report is due before so many more transactions, or one at this second.
    :param rescue: Takes what has been gathered when Ctrl-C leaves no time for reports.
    """

    def __init__(
        self,
        transactions: Iterable[Any],
        timed: bool,
        key_width: int,
        moment_of: Callable[[Any], int] | None,
        patience: Callable[[], tuple[int, int]],
        rescue: Callable[[Batch], None],
    ) -> None:
        self._transactions, self._timed = as_rows(transactions), timed
        self._moment_of, self._patience, self._rescue = moment_of, patience, rescue
        self._key_width, self._keys = key_width, Collector(self._name_of_key, True)
        self._collector, self._times = Collector(name_of_value, True), array("q")

    def __iter__(self) -> Iterator[Batch | Mark]:
        remaining = iter(self._transactions)
        first = list(islice(remaining, 1))
        if first and (first[0] is None or isinstance(first[0], Batch)):
            yield from (Mark.IDLE if batch is None else batch for batch in chain(first, remaining))
            return
        if first and is_frame(first[0]):
            raise InputError("these are data frames: say where their items are, as by `item_column`")
        try:
            yield from self._in_batches(chain(first, remaining))
        except Exception:
            yield self._gathered()
            raise
        except KeyboardInterrupt:
            self._rescue(self._gathered())
            raise
        yield self._gathered()

    def _in_batches(self, transactions: Iterable[Any]) -> Iterator[Batch]:
        collector, times, moment_of, timed = self._collector, self._times, self._moment_of, self._timed
        may_block = not isinstance(self._transactions, Sized)
        count, until = self._patience()
        for transaction in transactions:
            if self._key_width:
                transaction = self._without_key(transaction)
            time, items = transaction if timed else (None, transaction)
            if moment_of:
                times.append(moment_of(time))
            held = collector.add(items)
            if held > PENDING_ITEMS or (may_block and (len(collector) >= count or (times and times[-1] >= until))):
                yield self._gathered()
                count, until = self._patience()

    def _without_key(self, transaction: Any) -> Any:
        is_basket = isinstance(transaction, str) or (
            isinstance(transaction, list) and all(isinstance(part, str) for part in transaction)
        )
        if is_basket or len(transaction) != 2 + self._timed:
            form = "(key, time, items)" if self._timed else "(key, items)"
            raise InputError(f"with `by`, a transaction is {form}, not {transaction!r:.60}")
        self._keys.add([transaction[0]])
        return transaction[1:] if self._timed else transaction[1]

    def _gathered(self) -> Batch:
        times = memoryview(self._times[: len(self._collector)])
        del self._times[:]
        transactions, keys = self._collector.take(), self._keys.take()
        own = Keys(keys.names, keys.ids[: transactions.size]) if self._key_width else None
        return Batch(transactions, times if self._moment_of else None, keys=own)

    def _name_of_key(self, key: Any) -> bytes:
        values = key if isinstance(key, tuple) else (key,)
        if len(values) != self._key_width:
            raise InputError(f"the key {key!r} does not have one value for each name in `by`")
        return name_of_key(str(value).replace("\0", "") if _is_given(value) else "" for value in values)


def _is_given(value: Any) -> bool:
    return isinstance(value, str) or not (value is None or str(value) in MISSING)
