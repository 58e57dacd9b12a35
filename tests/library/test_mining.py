import gzip
import random
from bisect import bisect_left
from contextlib import contextmanager
from itertools import combinations, islice
from unittest.mock import patch

import oracle
import pytest
from helpers import baskets, compiled_only, queries, shared
from hypothesis import given, strategies as st

import mfistream
from mfistream import Query, RuleQuery, TransactionWindow
from mfistream.analyses.catalogue import analysis_for
from mfistream.errors import SettingError, TooManyResultsError
from mfistream.mining import limits, preparing, search, top as top_k
from mfistream.mining.limits import Budget, TooCostlyError
from mfistream.mining.workers import Workers
from mfistream.model.snapshot import Slides


def scheduled(snapshot, query, threads):
    ((report,),) = analysis_for(query, threads).submit(Slides(snapshot), 1)
    return report


def window_of(transactions):
    window = TransactionWindow(None)
    window.extend(transactions)
    return window


@contextmanager
def as_if_large():
    """Make small windows look for twins, use threads, and trim their shortlists at every step."""
    with (
        patch.object(preparing, "_LONG_ROW", 1),
        patch.object(search, "WORTH_A_THREAD", 0),
        patch.object(limits, "WORK_BETWEEN_POLLS", 0),
        patch.multiple(top_k, _UNTRIMMED_VALUES=0, _UNTRIMMED_VALUES_A_PLACE=0),
    ):
        yield


def with_twins(seed):
    """A few transactions made of groups of items, whose members interleave in item order."""
    chance = random.Random(seed)
    groups = [[] for _ in range(chance.randint(1, 6))]
    for item in "abcdefghi":
        chance.choice(groups).append(item)
    return [[item for group in groups if chance.random() < 0.6 for item in group] for _ in range(chance.randint(1, 7))]


@given(st.lists(baskets, max_size=25), queries(), st.sampled_from(["search", "levelwise"]))
def test_every_query_equals_brute_force(transactions, query, algorithm):
    report = window_of(transactions).mine(**query, algorithm=algorithm)
    expected = oracle.itemsets(transactions, **query)
    assert sorted(report) == sorted(expected.items())
    assert len(report) == len(expected)


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_patterns_equal_brute_force(seed):
    chance = random.Random(seed)
    patterns = [chance.sample("abcdefghijk", chance.randint(1, 4)) for _ in range(7)]
    transactions = [[*chance.choice(patterns), *chance.choice(patterns)] for _ in range(chance.choice([30, 90, 700]))]
    window = window_of(transactions)
    for target in ("all", "closed", "maximal"):
        for query in ({"support": 0.04}, {"support": 0.1, "max_size": 3}, {"top": 15, "min_size": 2}):
            assert dict(window.mine(**query, target=target)) == oracle.itemsets(transactions, **query, target=target)


@given(st.lists(baskets, max_size=20), queries(top=False), st.integers(1, 20))
def test_top_needs_no_threshold_and_comes_in_order(transactions, query, top):
    query = {name: value for name, value in query.items() if name not in ("support", "min_count")}
    expected = oracle.itemsets(transactions, top=top, **query)
    assert list(window_of(transactions).mine(top=top, **query)) == list(expected.items())


@given(st.integers(0, 10**6), queries(top=False), st.none() | st.integers(1, 9), st.integers(1, 2))
def test_twins_and_trimming_change_no_result(seed, query, top, threads):
    transactions = with_twins(seed)
    with as_if_large():
        found = list(window_of(transactions).mine(**query, top=top, sort="count", threads=threads))
    assert found == list(oracle.itemsets(transactions, **query, top=top).items())


def test_sliding_windows_with_twins_come_in_one_order_however_they_are_fed():
    chance = random.Random(0)
    transactions = [list("abcdefghi") if row % 13 == 0 else chance.sample("abcde", 2) for row in range(60)]
    query = Query(min_count=1, target="closed")
    with patch.object(preparing, "_LONG_ROW", 9):
        at_once = [list(report) for report in mfistream.reports(transactions, TransactionWindow(8), query, every=1)]
        singly = [
            list(report) for report in mfistream.reports(iter(transactions), TransactionWindow(8), query, every=1)
        ]
    assert at_once == singly
    for last, found in enumerate(reversed(at_once[-50:])):
        assert dict(found) == oracle.itemsets(transactions[52 - last : 60 - last], target="closed")


@given(
    st.integers(0, 10**6), queries(top=False), st.sampled_from([0, 0.75]), st.sampled_from([0, 1.25]), st.integers(1, 9)
)
def test_top_rules_go_by_lift_then_count_then_size_then_item_order(seed, query, confidence, lift, top):
    transactions = [set(row) - set("ghi") for row in with_twins(seed)]
    rules = oracle.rules(transactions, oracle.itemsets(transactions, **query), confidence, lift)

    def rank(sides):
        members = sorted([*((item, 0) for item in sides[0]), *((item, 1) for item in sides[1])])
        return -rules[sides][3], -rules[sides][0], len(members), members

    with as_if_large():
        found = window_of(transactions).mine(**query).rules(confidence, min_lift=lift, top=top)
    assert [rule[:2] for rule in found] == sorted(rules, key=rank)[:top]


