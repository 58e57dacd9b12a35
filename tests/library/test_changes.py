import oracle
import pytest
from helpers import baskets, compiled_only, queries
from hypothesis import given, strategies as st

from mfistream import Query, TimeWindow, TransactionWindow, generate, reports


def check_replay(transactions, new_window, query, full=None, **schedule):
    """Replaying the changes rebuilds each full report."""
    full = full or {report.number: report for report in reports(transactions, new_window(), Query(**query), **schedule)}
    found = reports(transactions, new_window(), Query(**query), changes=True, **schedule)
    by_number, before = {report.number: report for report in found}, {}
    for number, report in full.items():
        now, change = dict(report), by_number.pop(number, None)
        assert (change is not None) == (now.keys() != before.keys())
        if change:
            assert (change.window, change.min_count) == (report.window, report.min_count)
            assert dict(change.entered) == {items: now[items] for items in now.keys() - before.keys()}
            assert {items for items, _ in change.left} == before.keys() - now.keys()
            order = [oracle.itemset_order(items) for _, items, _ in change]
            assert order == sorted(order)
            yield change
        before = now
    assert not by_number


@given(
    st.lists(baskets, max_size=40),
    queries(),
    st.none() | st.integers(1, 16),
    st.integers(1, 4),
    st.booleans(),
    st.booleans(),
)
def test_changes_of_a_transaction_window(transactions, query, size, every, partial, one_by_one):
    class OneByOne:
        def __iter__(self):
            return iter(transactions)

    source = OneByOne() if one_by_one else transactions
    for change in check_replay(source, lambda: TransactionWindow(size), query, every=every, partial=partial):
        counts = oracle.counts(transactions[change.window.first - 1 : change.window.last])
        assert all(count == counts[items] for _, items, count in change)


@given(st.lists(st.tuples(st.integers(-1, 3), baskets), max_size=40), queries(), st.sampled_from([1, 3, "1s", "2s"]))
def test_changes_of_a_time_window(steps, query, every):
    time, transactions = 100, []
    for step, items in steps:
        transactions.append((time := time + step, items))
    options = {"every": every, "timed": True, "notify": lambda _: None}
    for change in check_replay(transactions, lambda: TimeWindow("12s"), query, **options):
        (first, last, size, start, end, *_) = change.window
        held = [
            items
            for time, items in transactions[max(0, first - 1) : last]
            if start.timestamp() <= time < end.timestamp()
        ]
        counts = oracle.counts(held)
        assert len(held) == size
        assert all(count == counts[items] for _, items, count in change)


@compiled_only
@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_changes_on_quest_data(target):
    transactions = list(generate("T8.I4.D2500", items=200, patterns=100, drift=700))
    query = {"support": 0.02, "target": target}
    assert len(list(check_replay(transactions, lambda: TransactionWindow(1000), query, every=7))) > 100


def test_changes_count_from_the_last_report_that_was_not_withheld():
    transactions = ["a", "abcde", "b", "b"]
    found = list(
        reports(transactions, TransactionWindow(1), Query(min_count=1, max_itemsets=10), every=1, changes=True)
    )
    assert [(report.number, report.withheld is not None) for report in found] == [(1, False), (2, True), (3, False)]
    assert list(found[2]) == [("-", ("a",), 0), ("+", ("b",), 1)]


def test_a_long_basket_does_not_trap_the_search():
    transactions = [["x"]] * 40 + [list(range(60))] * 2
    found = list(reports(transactions, TransactionWindow(40), Query(min_count=2), every=1, changes=True))
    assert found[-1].withheld
    found = list(
        reports(transactions, TransactionWindow(40), Query(min_count=2, target="closed"), every=1, changes=True)
    )
    assert found[-1].entered == [(tuple(range(60)), 2)]
