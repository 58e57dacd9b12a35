"""What sets a group apart from its baseline."""

import math
from array import array
from collections.abc import Iterator
from typing import Any

from mfistream.analyses.remembering import Memory, Remembering
from mfistream.analyses.sharing.findings import Findings, Miner
from mfistream.analyses.sharing.series import Series
from mfistream.errors import TooManyResultsError
from mfistream.kernels.analyses.contrast import Contrast
from mfistream.kernels.buffers import within_bound
from mfistream.kernels.mining.ordering import in_item_order
from mfistream.kernels.mining.records import as_tuples
from mfistream.mining.explaining.causes import Inquiry
from mfistream.mining.explaining.comparison import EVERYTHING, NOTHING_ASIDE, Comparison, Edges, Pattern
from mfistream.mining.explaining.query import ExplainQuery
from mfistream.mining.explaining.rounds import Rounds
from mfistream.mining.limits import Budget
from mfistream.mining.records import NOTHING, Records, joined
from mfistream.model.batch import Names
from mfistream.model.items import decode_item
from mfistream.model.snapshot import Extent, Slides, Snapshot
from mfistream.results.base import Reports
from mfistream.results.explanations import Explanation, ExplanationChanges, ExplanationReport

_CELLS_WANTED = 2_000_000
_STANDARD_ERRORS = 4
# A saved pattern has a further item: its rate, negative if it fell. No UTF-8 has this byte, so it sorts last.
_RATE = b"\xfe"


class Explanations(Remembering):
    noun = "pattern"
    suffix = b"patterns"
    query: ExplainQuery

    def __init__(self, query: ExplainQuery, threads: int, overlap: bool, changes: bool) -> None:
        super().__init__(query, threads, overlap)
        self._changes = changes

    def miner_with(self, memory: Memory) -> Miner:
        return _Explainer(self.query, memory if self._changes else None)


