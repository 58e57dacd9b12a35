import pickle
import random

import oracle
import pytest
from bitarray import bitarray
from helpers import baskets, compiled_only, queries
from hypothesis import given, strategies as st

import mfistream
from mfistream import MfistreamError, Query, TransactionWindow, generate, reports


def bits_of(window):
    return {item: window.bits(item).to01() for item in "abcde"}


@pytest.mark.parametrize("algorithm", ["search", "levelwise"])
def test_the_papers_example(algorithm):
    window = TransactionWindow(3)
    window.extend(["acd", "bce", "abce"])
    assert bits_of(window) == {"a": "101", "b": "011", "c": "111", "d": "100", "e": "011"}
    found = {"".join(items) for items, _ in window.mine(0.6, algorithm=algorithm)}
    assert found == {"a", "b", "c", "e", "ac", "bc", "be", "ce", "bce"}
    window.add("be")
    assert bits_of(window) == {"a": "010", "b": "111", "c": "110", "d": "000", "e": "111"}
    assert "d" not in window.items()
    found = {"".join(items): count for items, count in window.mine(0.6, algorithm=algorithm)}
    assert found == {"b": 3, "c": 2, "e": 3, "bc": 2, "be": 3, "ce": 2, "bce": 2}


@given(st.lists(baskets, max_size=20), st.none() | st.integers(1, 8), st.sampled_from([0.1, 0.28, 0.5, 1]))
def test_exact_after_every_slide(transactions, size, support):
    window = TransactionWindow(size)
    for total, transaction in enumerate(transactions, 1):
        window.add(transaction)
        held = transactions[:total][-(size or total) :]
        report = window.mine(support)
        assert dict(report) == oracle.itemsets(held, support)
        assert report.window[:3] == (total - len(held) + 1, total, len(held))
        assert window.count("a", "b") == sum({"a", "b"} <= set(items) for items in held)


@pytest.mark.parametrize("size", [63, 64, 65, 127, 128, 129, 511, 512, 513])
def test_windows_around_word_boundaries(size):
    chance = random.Random(size)
    transactions = [["z", *chance.sample("abcde", chance.randint(0, 4))] for _ in range(size + 4)]
    transactions[size // 2] = ["a"]
    window = TransactionWindow(size)
    window.extend(transactions[: size - 1])
    for total in range(size, len(transactions) + 1):
        window.add(transactions[total - 1])
        held = transactions[total - size : total]
        assert window.bits("a") == bitarray("a" in items for items in held)
        for target in ("all", "closed", "maximal"):
            assert dict(window.mine(0.05, target=target)) == oracle.itemsets(held, 0.05, target=target)


def test_integers_come_back_as_integers_and_are_not_text():
    window = TransactionWindow(None)
    window.extend([[7, "7", "007"], [7, -1]])
    assert window.items() == {"007": 1, "7": 1, 7: 2, -1: 1}


@pytest.mark.parametrize("item", [1.0, True, b"a", "", "x" * 4097])
def test_a_bad_item_adds_nothing(item):
    window = TransactionWindow(None)
    window.add([1])
    with pytest.raises((TypeError, MfistreamError), match="an item"):
        window.add(["a", item])
    window.add(["b"])
    assert window.items() == {1: 1, "b": 1}


def test_item_order():
    items = ["0", "00", "007", "7", "10", "9" * 18, "0" + "1" * 19, "1" * 19, "2" * 19, "1" * 30, "-1", "1a", "A"]
    items += ["abcdefg", "abcdefgh", "abcdefgi", "b", "é", "٣", "\uffff", "𝄞"]
    window = TransactionWindow(None)
    window.add(random.Random(1).sample(items, len(items)))
    assert list(window.mine(min_count=1, target="closed")) == [(tuple(items), 1)]
    assert items == sorted(items, key=oracle.item_order)


def test_a_report_does_not_change_when_the_window_moves_on():
    window = TransactionWindow(2)
    window.extend(["ab", "ab"])
    report = window.mine(min_count=2, target="maximal")
    window.extend([str(number)] for number in range(5000))
    window.compact()
    assert [(rule.antecedent, rule.confidence) for rule in report.rules()] == [(("b",), 1.0), (("a",), 1.0)]


@compiled_only
def test_memory_follows_the_window_when_items_never_repeat():
    window, footprints = TransactionWindow(1000), []
    for start in range(0, 1_000_000, 50_000):
        window.extend([f"item{number}"] for number in range(start, start + 50_000))
        assert window.items() == {f"item{number}": 1 for number in range(start + 49_000, start + 50_000)}
        footprints.append(window.footprint())
    assert max(footprints[10:]) <= 1.1 * max(footprints[:10])


@given(st.lists(baskets, max_size=12), st.lists(baskets, max_size=12), st.none() | st.integers(1, 8))
def test_saved_and_pickled_windows_go_on_like_the_live_one(before, after, size):
    live = TransactionWindow(size)
    live.extend(before)
    live.save("window.state")
    for window in (mfistream.load("window.state"), pickle.loads(pickle.dumps(live))):
        window.extend(after)
        assert dict(window.mine(min_count=1)) == oracle.counts((before + after)[-(size or 99) :])
        assert window.total == len(before + after)


@given(st.lists(baskets, max_size=25), st.none() | st.integers(1, 8), st.integers(1, 10), st.booleans(), st.booleans())
def test_reports_come_on_the_grid(transactions, size, every, partial, lazily):
    source = iter(transactions) if lazily else transactions
    found = list(reports(source, TransactionWindow(size), Query(min_count=2), every=every, partial=partial))
    totals = range(1, len(transactions) + 1)
    due = [total for total in totals if (total - (size or 0)) % every == 0 and (partial or total >= (size or 0))]
    assert [report.window.last for report in found] == sorted({*due, len(transactions)})
    for number, report in enumerate(found, 1):
        held = transactions[: report.window.last][-(size or 99) :]
        assert (report.number, dict(report)) == (number, oracle.itemsets(held, min_count=2))


@given(st.lists(baskets, min_size=8, max_size=40), queries(), st.integers(4, 16), st.integers(1, 3))
def test_windows_that_share_rows_are_exact_and_in_one_order_however_grouped(transactions, query, size, every):
    together, apart = (
        [
            (report.window.last, list(report))
            for report in reports(source, TransactionWindow(size), Query(**query), every=every)
        ]
        for source in (transactions, iter(transactions))
    )
    assert together == apart
    for last, found in together:
        assert sorted(found) == sorted(oracle.itemsets(transactions[:last][-size:], **query).items())


@compiled_only
@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_sharing_on_a_drifting_long_tail(target):
    transactions, query = list(generate("T6.I3.D6K.N20K.L3000", drift=2500)), {"min_count": 3, "target": target}
    together, apart = (
        reports(source, TransactionWindow(3000), Query(**query), every=300)
        for source in (transactions, iter(transactions))
    )
    for one, other in zip(together, apart, strict=True):
        window = TransactionWindow(None)
        window.extend(transactions[one.window.first - 1 : one.window.last])
        assert list(one) == list(other)
        assert dict(one) == dict(window.mine(**query))


def test_a_report_does_not_wait_for_more_of_a_generator():
    def source():
        yield from ["ab", "ab"]
        pytest.fail("read past the report")

    assert len(next(reports(source(), TransactionWindow(2), Query(min_count=2), every=5))) == 3
