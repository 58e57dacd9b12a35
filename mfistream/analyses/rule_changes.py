"""The rules that entered and left since the last report."""

from collections.abc import Iterator
from dataclasses import replace

from mfistream.analyses.remembering import Memory, Remembering
from mfistream.analyses.rules import RuleMiner
from mfistream.analyses.sharing.findings import Findings, Miner
from mfistream.analyses.sharing.series import Series
from mfistream.errors import SettingError
from mfistream.kernels.analyses.sides import as_bare_rules, as_itemsets
from mfistream.mining.difference import difference
from mfistream.mining.limits import Budget
from mfistream.mining.query import Query
from mfistream.mining.records import RULE_COUNTS, Records, joined
from mfistream.model.snapshot import Slides, Snapshot
from mfistream.results.base import Reports
from mfistream.results.rules import RuleChanges


class ChangingRules(Remembering):
    noun = "change"
    suffix = b"rules"

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        if query.rules and query.rules.rank and not query.top:
            raise SettingError("changes are always in item order: drop `rank`, or add `top`")
        super().__init__(query, threads, overlap)
        self._miner = RuleMiner(replace(query, sort="items"), self.background)

    def may_share(self, slides: Slides) -> bool:
        return super().may_share(slides) and self.query.has_threshold

    def miner_with(self, memory: Memory) -> Miner:
        return _Comparer(self._miner, memory)


class _Comparer(Miner):
    def __init__(self, miner: RuleMiner, memory: Memory) -> None:
        self.query, self._miner, self._memory = miner.query, miner, memory

    def mine_alone(self, snapshot: Snapshot, may_share: bool, budget: Budget) -> Findings:
        return _Compared(self._miner.mine_alone(snapshot, may_share, budget), self._memory, self.query)

    def mine_together(self, series: Series, windows: range, budget: Budget) -> Findings | None:
        rules = self._miner.mine_together(series, windows, budget)
        return rules and _Compared(rules, self._memory, self.query)


class _Compared(Findings):
    def __init__(self, rules: Findings, memory: Memory, query: Query) -> None:
        self._rules, self._memory, self._significant = rules, memory, bool(query.rules and query.rules.significant)
        self.size, self.load, self.itemsets = rules.size, rules.load, rules.itemsets

    def reports(self, window: int, slides: Slides, first_number: int) -> Iterator[Reports]:
        for index, (report,) in enumerate(self._rules.reports(window, slides, first_number)):
            now = changes = report.records.as_records()
            if not report.withheld:
                changes = difference(_as_rules(self._memory.itemsets), now, slides.at(index).transactions)
                if not changes.size:
                    continue
                self._memory.itemsets = _as_itemsets(now)
            header = report.number, report.window, report.min_count
            yield [RuleChanges(*header, changes, report.withheld, self._significant, too_much=report.too_much)]


def _as_itemsets(rules: Records) -> Records:
    names = [side + name for name in rules.names for side in (b"<", b">")]
    return Records(names, [as_itemsets(joined(rules.pages))], rules.size)


def _as_rules(itemsets: Records) -> Records:
    names = [name[1:] for name in itemsets.names[::2]]
    return Records(names, [as_bare_rules(joined(itemsets.pages))], itemsets.size, RULE_COUNTS)
