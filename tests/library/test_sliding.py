"""One search for a series of windows gives what a search for each would, in the same order."""

import io
import random
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import oracle
import pytest
from helpers import baskets, compiled_only, in_chunks_of, queries, shared
from hypothesis import given, strategies as st

import mfistream
from mfistream import Job, Query, RuleQuery, TimeWindow, TransactionWindow, generate, reports
from mfistream.analyses.sharing import pipeline, series
from mfistream.analyses.sharing.pacing import Pace
from mfistream.engine.entry_points import ready_reports
from mfistream.engine.hooks import Hooks
from mfistream.mining import changing, histories, limits, search, sliding
from mfistream.outputs.catalogue import WRITERS, writer_for
from mfistream.outputs.writer import Writer
from mfistream.windows import keyed

TARGETS = ["all", "closed", "maximal"]


@contextmanager
def in_series_of(windows):
    """Gives the number of windows in each span that is searched."""
    sizes = []

    def counting(span, *others, real=sliding.search_span, **options):
        sizes.append(span.size)
        return real(span, *others, **options)

    with (
        patch.object(Pace, "windows", property(lambda _: windows, lambda *_: None), create=True),
        patch.object(series, "_LONGEST", 1000),
        patch.object(search, "WORTH_A_THREAD", 0),
        patch.object(sliding, "search_span", counting),
        patch.object(changing, "search_span", counting),
        patch.object(keyed, "_WORTH_MIRRORING", 3),
    ):
        yield sizes


def slide(transactions, size, query, windows, **schedule):
    with in_series_of(windows):
        found = reports(transactions, TransactionWindow(size), Query(**query), **schedule)
        return [(report.number, report.window, report.min_count, list(report)) for report in found]


