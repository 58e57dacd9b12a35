"""A window's association rules."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
lazy from concurrent.futures import Future

from mfistream.analyses.itemsets import SharedItemsets, mine_itemsets, mine_one_of_many, shared_itemsets
from mfistream.analyses.sharing.background import Background
from mfistream.analyses.sharing.findings import Findings, Miner, OneReport
from mfistream.analyses.sharing.pipeline import Pipeline
from mfistream.analyses.sharing.series import Series
from mfistream.errors import TooManyResultsError
from mfistream.kernels.windows.selecting import find_ids
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import NOTHING, Records
from mfistream.mining.rules import lacks_subsets, subsets_of
from mfistream.mining.sliding import Counts, count_in_each
from mfistream.mining.workers import Workers
from mfistream.model.items import decode_item
from mfistream.model.snapshot import Extent, Slides, Snapshot
from mfistream.results.base import Reports
from mfistream.results.itemsets import Report
from mfistream.results.rules import RuleReport

_WORK_A_TOP_ITEMSET = 1000


class Rules(Pipeline):
    noun = "rule"

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        super().__init__(query, threads, overlap)
        self._miner = RuleMiner(query, self.background)

    def may_share(self, slides: Slides) -> bool:
        return super().may_share(slides) and self.query.has_threshold

    def miner_for(self, lane: bytes) -> Miner:
        return self._miner


class RuleMiner(Miner):
    """Windows share the search for their itemsets, and each then derives its own rules."""

    def __init__(self, query: Query, background: Background) -> None:
        assert query.rules
        self.query, self.background, self._wanted = query, background, query.rules
        self._of_itemsets = replace(query, top=None, sort=None) if query.has_threshold else query
        if query.rules.significant and query.rules.antecedents.are_literal:  # those items, and one consequent
            longest = max(query.min_size, len(query.rules.antecedents.patterns) + 1)
            self._of_itemsets = replace(self._of_itemsets, max_size=min(longest, query.sizes.stop - 1))

    def mine_alone(self, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        query = self.query
        try:
            if may_share:
                itemsets, load = mine_one_of_many(snapshot, self._of_itemsets, budget)
                return OneReport(self.derive_apart(itemsets, snapshot, budget.workers), load)
            if query.top and not query.has_threshold:
                report = _most_frequent_rules(snapshot, query, self._wanted, query.top, budget)
            else:
                report = mine_itemsets(snapshot, self._of_itemsets, budget).derive(self._wanted, budget, query.top)
            return OneReport(self._sorted(report, budget))
        except TooManyResultsError as error:
            return OneReport(self._withheld(snapshot, error))

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        itemsets, subsets = shared_itemsets(series, windows, self._of_itemsets, budget), None
        if itemsets and lacks_subsets(self._of_itemsets):
            span, union = itemsets.span, itemsets.counts.union
            used, every = subsets_of(union.page, union.names, self.query, 1)
            with suppress(TooManyResultsError):  # each window's own may be few enough
                attempt = replace(budget, workers=budget.workers.beneath())
                subsets = count_in_each(span, every, attempt, find_ids(span.transactions.names, used))
        return itemsets and _SharedRules(itemsets, subsets, self, budget.workers)

    def derive_apart(
        self, itemsets: Report, snapshot: Snapshot, workers: Workers, subsets: Records | None = None
    ) -> RuleReport:
        """With a budget of its own, as what the search took depends on how many windows shared it."""
        budget = Budget.of(self.query, snapshot.transactions, workers.beneath(1))
        try:
            return self._sorted(itemsets.derive(self._wanted, budget, self.query.top, subsets=subsets), budget)
        except TooManyResultsError as error:
            return self._withheld(snapshot, error)

    def _sorted(self, report: RuleReport, budget: Budget) -> RuleReport:
        if self.query.sort:
            report.records = report.records.as_records().sorted(self.query.sort, budget=budget)
        report.is_ranked |= bool(self.query.sort or self.query.top)
        return report

    def _withheld(self, snapshot: Snapshot, error: TooManyResultsError) -> RuleReport:
        min_count = self.query.threshold(snapshot.extent.size)
        cause, significant = error.with_traceback(None), self._wanted.significant
        return RuleReport(1, snapshot.extent, min_count, NOTHING, cause, significant, too_much=snapshot.transactions)


class _SharedRules(Findings):
    """While one window's rules are delivered, the next one's are derived in the background."""

    def __init__(self, itemsets: SharedItemsets, subsets: Counts | None, miner: RuleMiner, workers: Workers) -> None:
        self._itemsets, self._subsets, self._miner, self._workers = itemsets, subsets, miner, workers
        self.size, self.load = itemsets.size, itemsets.load + (subsets.load if subsets else 0)
        self.itemsets = itemsets.itemsets + (subsets.union.size if subsets else 0)
        self._next: Future[RuleReport] | None = None

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        pool = self._miner.background.pool_for(slides.first.transactions.occurrences)
        for index, following in enumerate(range(window + 1, window + 1 + slides.reports)):
            report = self._next.result() if self._next else self._derive(following - 1)
            self._next = pool.submit(self._derive, following) if pool and following < self.size else None
            report.number, report.window = first_number + index, slides.extent_at(index)
            yield [report]

    def _derive(self, window: int) -> RuleReport:
        rows = self._itemsets.span.window(window)
        snapshot = Snapshot(rows, 0, rows.size, Extent(1, rows.size, rows.size))  # its place is filled in later
        subsets = self._subsets.frequent_in(window).as_records() if self._subsets else None
        return self._miner.derive_apart(self._itemsets.report(window, snapshot, 1), snapshot, self._workers, subsets)


def _most_frequent_rules(snapshot: Snapshot, query: Query, wanted: RuleQuery, top: int, budget: Budget) -> RuleReport:
    """Take more and more of the top itemsets, until enough of their rules pass."""
    min_size = max(query.min_size, min(2, query.sizes.stop - 1))  # single items make no rules
    containing = [decode_item(name) for name in (*query.required_names, *wanted.consequent_names)]
    tried = top
    while tried <= query.limit:
        base = replace(query, top=tried, min_size=min_size, containing=containing, sort=None)
        attempt = budget.share()  # its memory is free again afterwards
        itemsets = mine_itemsets(snapshot, base, attempt)
        report = itemsets.derive(replace(wanted, rank="count"), attempt, top)
        if len(report) == top or len(itemsets) < tried:
            return report
        budget.work = attempt.work
        tried *= 4
        budget.spend(_WORK_A_TOP_ITEMSET * tried)  # in advance, as sorting them cannot be cut short
    raise TooManyResultsError(query.max_itemsets)
