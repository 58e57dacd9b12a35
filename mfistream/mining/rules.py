"""Association rules for a set of itemsets."""

from __future__ import annotations

from mfistream.batch import Names, Transactions
from mfistream.kernels.offsets import longest_span
from mfistream.kernels.ordering import Sorter
from mfistream.kernels.records import pick_records, relabel
from mfistream.kernels.rules import RuleMaker, lift_keys
from mfistream.kernels.selecting import find_ids
from mfistream.mining.query import Query, RuleQuery
from mfistream.mining.records import RULE_COUNTS, Records
from mfistream.mining.search import search
from mfistream.mining.workers import Workers
from mfistream.quantities import parse_share


def derive_rules(
    itemsets: Records, transactions: Transactions, query: Query, min_count: int, wanted: RuleQuery, workers: Workers
) -> Records:
    """The rules of `itemsets`, which `query` found at `min_count`."""
    page, starts = itemsets.flat()
    longest = longest_span(starts) - 2
    if longest < 2:
        return Records([], [], 0, RULE_COUNTS)
    subsets, known, known_starts = itemsets, page, starts
    if query.target != "all" or query.min_size > 1 or query.required_names or query.top:
        every = Query(min_count=min_count, max_size=longest - 1, max_itemsets=query.max_itemsets)
        subsets = search(transactions, every, min_count, workers)
        known, known_starts = subsets.flat()
        relabel(page, find_ids(Names.of(subsets.names), itemsets.names))
    maker = RuleMaker(known, known_starts, transactions.size, workers.poll)
    rules = maker.derive(
        page,
        find_ids(Names.of(subsets.names), wanted.consequent_names),
        float(parse_share(wanted.min_confidence)),
        float(parse_share(wanted.min_lift)),
        query.limit,
    )
    return Records(subsets.names, [rules], maker.rules, RULE_COUNTS)


def strongest(rules: Records, top: int) -> Records:
    """The `top` rules of highest lift; ties go to the more frequent, the shorter, then by item order."""
    page, starts = rules.sorted("count").flat()
    rows = Sorter(lift_keys(page, starts)).order()[:top]
    return rules._replace(pages=[pick_records(page, starts, rows)], size=len(rows))