def write(rows, timed=False):
    lines = (" ".join(map(str, [number // 3] * timed + list(row))) for number, row in enumerate(rows))
    Path("data").write_text("\n".join(lines) + "\n")


def from_file(**options):
    return [(r.key, r.number, r.window, r.min_count, list(r)) for r in mfistream.run(Job.of("data", **options))]


@given(
    st.lists(baskets, min_size=8, max_size=26),
    queries(),
    st.none() | st.integers(2, 12),
    st.integers(1, 3),
    st.sampled_from([None, "count", "size", "items"]),
    st.integers(1, 2),
)
def test_series_of_every_length_equal_brute_force_in_one_order(transactions, query, size, every, sort, threads):
    schedule = {"every": every, "partial": True, "threads": threads}
    alone = slide(transactions, size, query | {"sort": sort}, 1, **schedule)
    for _, window, _, rows in alone:
        assert dict(rows) == oracle.itemsets(transactions[window.first - 1 : window.last], **query)
    for windows in range(2, len(alone) + 1):
        assert slide(transactions, size, query | {"sort": sort}, windows, **schedule) == alone


@given(st.lists(baskets, min_size=8, max_size=26), queries(), st.none() | st.integers(2, 12), st.integers(1, 3))
def test_changes_in_series_of_every_length_equal_brute_force(transactions, query, size, every):
    expected, before = [], {}
    for number, window, min_count, _ in slide(transactions, size, query, 1, every=every, partial=True):
        held = transactions[window.first - 1 : window.last]
        now, counts = oracle.itemsets(held, **query), oracle.counts(held)
        changed = sorted(now.keys() ^ before.keys(), key=oracle.itemset_order)
        if rows := [("+" if items in now else "-", items, counts[items]) for items in changed]:
            expected.append((number, window, min_count, rows))
        before = now
    for windows in range(1, len(transactions) // every + 2):
        assert slide(transactions, size, query, windows, every=every, partial=True, changes=True) == expected


@given(
    st.lists(baskets, min_size=8, max_size=22),
    queries(),
    st.sampled_from([0, 0.5, 0.75, 1]),
    st.sampled_from([0, 1.25]),
    st.sampled_from([(), ("a",)]),
    st.sampled_from([None, "count"]),
)
def test_rules_in_series_of_any_length_equal_brute_force(transactions, query, confidence, lift, consequent, sort):
    wanted = query | {"rules": RuleQuery(confidence, lift, consequent), "sort": sort}
    alone = slide(transactions, 8, wanted, 1, every=1)
    for _, window, _, rules in [] if query.get("top") else alone:
        held = transactions[window.first - 1 : window.last]
        expected = oracle.rules(held, oracle.itemsets(held, **query), confidence, lift, consequent)
        assert sorted((rule[:2], rule[2:]) for rule in rules) == sorted(expected.items())
    for windows in (2, 5, 30):
        assert slide(transactions, 8, wanted, windows, every=1) == alone


def long_tailed(seed):
    """Rare items that come in pairs and in runs, so that they cover one another in some windows only."""
    chance, rows = random.Random(seed), []
    for _ in range(900):
        rare = chance.sample(range(10, 1500), chance.randint(1, 2))
        rows += [[*rare, *chance.sample(range(3), chance.randint(0, 1))] for _ in range(chance.randint(1, 4))]
    chance.shuffle(rows)
    return rows


@compiled_only
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("changes", [False, True])
@pytest.mark.parametrize(
    ("transactions", "size", "threshold"),
    [
        (lambda: long_tailed(1), 1500, {"min_count": 2}),
        (lambda: list(generate("T8.I4.D2600", items=60, patterns=30, drift=700)), 1024, {"support": 0.03}),
        (lambda: list(generate("T6.I3.D1500", items=40, patterns=20)), None, {"support": 0.03, "min_count": 4}),
    ],
    ids=["long tail", "drift", "landmark"],
)
def test_long_series_equal_the_level_wise_method(transactions, size, threshold, changes, target):
    rows, query = transactions(), threshold | {"target": target, "sort": "items"}
    together = slide(rows, size, query, 500, every=37, changes=changes)
    assert len(together) > 10
    assert together == slide(rows, size, query | {"algorithm": "levelwise"}, 1, every=37, changes=changes)
    if changes:
        rows = rows[: (size or 0) + 300]
        assert slide(rows, size, query, 500, every=1, changes=True) == slide(
            rows, size, query, 1, every=1, changes=True
        )


@pytest.mark.parametrize("kind", [{}, {"changes": True}, {"top": 5}, {"rules": True}], ids=str)
@pytest.mark.parametrize(
    "window",
    [
        {"window": 60, "every": 4},
        {"every": 4},
        {"window": "20s", "every": "2s"},
        {"window": "20s", "every": 5},
        {"window": 60, "every": "2s"},
        {"window": 40, "every": 4, "by": "2"},
        {"window": "40s", "every": "2s", "by": "2"},
    ],
    ids=str,
)
def test_every_window_shares_its_searches(window, kind):
    chance = random.Random(2)
    write([[chance.choice("xy"), *chance.sample("abcdef", 3)] for _ in range(240)], timed=True)
    options = window | kind | {"time_column": "1", "support": 0.1}
    with in_series_of(1):
        alone = from_file(**options)
    with in_series_of(12) as sizes:
        assert from_file(**options) == alone
    assert max(sizes) >= 12


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 0, 1, 2, 7]), baskets), min_size=10, max_size=50),
    st.sampled_from(["0s", "2s"]),
    st.integers(1, 9),
)
def test_a_time_window_whose_transactions_are_out_of_order(steps, lateness, windows):
    clock, transactions = 100, []
    for step, delay, items in steps:
        transactions.append(((clock := clock + step) - delay, items))
    options = {"every": "3s", "lateness": lateness, "partial": True, "timed": True, "notify": lambda _: None}
    with in_series_of(windows):
        write([time, "x", *items] for time, items in transactions)
        job = Job.of("data", time_column="1", window="12s", min_count=2, every="3s", lateness=lateness, partial=True)
        together = [(report.window, list(report)) for report in mfistream.run(job)]
    timed = [(time, ["x", *items]) for time, items in transactions]
    assert together == [(r.window, list(r)) for r in reports(timed, TimeWindow("12s"), Query(min_count=2), **options)]
    for window, rows in together:
        start, end = window.start.timestamp(), window.end.timestamp()
        held = [items for time, items in timed[: window.last] if start <= time < end]
        assert (len(held), dict(rows)) == (window.size, oracle.itemsets(held, min_count=2))


