"""What `max_itemsets` allows a report in time and memory, and what to tell the user whose report needs more."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from mfistream.errors import TooManyResultsError
from mfistream.kernels.buffers import within_bound
from mfistream.mining.query import Query
from mfistream.mining.workers import Workers
from mfistream.model.batch import Transactions
from mfistream.model.quantities import parse_share

# Work is counted, not timed, so that every machine gives the same verdict. A unit takes about a nanosecond.
WORK_BETWEEN_POLLS = 1 << 22
_BASE_WORK = 4_000_000_000
_WORK_AN_OCCURRENCE = 150
_WORK_AN_ITEMSET = 250
# A value is one of a record's integers, of four bytes.
_BASE_VALUES = 8_000_000
_VALUES_AN_OCCURRENCE = 4
_VALUES_AN_ITEMSET = 10
_SPAN_VALUES = 16_000_000


def span_values() -> int:
    """The most that a span's itemsets may take. Sorted and spelled, for two spans at once, a value is some 50 bytes."""
    return within_bound(_SPAN_VALUES, one_for_every=350)


class TooCostlyError(TooManyResultsError):
    """The itemsets or the rules would take more work or more memory than the limit allows."""

    def __init__(self, limit: int, subject: str, resource: str) -> None:
        super().__init__(limit, f"{subject}' worth of {resource}")
        self.subject, self.resource = subject, resource


class TooManyRulesError(TooManyResultsError):
    def __init__(self, limit: int) -> None:
        super().__init__(limit, "rules")


@dataclass
class Budget:
    """The `work` and the `values` that one report has left, for all its threads and stages together."""

    workers: Workers
    max_itemsets: int
    work: float
    values: float
    subject: str = "itemsets"
    _lock: threading.Lock = field(default_factory=threading.Lock)
    spent: float = 0

    @classmethod
    def of(cls, query: Query, transactions: Transactions, workers: Workers) -> Budget:
        work = _BASE_WORK + _WORK_AN_OCCURRENCE * transactions.occurrences + _WORK_AN_ITEMSET * query.limit
        values = _BASE_VALUES + max(_VALUES_AN_OCCURRENCE * transactions.occurrences, _VALUES_AN_ITEMSET * query.limit)
        return cls(workers, query.max_itemsets, work, values)

    @classmethod
    def of_span(cls, query: Query, transactions: Transactions, workers: Workers) -> Budget:
        """Less than any of its windows would have, so that a span never gives a report that would be withheld alone."""
        work = cls.of(query, transactions, workers).work / 2
        return cls(
            workers, query.max_itemsets, work, min(span_values(), _BASE_VALUES + _VALUES_AN_ITEMSET * query.limit)
        )

    @classmethod
    def unlimited(cls) -> Budget:
        return cls(Workers(1), 0, math.inf, math.inf)

    @property
    def share_spent(self) -> float:
        return self.spent / (self.spent + self.work) if self.work > 0 else 1

    def spend(self, work: float = 0, values: float = 0) -> None:
        """Long loops call this now and then, which also lets signals act."""
        self.workers.poll()
        with self._lock:
            self.work -= work
            self.spent += work
            self.values -= values
        self.require_room(0)
        if self.work < 0:
            raise TooCostlyError(self.max_itemsets, self.subject, "work")

    def require_room(self, values: float) -> None:
        """For what is held only for a while."""
        if values > self.values:
            raise TooCostlyError(self.max_itemsets, self.subject, "memory")

    def storing(self, pages: Iterable[memoryview]) -> Iterator[memoryview]:
        for page in pages:
            self.spend(values=len(page))
            yield page

    def share(self, of_the_work: float = 1) -> Budget:
        """A budget for a side step, which leaves this one as it is."""
        return replace(self, work=self.work * of_the_work)


def why_withheld(error: TooManyResultsError, query: Query, min_count: int) -> str:
    """The cause, and only the remedies that bear on it."""
    where = f"at a minimum count of {min_count:,} " * query.has_threshold
    verb = "takes" if isinstance(error, TooCostlyError) else "has"
    if query.algorithm == "levelwise" or query.rules or query.top:
        verb = "needs"  # not all of them would have been reported
    remedies = ", ".join(query.remedies or _remedies(error, query, min_count))
    return f"{where}it {verb} {error}; try {remedies}{' or ' * bool(remedies)}`max_itemsets` 0"


def _remedies(error: TooManyResultsError, query: Query, min_count: int) -> Iterator[str]:
    costly = error if isinstance(error, TooCostlyError) else None
    of_rules = isinstance(error, TooManyRulesError) or (costly is not None and costly.subject == "rules")
    by_work = costly is not None and costly.resource == "work"
    if not query.has_threshold or (min_count <= 2 and not query.min_count):  # a share of so few is hardly a threshold
        yield "adding a `min_count`"
    elif query.min_count == min_count:
        yield "a higher `min_count`"
    elif parse_share(query.support or 1) < 1:
        yield "a higher `support`"
    if (query.max_size or math.inf) > max(query.min_size, 2 if query.rules else 1):
        yield "a lower `max_size`" if query.max_size else "`max_size`"
    if query.min_size > 1 and (by_work or query.top):
        yield "a lower `min_size`"
    if query.algorithm == "levelwise" and not of_rules:
        yield "`algorithm` search"
    elif query.rules:
        if of_rules and parse_share(query.rules.min_confidence) < 1:
            yield "a higher `min_confidence`"
        if not query.has_threshold and parse_share(query.rules.min_lift):
            yield "a lower `min_lift`"
        if query.has_threshold and not (of_rules and query.top):
            yield "`top`" if of_rules else "`top` with no threshold"
    elif query.top:
        yield from ["a lower `top`"] * (query.top > 1)
    else:
        if query.target != "maximal" and not by_work:
            yield "`target` closed" if query.target == "all" else "`target` maximal"
        if query.target != "maximal" or not by_work:
            yield "`top`"