@given(st.lists(baskets, max_size=12), st.sampled_from([0, 0.75]), st.sampled_from([0, 1.25]), st.integers(1, 9))
def test_top_rules_with_no_threshold_are_the_most_frequent(transactions, confidence, lift, top):
    rules = oracle.rules(transactions, oracle.itemsets(transactions), confidence, lift)
    query = Query(top=top, rules=RuleQuery(confidence, lift))
    with as_if_large():
        found = list(scheduled(window_of(transactions).snapshot(), query, 1))
    assert all(rules[rule[:2]] == rule[2:] for rule in found)
    ranks = sorted((-measures[0], len(left + right)) for (left, right), measures in rules.items())
    assert [(-rule.count, len(rule.antecedent + rule.consequent)) for rule in found] == ranks[:top]


@pytest.mark.parametrize("resource", ["work", "values"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"target": "maximal"}, {"min_size": 3, "max_size": 4}, {"top": 40, "min_size": 4}, {"rules": RuleQuery(0.9)}],
)
def test_the_verdict_at_the_edge_of_the_budget_is_the_same_on_any_threads(settings, resource):
    chance = random.Random(1)
    snapshot = window_of([chance.sample(range(9), 6) for _ in range(8)]).snapshot()

    def is_given(allowed, threads):
        budget = Budget(Workers(threads), 1, **{"work": 1e9, "values": 1e9, resource: allowed})
        with patch.object(Budget, "of", lambda *_: budget), patch.object(search, "WORTH_A_THREAD", 0):
            return not scheduled(snapshot, Query(min_count=2, **settings), threads).withheld

    least = bisect_left(range(1 << 22), True, key=lambda allowed: is_given(allowed, 1))
    assert [is_given(allowed, 3) for allowed in (least - 1, least)] == [False, True]


def test_a_limit_of_zero_lifts_the_budget():
    window = window_of(["abcd", "bcde"])
    with patch.multiple(limits, _BASE_WORK=0, _WORK_AN_OCCURRENCE=0, _WORK_AN_ITEMSET=1):
        with pytest.raises(TooCostlyError, match="work"):
            window.mine(min_count=1, max_itemsets=23)
        assert len(window.mine(min_count=1, max_itemsets=0)) == 23


@given(st.lists(baskets, max_size=15), st.sampled_from(["count", "size", "items"]))
def test_sorting(transactions, order):
    keys = {"count": lambda items, n: (-n, len(items)), "size": lambda items, n: len(items), "items": lambda *_: 0}
    expected = sorted(
        oracle.counts(transactions).items(), key=lambda row: (keys[order](*row), oracle.itemset_order(row[0]))
    )
    assert list(window_of(transactions).mine(min_count=1, sort=order)) == expected


@given(
    st.lists(baskets, max_size=15),
    queries(),
    st.sampled_from([0, 0.5, 0.75, 1]),
    st.sampled_from([0, 1, 1.25]),
    st.sampled_from([(), ("a",), ("a", "b"), ("missing",)]),
)
def test_rules_equal_brute_force(transactions, query, confidence, lift, consequent):
    report = window_of(transactions).mine(**query)
    rules = list(report.rules(confidence, min_lift=lift, consequent=consequent))
    expected = oracle.rules(transactions, oracle.itemsets(transactions, **query), confidence, lift, consequent)
    assert sorted((rule[:2], rule[2:]) for rule in rules) == sorted(expected.items())
    best = report.rules(confidence, min_lift=lift, consequent=consequent, top=3)
    assert [rule.lift for rule in best] == sorted((rule.lift for rule in rules), reverse=True)[:3]


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_a_long_tail_equals_brute_force(target):
    chance = random.Random(3)
    rare = [chance.sample(range(10, 4000), chance.randint(1, 2)) for _ in range(1100)]
    transactions = [
        [*items, *chance.sample(range(3), chance.randint(0, 1))] for items in rare for _ in range(chance.randint(1, 4))
    ]
    transactions += [[5, 6, 3998, 3999]] * 2 + [[5]] * 9 + [[6]] * 9
    window = window_of(transactions)
    for query in ({"min_count": 2}, {"min_count": 2, "top": 900, "min_size": 2}):
        assert dict(window.mine(target=target, **query)) == oracle.itemsets(transactions, target=target, **query)


@compiled_only
def test_rows_longer_than_their_recorded_depth():
    transactions = [range(300), range(300), range(5, 300), [0, 1, 2]]
    pairs = window_of(transactions).mine(min_count=2, min_size=2, max_size=2)
    assert dict(pairs) == {
        pair: sum(set(pair) <= set(row) for row in transactions) for pair in combinations(range(300), 2)
    }


