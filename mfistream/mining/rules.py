"""Association rules for a set of itemsets."""

from functools import partial
from math import log

from mfistream.kernels.analyses.rules import RuleMaker, Wanted, rank_keys
from mfistream.kernels.mining.ordering import Sorter, pick
from mfistream.kernels.mining.records import copy_records, labels_used, record_starts, relabel
from mfistream.kernels.windows.offsets import longest_span
from mfistream.kernels.windows.selecting import find_ids, ids_counted
from mfistream.kernels.windows.store import count_items
from mfistream.mining import limits
from mfistream.mining.histories import HistoryTable
from mfistream.mining.limits import Budget, TooManyRulesError
from mfistream.mining.query import Query, Rank, RuleQuery
from mfistream.mining.records import RULE_COUNTS, Records, joined
from mfistream.mining.sliding import search_span
from mfistream.mining.top import Shortlist
from mfistream.model.batch import Names, Transactions
from mfistream.model.quantities import parse_share
from mfistream.model.span import Span

_INDEX_VALUES_AN_ITEMSET = 4
_LEVEL = 0.05


def derive_rules(
    itemsets: Records,
    transactions: Transactions,
    query: Query,
    min_count: int,
    wanted: RuleQuery,
    budget: Budget,
    top: int | None = None,
    subsets: Records | None = None,
) -> Records:
    """The rules of `itemsets`, which `query` found at `min_count`: all, or the `top` by their rank.

    If the query `lacks_subsets`, they are mined unless they are given.
    """
    known, starts = _spelled_out(itemsets, budget)
    page, names, longest = known, itemsets.names, longest_span(starts) - 2
    if longest < 2:
        return Records([], [], 0, RULE_COUNTS)
    if lacks_subsets(query):
        subsets = subsets or _itemsets_among(*subsets_of(page, names, query, min_count), transactions, budget)
        relabel(page, find_ids(Names.of(subsets.names), names))
        (known, starts), names = _spelled_out(subsets, budget), subsets.names
    budget.subject, rank = "rules", wanted.rank or "lift"
    rules = Records(names, [], 0, RULE_COUNTS)
    shortlist = Shortlist(rules, top, partial(_best, top, rank, transactions.size, budget), budget) if top else None

    def check_in(maker: RuleMaker, work: int, made: memoryview) -> None:
        budget.spend(work)
        if shortlist:
            if bar := shortlist.add([joined([made])]):
                maker.set_bar(bar)
        elif made:
            if maker.rules > query.limit:
                raise TooManyRulesError(query.max_itemsets)
            rules.pages.extend(budget.storing([joined([made])]))

    maker = RuleMaker(_by_label(wanted, names, rank), transactions.size, check_in, limits.WORK_BETWEEN_POLLS)
    maker.learn(known, starts)
    if wanted.significant:
        maker.set_levels(
            *_log_levels(*maker.count_tried(page), wanted, transactions, query.threshold(transactions.size))
        )
    # Short itemsets have few rules and win ties, so they set the bar cheaply for the long ones.
    for sizes in [range(size, size + 1) for size in range(2, longest + 1)] if top else [range(2, longest + 1)]:
        maker.derive(page, sizes)
        if shortlist and (bar := shortlist.add(eagerly=True)):
            maker.set_bar(bar)
    if not shortlist:
        rules = rules._replace(size=maker.rules)
        return _best(None, rank, transactions.size, budget, rules) if wanted.rank else rules
    shortlist.trim()
    return shortlist.winners


def _by_label(wanted: RuleQuery, names: list[bytes], rank: Rank) -> Wanted:
    sides = bytearray(b"\3") * len(names)
    if wanted.anchors:
        sides[:] = (wanted.antecedents.matches(name) + 2 * wanted.consequents.matches(name) for name in names)
    required = find_ids(Names.of(names), wanted.consequent_names)
    for label in (label for label in required if label >= 0):
        sides[label] &= 2
    least = float(parse_share(wanted.min_confidence)), float(parse_share(wanted.min_lift))
    return Wanted(memoryview(sides), required, *least, rank, wanted.significant)


def _log_levels(
    tried: int, itemsets: int, wanted: RuleQuery, transactions: Transactions, min_count: int
) -> tuple[float, float]:
    """Bonferroni's correction: for the rules tried and, against chance, for all that could have been.

    Otherwise a high threshold, which lets through only the luckiest itemsets, would make their rules look real.
    """
    counts, names = count_items(transactions), transactions.names
    items = len(wanted.antecedents.ids_in(names, counts, min_count))
    consequents = 1 if wanted.consequent_names else len(wanted.consequents.ids_in(names, counts, min_count))
    return log(_LEVEL / max(1, tried)), log(_LEVEL / max(1, tried, (items + itemsets) * consequents))


def lacks_subsets(query: Query) -> bool:
    return bool(query.target != "all" or query.min_size > 1 or query.required_names or query.top)


def subsets_of(itemsets: memoryview, names: list[bytes], query: Query, min_count: int) -> tuple[list[bytes], Query]:
    """The items to search among, and the query, that find all the subsets of these records."""
    used = [names[label] for label in ids_counted(labels_used(itemsets, len(names)), 1)]
    longest = max(2, longest_span(record_starts(itemsets, 0)) - 2)
    return used, Query(min_count=min_count, max_size=longest - 1, sort="items", max_itemsets=query.max_itemsets)


def _spelled_out(itemsets: Records, budget: Budget) -> tuple[memoryview, memoryview]:
    budget.spend(values=_INDEX_VALUES_AN_ITEMSET * itemsets.size)
    return itemsets.flat(budget)


def _itemsets_among(names: list[bytes], query: Query, transactions: Transactions, budget: Budget) -> Records:
    """What `query` finds if the window has no other items than these."""
    span = Span.of_one(transactions, query.threshold(transactions.size))
    return search_span(span, query, budget, HistoryTable(), among=find_ids(transactions.names, names))


def _best(top: int | None, rank: Rank, total: int, budget: Budget, rules: Records) -> Records:
    """The `top` rules by `rank`; then the more frequent, the shorter, and by item order."""
    if rank == "count":
        return rules.sorted("count", top, budget.share())
    page, starts = rules.sorted("count", budget=budget.share()).flat()
    rows = Sorter(rank_keys(page, starts, rank, total)).order(budget.spend)[:top]
    return rules._replace(pages=[copy_records(page, pick(starts, rows), RULE_COUNTS)], size=len(rows))