def test_slight_disorder_does_not_end_a_series():
    chance = random.Random(3)
    write([[row // 3 + chance.randint(0, 2), *chance.sample("abcdef", 3)] for row in range(600)])
    with in_series_of(20) as sizes:
        from_file(time_column="1", window="40s", every="5s", min_count=5)
    assert max(sizes) == 20


@given(
    st.lists(st.tuples(st.sampled_from("xxy"), baskets), min_size=10, max_size=60),
    st.sampled_from([{"window": 6}, {}, {"window": "4s"}]),
    st.integers(1, 3),
    st.integers(1, 9),
)
def test_each_key_equals_brute_force_in_series_of_any_length(rows, window, every, windows):
    write([[key, "all", *items] for key, items in rows], timed=True)
    with in_series_of(windows):
        found = from_file(time_column="1", by="2", every=every, partial=True, min_count=2, **window)
    assert found
    for key, _, extent, _, itemsets in found:
        own = [["all", *items] for name, items in rows if name == key["2"]]
        assert dict(itemsets) == oracle.itemsets(own[max(0, extent.first - 1) : extent.last], min_count=2)


def test_reports_do_not_wait_for_ever_if_input_never_pauses():
    write([["a", "b"]] * 400)

    def transactions_read_ahead(longest_wait):
        watcher = Hooks()
        watcher.start = lambda engine, _: setattr(watcher, "window", engine.window)
        job = Job.of("data", window=200, every=10, min_count=2)
        with in_chunks_of(40), patch.object(pipeline, "_LONGEST_WAIT", longest_wait):
            return [watcher.window.total - report.window.last for report in mfistream.run(job, watcher)]

    assert max(transactions_read_ahead(0)) == 0
    assert max(transactions_read_ahead(1000)) > 100


def test_a_series_goes_on_when_the_window_moves_to_a_new_store():
    write([[number % 7, number % 11 + 10, f"id{number}"] for number in range(3000)])
    options = {"window": 300, "every": 50, "min_count": 4, "target": "closed"}
    with in_series_of(1):
        alone = from_file(**options)
    with (
        in_series_of(100) as sizes,
        in_chunks_of(500),
    ):
        assert from_file(**options) == alone
    assert sizes == [len(alone)]


@pytest.mark.parametrize("changes", [False, True])
def test_a_span_that_explodes_where_none_of_its_windows_does(changes):
    """Two long baskets are frequent together only in a window that would hold both."""
    long = list(range(100, 160))
    transactions = [long if row % 12 == 0 else ["a", "b"] for row in range(100)]
    found = slide(transactions, 12, {"min_count": 2}, 50, every=1, changes=changes)
    assert [len(rows) for *_, rows in found] == ([3] if changes else [3] * 89)


@pytest.mark.parametrize("changes", [False, True])
def test_a_union_past_the_limit_withholds_only_the_windows_that_are(changes):
    transactions = [[f"{row // 4}{letter}" for letter in "abcde"[: 5 if row // 4 == 9 else 2]] for row in range(80)]
    query = Query(min_count=2, max_itemsets=12)

    def given_in(windows):
        found = reports(transactions, TransactionWindow(8), query, every=1, changes=changes)
        with patch.object(series, "_LONGEST", 1000), patch.object(Pace, "part_of", lambda _, most: min(most, windows)):
            return [(report.window.last, None if report.withheld else list(report)) for report in found]

    assert given_in(64) == given_in(1)
    assert [last for last, rows in given_in(64) if rows is None] == list(range(38, 47))


@pytest.mark.parametrize(
    "bound", [(sliding, "_MOST_LONG_ITEMSETS", 5), (limits, "_SPAN_VALUES", 1000)], ids=["dense", "large"]
)
def test_windows_too_dense_or_too_large_to_sort_keep_one_order_too(bound):
    transactions = [list("abcdefghi"[: 9 if 20 <= row < 24 else 3 + row % 2]) for row in range(50)]
    with patch.object(*bound):
        alone = slide(transactions, 8, {"min_count": 2}, 1, every=1)
        assert slide(transactions, 8, {"min_count": 2}, 30, every=1) == alone
    assert {len(rows) for *_, rows in alone if rows != sorted(rows)} == {511}


@compiled_only
def test_windows_are_mined_one_by_one_where_their_span_takes_more_work():
    def work_of():
        spent = []

        def spend(budget, work=0, values=0, real=limits.Budget.spend):
            spent.append(work)
            real(budget, work, values)

        job = Job.of(shared("chess.dat.gz"), window=500, every=100, support="35%", target="maximal", threads=1)
        with patch.object(limits.Budget, "spend", spend):
            assert len(list(mfistream.run(job))) == 28
        return sum(spent)

    with in_series_of(1):
        alone = work_of()
    assert work_of() < 2.5 * alone


def test_a_history_table_that_is_too_small_shortens_the_series():
    transactions = list(generate("T6.I3.D700", items=40, patterns=20))
    alone = slide(transactions, 300, {"min_count": 12}, 1, every=10)
    with patch.object(histories, "_MOST_CELLS", 6000):
        assert slide(transactions, 300, {"min_count": 12}, 40, every=10) == alone


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("html", "parquet")])
@pytest.mark.parametrize("window", [{"window": 20}, {}], ids=["sliding", "landmark"])
def test_changes_written_in_bulk_are_those_written_one_by_one(name, window):
    chance = random.Random(5)
    write([chance.sample(["a", "b", "c", "#SUP:", "d" * 40, "7"], 3) for _ in range(150)])
    job = Job.of("data", input="fimi", every=1, support=0.2, changes=True, **window)
    writer, in_bulk, one_by_one = writer_for(name, Query(top=1)), io.BytesIO(), io.BytesIO()
    all_ready = list(ready_reports(job, Hooks()))
    for ready in all_ready:
        writer.render_all(ready, in_bulk.write)
        Writer.render_all(writer, ready, one_by_one.write)
    assert max(map(len, all_ready)) > 5
    assert in_bulk.getvalue() == one_by_one.getvalue()
