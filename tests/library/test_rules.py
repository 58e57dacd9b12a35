"""Rules that are significant, ranked, or narrowed to some items."""

import csv
import random
from fnmatch import fnmatchcase
from fractions import Fraction

import oracle
import pytest
from helpers import baskets, compiled_only, shared
from hypothesis import given, strategies as st

from mfistream import Query, RuleQuery, TransactionWindow, reports
from mfistream.errors import SettingError

globs = st.lists(st.sampled_from(["a", "b", "[bc]", "*0*", "2", "é", "*", "absent"]), max_size=3)
MEASURE = {"count": 0, "confidence": 2, "lift": 3, "leverage": 4}


def rules_of(transactions, wanted, **query):
    (report,) = reports(transactions, TransactionWindow(None), Query(rules=RuleQuery(**wanted), **query))
    return report


def fits(items, patterns):
    return not patterns or all(any(fnmatchcase(item, glob) for glob in patterns) for item in items)


def expected_rules(transactions, wanted, **query):
    every = oracle.rules(transactions, oracle.itemsets(transactions, **query), wanted.get("min_confidence", 0.5))
    return {
        (left, right): measures
        for (left, right), measures in every.items()
        if fits(left, wanted.get("if_")) and fits(right, wanted.get("then"))
    }


@given(
    st.lists(baskets, min_size=1, max_size=25),
    st.fixed_dictionaries({"if_": globs, "then": globs, "min_confidence": st.sampled_from([0, 0.5])}),
    st.fixed_dictionaries(
        {"min_count": st.integers(1, 3)},
        optional={
            "target": st.sampled_from(["closed", "maximal"]),
            "max_size": st.integers(3, 4),
            "min_size": st.integers(1, 3),
            "containing": st.just(["a"]),
            "algorithm": st.just("levelwise"),
        },
    ),
)
def test_if_and_then_equal_filtering(transactions, wanted, query):
    found = {rule[:2]: pytest.approx(rule[2:]) for rule in rules_of(transactions, wanted, **query)}
    query.pop("algorithm", None)
    assert found == expected_rules(transactions, wanted, **query)


@given(st.lists(baskets, min_size=12, max_size=40), globs, globs, st.sampled_from([None, 2, 3]))
def test_narrowed_rules_slide(transactions, if_, then, max_size):
    wanted = {"if_": if_, "then": then}
    query = Query(min_count=2, max_size=max_size, rules=RuleQuery(**wanted))
    for report in reports(transactions, TransactionWindow(10), query, every=1):
        held = transactions[report.window.first - 1 : report.window.last]
        assert {rule[:2] for rule in report} == expected_rules(held, wanted, min_count=2, max_size=max_size).keys()


@given(
    st.lists(baskets, min_size=1, max_size=25),
    st.sampled_from(list(MEASURE)),
    st.none() | st.integers(1, 12),
    globs,
    st.sampled_from([1, 2, None]),
)
def test_rank_gives_the_order_and_the_top(transactions, rank, top, then, min_count):
    if min_count is None:
        rank, top = "count", top or 3
    wanted = {"rank": rank, "min_confidence": 0.2, "then": then}
    every = expected_rules(transactions, wanted, min_count=min_count)
    ranked = sorted(((round(row[MEASURE[rank]], 9), row[0]) for row in every.values()), reverse=True)
    found = list(rules_of(transactions, wanted, min_count=min_count, top=top))
    assert [(round(getattr(rule, rank), 9), rule.count) for rule in found] == ranked[:top]
    assert all(rule[2:] == pytest.approx(every[rule[:2]]) for rule in found)


def test_only_what_is_needed_counts_towards_the_limit():
    """The long baskets have a thousand million itemsets, and none with `tea`."""
    transactions = [[f"x{number}" for number in range(30) if number != row] for row in range(30)]
    transactions += [["tea", "x1", "x2"]] * 5
    assert rules_of(transactions, {}, min_count=3, max_itemsets=1000).withheld
    for wanted, rules in (
        ({"if_": "tea"}, 3),
        ({"then": "te*", "min_confidence": 0}, 3),
        ({"if_": "x1", "then": "x2"}, 1),
    ):
        assert len(rules_of(transactions, wanted, min_count=3, max_itemsets=1000)) == rules


def dependent_baskets(seed):
    chance, transactions = random.Random(seed), []
    for _ in range(700):
        items = {item for item in "abcdef" if chance.random() < 0.45}
        items |= {"g"} if chance.random() < (0.9 if {"a", "b"} <= items else 0.1) else set()
        items |= {"h"} if chance.random() < (0.8 if "c" in items else 0.2) else set()
        items |= {"i"} if chance.random() < (0.95 if {"d", "e", "f"} <= items else 0.05) else set()
        transactions.append(sorted(items) or ["z"])
    return transactions