class _Explainer(Miner):
    """With a `memory` it reports changes."""

    query: ExplainQuery

    def __init__(self, query: ExplainQuery, memory: Memory | None) -> None:
        self.query, self.memory = query, memory

    def mine_alone(self, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        edges = Edges(0, snapshot.size - snapshot.extent.size, snapshot.size)
        comparison = Comparison(snapshot.transactions, [edges], self.query)
        try:
            return _Compared(comparison, self._rounds(comparison, budget), self.memory)
        except TooManyResultsError as error:
            return _Compared(comparison, error.with_traceback(None), self.memory)

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        if len(windows) == 1:
            return None
        span, previous = series.span(windows.start, windows.stop), series.previous_sizes[windows.start : windows.stop]
        edges = [
            Edges(start, start + older, stop)
            for start, older, stop in zip(span.starts, previous or [0] * span.size, span.stops, strict=True)
        ]
        comparison = Comparison(span.transactions, edges, self.query)
        return _Compared(comparison, self._rounds(comparison, budget), self.memory)

    def _rounds(self, comparison: Comparison, budget: Budget) -> Rounds:
        def budget_for(window: int) -> Budget:
            before, _, stop = comparison.windows[window]
            return Budget.of(self.query, comparison.transactions.between(before, stop), budget.workers.beneath())

        return Rounds(comparison, budget, budget_for)


class _Compared(Findings):
    """The first round is done. The others wait until a report is delivered, as they depend on the report before."""

    def __init__(self, comparison: Comparison, rounds: Rounds | TooManyResultsError, memory: Memory | None) -> None:
        self._comparison, self._rounds, self._memory = comparison, rounds, memory
        self.size = len(comparison.windows)
        self.load = rounds.first.cells / within_bound(_CELLS_WANTED, 200) if isinstance(rounds, Rounds) else 1

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        for index in range(slides.reports):
            rows, withheld = [], None
            try:
                rows = self._rows(window + index, slides.has_sequel)
            except TooManyResultsError as error:
                withheld = error.with_traceback(None)
            if rows or withheld or not self._memory:
                yield [self._report(window + index, first_number + index, slides.extent_at(index), rows, withheld)]

    def _rows(self, window: int, has_sequel: bool) -> list[Any]:
        if not isinstance(self._rounds, Rounds):
            raise self._rounds
        if not self._memory:
            causes = Inquiry(self._comparison, self._rounds, window).causes()
            return [self._figures(cause, window) for cause in causes]
        standing = _patterns_in(self._memory.itemsets)
        causes = Inquiry(self._comparison, self._rounds, window, standing, may_wait=has_sequel).causes()
        changes = [("+", *self._figures(cause, window)) for cause in causes if cause not in standing]
        changes += [("-", *self._figures(cause, window)) for cause in standing if cause not in causes]
        if changes:
            rates = {cause: standing.get(cause) or self._sure_rate(cause, window) for cause in causes}
            self._memory.itemsets = _as_itemsets(rates)
        return changes

    def _sure_rate(self, pattern: Pattern, window: int) -> float:
        """Wilson's lower bound. A pattern appears on its first few matches, and when luck has added to them."""
        scales = self._comparison.weigh(pattern, NOTHING_ASIDE, window)
        hits, trials, z = scales.hits, scales.trials, _STANDARD_ERRORS
        spread = z * math.sqrt(hits * (1 - hits / trials) + z**2 / 4)
        return float((hits + z**2 / 2 - spread) / (trials + z**2))

    def _figures(self, pattern: Pattern, window: int) -> Explanation:
        comparison, names = self._comparison, list(pattern.items)
        order = in_item_order(Names.of(names), memoryview(array("i", range(len(names)))))
        scales = comparison.weigh(Pattern(pattern.items), NOTHING_ASIDE, window)
        counts, sizes = (scales.hits, scales.other_hits), (scales.trials, scales.other_trials)
        if comparison.contrast == Contrast.WITH_THE_REST:
            counts, sizes = (scales.hits, scales.trials - scales.hits), self._sizes(window)
        own, baseline = ((int(count), count / size if size else 0.0) for count, size in zip(counts, sizes, strict=True))
        p = comparison.weigh(pattern, NOTHING_ASIDE, window).p()
        return Explanation(tuple(decode_item(names[at]) for at in order), *own, *baseline, scales.ratio(), p)

    def _sizes(self, window: int) -> tuple[int, int]:
        """Of the group, and of the rest or else the previous window's group."""
        whole = self._comparison.tally(Pattern(EVERYTHING), NOTHING_ASIDE, window)
        return whole.group, whole.other_group if self._comparison.query.against else whole.held - whole.group

    def _report(
        self, window: int, number: int, extent: Extent, rows: list[Any], withheld: TooManyResultsError | None
    ) -> ExplanationReport | ExplanationChanges:
        kind, sizes = ExplanationChanges if self._memory else ExplanationReport, self._sizes(window)
        min_count = self._comparison.query.threshold(sizes[0])
        min_count = max(min_count, self._rounds.first.floor) if isinstance(self._rounds, Rounds) else min_count
        return kind(number, extent, min_count, NOTHING._replace(size=len(rows)), withheld, rows, *sizes)


def _as_itemsets(rates: dict[Pattern, float]) -> Records:
    itemsets = [(_RATE + repr(-rate if fell else rate).encode(), *items) for (items, fell), rate in rates.items()]
    names, page = sorted({name for itemset in itemsets for name in itemset}), array("i")
    for itemset in itemsets:
        page.extend([0, len(itemset), *sorted(2 * names.index(name) for name in itemset)])
    return Records(names, [memoryview(page)], len(itemsets))


def _patterns_in(itemsets: Records) -> dict[Pattern, float]:
    saved: list[Any] = as_tuples(joined(itemsets.pages), itemsets.names) if itemsets.size else []
    rates = {frozenset(names[:-1]): float(names[-1].removeprefix(_RATE)) for names, _ in saved}
    return {Pattern(items, rate < 0): abs(rate) for items, rate in rates.items()}
