"""Association rules for a set of itemsets."""

from __future__ import annotations

from functools import partial

from mfistream.kernels.analyses.rules import RuleMaker, lift_keys
from mfistream.kernels.mining.ordering import Sorter, pick
from mfistream.kernels.mining.records import copy_records, labels_used, record_starts, relabel
from mfistream.kernels.windows.offsets import longest_span
from mfistream.kernels.windows.selecting import find_ids, ids_counted
from mfistream.mining import limits
from mfistream.mining.limits import Budget, TooManyRulesError
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import RULE_COUNTS, Records, joined
from mfistream.mining.sheets import Sheet
from mfistream.mining.sliding import search_span
from mfistream.mining.top import Shortlist
from mfistream.model.batch import Names, Transactions
from mfistream.model.quantities import parse_share
from mfistream.model.span import Span

_INDEX_VALUES_AN_ITEMSET = 4


def derive_rules(
    itemsets: Records,
    transactions: Transactions,
    query: Query,
    min_count: int,
    wanted: RuleQuery,
    budget: Budget,
    top: int | None = None,
    by_lift: bool = True,
    subsets: Records | None = None,
) -> Records:
    """The rules of `itemsets`, which `query` found at `min_count`: all, or the `top` by lift or by count.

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
    budget.subject = "rules"
    rules = Records(names, [], 0, RULE_COUNTS)
    shortlist = Shortlist(rules, top, partial(_best, top, by_lift, budget), budget) if top else None

    def settle_up(maker: RuleMaker, work: int, made: memoryview) -> None:
        budget.spend(work)
        if shortlist:
            if bar := shortlist.add([joined([made])]):
                maker.set_bar(bar, by_lift)
        elif made:
            if maker.rules > query.limit:
                raise TooManyRulesError(query.max_itemsets)
            rules.pages.extend(budget.storing([joined([made])]))

    maker = RuleMaker(transactions.size, settle_up, limits.WORK_BETWEEN_POLLS)
    maker.learn(known, starts)
    consequent = find_ids(Names.of(names), wanted.consequent_names)
    least = float(parse_share(wanted.min_confidence)), float(parse_share(wanted.min_lift))
    # Short itemsets have few rules and win ties, so they set the bar cheaply for the long ones.
    for sizes in [range(size, size + 1) for size in range(2, longest + 1)] if top else [range(2, longest + 1)]:
        maker.derive(page, sizes, consequent, *least)
        if shortlist and (bar := shortlist.add(eagerly=True)):
            maker.set_bar(bar, by_lift)
    if not shortlist:
        return rules._replace(size=maker.rules)
    shortlist.trim()
    return shortlist.winners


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
    return search_span(span, query, budget, Sheet(), among=find_ids(transactions.names, names))


def _best(top: int, by_lift: bool, budget: Budget, rules: Records) -> Records:
    """The `top` rules of highest lift, if asked; then the more frequent, the shorter, and by item order."""
    if not by_lift:
        return rules.sorted("count", top, budget.share())
    page, starts = rules.sorted("count", budget=budget.share()).flat()
    rows = Sorter(lift_keys(page, starts)).order(budget.spend)[:top]
    return rules._replace(pages=[copy_records(page, pick(starts, rows), RULE_COUNTS)], size=len(rows))
