"""A round is one search for candidates among the transactions that are not set aside, for some windows in a row."""

import math
from array import array
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from mfistream.errors import TooManyResultsError
from mfistream.kernels.analyses.contrast import Candidates, Contrast, Demands, Scales, Tally
from mfistream.kernels.mining.counting import counts_before
from mfistream.kernels.mining.records import record_starts
from mfistream.kernels.windows.selecting import find_ids, ids_counted, ids_without
from mfistream.mining.explaining.comparison import EVERYTHING, NOTHING_ASIDE, Aside, Comparison, Pattern
from mfistream.mining.histories import HistoryTable
from mfistream.mining.limits import Budget, TooCostlyError
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records, joined
from mfistream.mining.sequences import rows_of
from mfistream.mining.sliding import search_span
from mfistream.model.batch import Transactions
from mfistream.model.span import Span

_EMPTY_RECORD = memoryview(array("i", [0, 0]))
_GROWTH = 8
_MOST_CANDIDATES = 300_000


class Find(NamedTuple):
    """The `cost` is the evidence that its items take to be significant. One that was narrowed has its `origin`."""

    pattern: Pattern
    score: float
    cost: float
    origin: Pattern | None = None


class Round:
    """It counts `cells` in all: every candidate, up to every edge of its `windows`.

    A few giant baskets share millions of rare itemsets. Unless a support was asked for, a single window then has its
    `floor` raised until the candidates are few enough, and several windows are refused.
    """

    def __init__(self, comparison: Comparison, aside: Aside, windows: range, budget: Budget) -> None:
        self._comparison, self._aside, self.windows = comparison, aside, windows
        self._directions = (False, True) if comparison.contrast == Contrast.SHARE_OVER_TIME else (False,)
        edges = sorted({edge for window in windows for edge in comparison.windows[window]})
        self._place_of = {edge: place for place, edge in enumerate(edges)}
        of_the_group, of_all = comparison.holding(EVERYTHING, aside)
        rows, self._edges = rows_of(comparison.transactions, of_all, edges)
        group, self._group_edges = rows, self._edges
        if comparison.query.marks:
            group, self._group_edges = rows_of(comparison.transactions, of_the_group, edges)
        self._occurrences = [rows.offsets[edge] for edge in self._edges]

        self.floor = 0
        found = self._few_enough_in(group, budget)
        self._names, page = found.names, joined([_EMPTY_RECORD, *found.pages])
        self.cells = len(edges) * (found.size + 1)
        budget.spend(values=2 * self.cells)
        ids = find_ids(rows.names, found.names)
        held = counts_before(rows, ids, page, self._edges, budget.spend)
        matching = held if group is rows else counts_before(group, ids, page, self._group_edges, budget.spend)
        self._candidates = Candidates(page, record_starts(page, 0), len(found.names), matching, held)

    def strongest(self, window: int, evidence: float) -> list[Find]:
        """The best significant pattern in each direction that has one."""
        query, finds = self._comparison.query, []
        for fell in self._directions:
            whole = self._whole(window, fell)
            demands = Demands(query.threshold(whole.group), query.least_ratio, evidence, query.broad(whole.group))
            finds.append(
                self._best(Pattern(EVERYTHING, fell), window, Scales(self._comparison.contrast, whole), demands)
            )
        return list(filter(None, finds))

    def strongest_within(self, pattern: Pattern, window: int, evidence: float) -> Find | None:
        """The part of a pattern that stands out most from the rest of it, however little it covers."""
        comparison = self._comparison
        contrast = Contrast.WITH_THE_REST if comparison.query.marks else Contrast.SHARE_OVER_TIME
        scales = Scales(contrast, comparison.tally(pattern, self._aside, window))
        least = comparison.query.threshold(self._whole(window, pattern.fell).group)
        return self._best(pattern, window, scales, Demands(least, 1, evidence, least))

    def best_extension(self, pattern: Pattern, window: int) -> Find | None:
        """The best pattern that has these items and more, significant or not."""
        whole = self._whole(window, pattern.fell)
        least = self._comparison.query.threshold(whole.group)
        return self._best(
            pattern, window, Scales(self._comparison.contrast, whole), Demands(least, 1, -math.inf, least)
        )

    def _best(self, within: Pattern, window: int, scales: Scales, demands: Demands) -> Find | None:
        if not within.items.issubset(self._names):
            return None
        places = self._places(window, within.fell)
        occurrences = self._occurrences[max(places)] - self._occurrences[min(places)]
        required = memoryview(array("i", sorted(map(self._names.index, within.items))))
        if not (best := self._candidates.strongest(scales, demands, required, places, occurrences)):
            return None
        labels, score, cost = best
        return Find(Pattern(frozenset(self._names[label] for label in labels), within.fell), score, cost)

    def _whole(self, window: int, fell: bool) -> Tally:
        (start, stop, other_start, other_stop), group, held = self._places(window, fell), self._group_edges, self._edges
        return Tally(
            group[stop] - group[start],
            held[stop] - held[start],
            group[other_stop] - group[other_start],
            held[other_stop] - held[other_start],
        )

    def _places(self, window: int, fell: bool) -> tuple[int, int, int, int]:
        start, stop, other_start, other_stop = self._comparison.windows[window].in_turn(fell)
        return self._place_of[start], self._place_of[stop], self._place_of[other_start], self._place_of[other_stop]

    def _least(self, group: int) -> int:
        return max(self.floor, self._comparison.query.threshold(group))

    def _few_enough_in(self, group: Transactions, budget: Budget) -> Records:
        query, size = self._comparison.query, max(self._whole(self.windows[0], fell).group for fell in self._directions)
        while query.support is None and query.limit > _MOST_CANDIDATES:
            try:
                return self._frequent_in(group, _MOST_CANDIDATES, budget)
            except TooManyResultsError as error:
                if len(self.windows) > 1 or isinstance(error, TooCostlyError):
                    raise
            if (highest := query.highest_floor(size)) <= self._least(size):
                break
            self.floor = min(highest, self._least(size) * 3 // 2 + 1)
        return self._frequent_in(group, query.max_itemsets, budget)

    def _frequent_in(self, group: Transactions, most: int, budget: Budget) -> Records:
        """In item order, all that reach their threshold in any window's group."""
        comparison, query, edges = self._comparison, self._comparison.query, self._group_edges
        places = {self._places(window, fell)[:2] for window in self.windows for fell in self._directions}
        bounds = sorted({(edges[start], edges[stop]) for start, stop in places})
        first, last = bounds[0][0], bounds[-1][1]
        if last - first < query.threshold(0):
            return NOTHING
        starts, stops = (memoryview(array("i", [edge - first for edge in side])) for side in zip(*bounds, strict=True))
        thresholds = array("i", [min(self._least(stop - start), last + 1) for start, stop in bounds])
        span = Span(group.between(first, last), starts, stops, memoryview(thresholds))
        # An item that is everywhere adds no evidence, and would only double the candidates.
        constant = ids_counted(comparison.counts, comparison.transactions.size)
        among = ids_without(group.names.size, joined([comparison.marks, constant]))
        wanted = Query(min_count=1, max_size=query.max_size, max_itemsets=most)
        attempt = replace(budget, workers=budget.workers.beneath())
        found = search_span(span, wanted, attempt, HistoryTable(), among=among)
        budget.spend(attempt.spent - budget.spent)
        return found.sorted("items", budget=budget)


class Rounds:
    """Neighbouring windows mostly set the same aside, so a round that is asked for again is made for more of them."""

    def __init__(self, comparison: Comparison, budget: Budget, budget_for: Callable[[int], Budget]) -> None:
        """`budget_for` is given a window, for the rounds after the first."""
        self._comparison, self._budget_for = comparison, budget_for
        self.first = Round(comparison, NOTHING_ASIDE, range(len(comparison.windows)), budget)
        self._rounds = {NOTHING_ASIDE: self.first}

    def of(self, aside: Aside, window: int) -> Round:
        """Ask for the windows in order."""
        before = self._rounds.get(aside)
        if before and window in before.windows:
            return before
        self._rounds = {key: kept for key, kept in self._rounds.items() if kept.windows.stop >= window}
        size = _GROWTH * len(before.windows) if before and before.windows.stop == window else 1
        size = min(size, max(1, 2 * len(self.first.windows) // len(self._rounds)))  # which bounds their memory
        windows = range(window, min(window + size, self.first.windows.stop))
        try:
            found = Round(self._comparison, aside, windows, self._budget_for(window))
        except TooManyResultsError:
            if len(windows) == 1:
                raise
            found = Round(self._comparison, aside, windows[:1], self._budget_for(window))
        self._rounds[aside] = found
        return found