def test_long_itemsets_cross_the_kernels_lanes():
    chain = [list(range(length)) for length in range(1, 70)]
    assert dict(window_of(chain).mine(min_count=1, target="closed")) == {tuple(row): 70 - len(row) for row in chain}
    assert dict(window_of([*chain, [99]]).mine(min_count=2, target="maximal")) == {tuple(range(68)): 2}


def test_long_itemsets_of_interleaved_items_come_in_item_order():
    evens, odds, thirds = range(0, 600, 2), range(1, 600, 2), range(0, 600, 3)
    found = dict(window_of([evens, odds, thirds]).mine(min_count=1, target="closed"))
    pairs = {tuple(range(0, 600, 6)): 2, tuple(range(3, 600, 6)): 2}
    assert found == {tuple(evens): 1, tuple(odds): 1, tuple(thirds): 1, **pairs}


def test_a_long_basket_is_answered_at_once():
    window = window_of([range(60), range(60), [100], [100]])
    assert dict(window.mine(min_count=2, target="closed")) == {tuple(range(60)): 2, (100,): 2}
    assert list(window.mine(top=2, min_size=30)) == [(tuple(range(30)), 2), ((*range(29), 30), 2)]
    assert len(window.mine(min_count=2, max_size=2)) == 61 + 60 * 59 // 2
    assert len(window.mine(min_count=2, min_size=59)) == 61
    for algorithm in ("search", "levelwise"):
        with pytest.raises(TooManyResultsError):
            window.mine(min_count=2, algorithm=algorithm)


@compiled_only
def test_the_top_of_a_huge_basket():
    assert list(window_of([range(300_000), [7]]).mine(top=2)) == [((7,), 2), ((0,), 1)]
    assert list(window_of([range(3000), [7]]).mine(top=1, min_size=2)) == [((0, 1), 1)]


def test_a_huge_itemset_is_refused_at_once_even_with_no_perfect_extension():
    whole = list(range(40))
    with pytest.raises(TooManyResultsError):
        window_of([whole, *(whole[:gap] + whole[gap + 1 :] for gap in whole)]).mine(min_count=1)


@pytest.mark.parametrize("algorithm", ["search", "levelwise"])
def test_the_limit_is_exact(algorithm):
    window = window_of(["abcd", "e"])
    assert len(window.mine(min_count=1, max_itemsets=16, algorithm=algorithm)) == 16
    with pytest.raises(TooManyResultsError):
        window.mine(min_count=1, max_itemsets=15, algorithm=algorithm)


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"support": 0},
        {"support": 5},
        {"support": "x"},
        {"support": float("nan")},
        {"min_count": 0},
        {"top": 1.5},
        {"top": 1, "target": "open"},
        {"top": 1, "min_size": 3, "max_size": 2},
    ],
)
def test_bad_queries_are_refused(query):
    with pytest.raises(SettingError):
        window_of([]).mine(**query)


@compiled_only
@pytest.mark.parametrize(
    ("name", "lines", "min_count", "expected"),
    [
        ("T5I4D1000K", 20_000, 20, (19_116, 9_174, 1_247)),
        ("T15I6D200K", 20_000, 20, (186_192, 79_053, 15_159)),
        ("T10I4D100K", 20_000, 20, (28_515, 18_666, 4_204)),
        ("retail", 20_000, 20, (9_077, 8_956, 4_003)),
        ("retail", 88_162, 9, (240_852, 189_077, 75_200)),
        ("chess", 3_196, 1_918, (254_944, 98_392, 3_323)),
        ("mushroom", 8_124, 813, (574_431, 4_885, 547)),
    ],
)
def test_counts_on_public_data(name, lines, min_count, expected):
    with gzip.open(shared(f"{name}.dat.gz"), "rt") as file:
        transactions = [line.split() for line in islice(file, lines)]
    window = window_of(transactions)
    found = [window.mine(min_count=min_count, target=target, threads=3) for target in ("all", "closed", "maximal")]
    assert tuple(map(len, found)) == expected
    closed, sets = list(found[1]), list(map(set, transactions))
    assert closed == list(window.mine(min_count=min_count, target="closed", threads=1))
    for items, count in random.Random(0).sample(closed, 10):
        assert count == sum(map(set(items).issubset, sets))
    assert [count for _, count in window.mine(top=500)] == sorted((count for _, count in found[0]), reverse=True)[:500]


@compiled_only
def test_rules_agree_with_mlxtend_on_groceries():
    from mlxtend.frequent_patterns import association_rules

    window = TransactionWindow(None)
    for batch in mfistream.read(shared("groceries.csv")):
        window.feed(batch)
    report = window.mine("0.5%")
    theirs = association_rules(report.to_pandas(), num_itemsets=len(window), min_threshold=0.30001)
    ours = report.rules(0.30001).to_pandas()
    both = ours.merge(theirs, on=["antecedents", "consequents"])
    assert len(both) == len(ours) == len(theirs) > 400
    for measure in ("support", "confidence", "lift", "leverage", "conviction"):
        assert list(both[f"{measure}_x"]) == pytest.approx(list(both[f"{measure}_y"]))