def significant_by_definition(transactions, min_count, wanted):
    fisher = pytest.importorskip("scipy.stats").fisher_exact
    count = oracle.counts(transactions)
    count[()] = len(transactions)
    tried = [
        sides
        for sides in expected_rules(transactions, wanted | {"min_confidence": 0}, min_count=min_count)
        if len(sides[1]) == 1
    ]
    items = [itemset for itemset in count if len(itemset) == 1 and count[itemset] >= min_count]
    antecedents = sum(fits(item, wanted.get("if_")) for item in items) + len(
        {frozenset(sum(each, ())) for each in tried}
    )
    possible = antecedents * sum(fits(item, wanted.get("then")) for item in items)

    def p(left, simpler, right):
        a, hits = count[tuple(sorted(left + right))], count[tuple(sorted(simpler + right))]
        table = [[a, count[left] - a], [hits - a, count[simpler] - count[left] - hits + a]]
        return fisher(table, alternative="greater").pvalue

    return {
        (left, right): p(left, (), right)
        for left, right in tried
        if Fraction(count[tuple(sorted(left + right))], count[left]) >= wanted["min_confidence"]
        and not ((right, left) in tried and (count[right], right) < (count[left], left))
        and p(left, (), right) <= 0.05 / max(len(tried), possible)
        and all(p(left, simpler, right) <= 0.05 / len(tried) for simpler in oracle.subsets(left) if simpler != left)
    }


@pytest.mark.parametrize("narrowing", [{}, {"then": ["[gic]"]}, {"if_": ["a", "b", "h"]}], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_significant_rules_equal_their_definition(seed, narrowing):
    transactions, wanted = dependent_baskets(seed), {"min_confidence": Fraction(1, 4), **narrowing}
    expected = significant_by_definition(transactions, 15, wanted)
    assert (("a", "b"), ("g",)) in expected
    found = rules_of(transactions, wanted | {"significant": True}, min_count=15)
    assert {rule[:2]: rule.p for rule in found} == pytest.approx(expected, rel=1e-6)


def test_significant_rules_do_not_depend_on_sharing():
    transactions = dependent_baskets(3)
    query = Query(min_count=10, rules=RuleQuery(0.3, significant=True, then="[gh]"))
    for report in reports(transactions, TransactionWindow(500), query, every=50):
        window = TransactionWindow(None)
        window.extend(transactions[report.window.first - 1 : report.window.last])
        assert sorted(report) == sorted(window.mine(min_count=10).rules(0.3, significant=True, then="[gh]")) != []


@compiled_only
def test_a_high_threshold_does_not_make_luck_look_real():
    chance = random.Random(1)
    transactions = [chance.sample(range(300), 6) for _ in range(6000)]
    assert len(rules_of(transactions, {"min_confidence": 0}, min_count=9)) > 10
    assert not len(rules_of(transactions, {"min_confidence": 0, "significant": True}, min_count=9))


@pytest.fixture(scope="module")
def groceries():
    with shared("groceries.csv").open() as lines:
        return [[item.strip() for item in row if item] for row in csv.reader(lines)]


@compiled_only
@pytest.mark.parametrize("support", ["0.1%", "1%"])
def test_shuffled_groceries_have_no_significant_rule(groceries, support):
    """Each item goes to as many baskets as before, chosen at random."""
    with_rules = 0
    for seed in range(20):
        chance, shuffled = random.Random(seed), [[] for _ in groceries]
        for (item,), count in oracle.counts([item] for basket in groceries for item in basket).items():
            for basket in chance.sample(shuffled, count):
                basket.append(item)
        with_rules += len(rules_of(shuffled, {"significant": True, "min_confidence": 0}, support=support)) > 0
    assert with_rules <= 1


@compiled_only
def test_groceries_keep_their_well_known_rules(groceries):
    found = {rule[:2] for rule in rules_of(groceries, {"significant": True, "min_confidence": 0.2}, support="0.1%")}
    assert found >= {
        (("liquor", "red/blush wine"), ("bottled beer",)),
        (("Instant food products",), ("hamburger meat",)),
        (("root vegetables",), ("other vegetables",)),
        (("flour",), ("sugar",)),
        (("butter",), ("whole milk",)),
    }
    assert len(found) < 300


@pytest.mark.parametrize(("wanted", "query"), [({"significant": True}, {"top": 5}), ({"rank": "lift"}, {"top": 5})])
def test_judging_all_rules_needs_a_threshold(wanted, query):
    with pytest.raises(SettingError, match="add `support` or `min_count`"):
        Query(rules=RuleQuery(**wanted), **query)
