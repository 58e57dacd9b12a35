import json
import pickle
from array import array
from datetime import UTC, datetime, timedelta
from itertools import accumulate, chain
from zoneinfo import ZoneInfo

import oracle
import pytest
from helpers import baskets, batches_of, cuts
from hypothesis import given, strategies as st

from mfistream import MfistreamError, Query, TimeWindow, TransactionWindow, reports
from mfistream.checkpoint import file
from mfistream.engine.engine import Engine
from mfistream.kernels.inputs.collect import Collector, encode_item
from mfistream.model.batch import Batch


@st.composite
def timed(draw, steps=(0, 0, 1, 1, 2, 5, 40)):
    pairs = draw(st.lists(st.tuples(st.sampled_from(steps), baskets), min_size=1, max_size=25))
    times = accumulate((step for step, _ in pairs), initial=1000)
    return list(zip(times, (items for _, items in pairs), strict=False))


def span_of(report):
    return report.window.start.timestamp(), report.window.end.timestamp()


def within(transactions, start, end):
    return [items for time, items in transactions if start <= time < end]


@given(timed().flatmap(st.permutations), st.integers(1, 4), st.integers(1, 3))
def test_exact_after_every_transaction_in_any_order(transactions, units, unit):
    window = TimeWindow(f"{units * unit}s", unit=f"{unit}s")
    for total, (time, items) in enumerate(transactions, 1):
        window.add(items, time)
        if total % 5 == 0:
            window = pickle.loads(pickle.dumps(window))
        if total % 3 == 0:
            window.compact()
        end = (max(time for time, _ in transactions[:total]) // unit + 1) * unit
        start = end - units * unit
        report = window.mine(0.3)
        assert span_of(report) == (start, end)
        assert dict(report) == oracle.itemsets(within(transactions[:total], start, end), 0.3)
        numbers = [number for number, (time, _) in enumerate(transactions[:total], 1) if start <= time < end]
        assert report.window[:3] == (numbers[0], numbers[-1], len(numbers))
        assert sum(size for _, size in window.units()) == len(numbers)


def expected_reports(transactions, length, every, lateness, counts=lambda items: True):
    """(start, end, transactions read by then, late) for each report, by stepping through every multiple."""

    def within(read, start, end):
        return [items for time, items in read if start <= time < end and counts(items)]

    due = next(t for t in range(0, 10_000, every) if t >= transactions[0][0] // every * every + length)
    found, passed, late = [], [], 0

    def report_up_to(moment, read):
        nonlocal due
        while due <= moment:
            is_empty = not within(read, due - length, due)
            if not (is_empty and passed and passed[-1][2]):
                found.append((due - length, due, within(read, due - length, due), late))
            passed.append((due - length, due, is_empty))
            due += every

    for index, (time, items) in enumerate(transactions):
        report_up_to(time - lateness, transactions[:index])
        late += counts(items) and any(start <= time < end for start, end, _ in passed)
    newest = max(time for time, _ in transactions)
    report_up_to(newest, transactions)
    return [*found, (newest + 1 - length, newest + 1, within(transactions, newest + 1 - length, newest + 1), late)]


@given(
    timed((0, 1, 1, 2, 5, 40, -1, -3, -20)),
    st.integers(1, 8),
    st.integers(1, 5),
    st.sampled_from([0, 0, 2, 7]),
    st.booleans(),
)
def test_scheduled_reports_with_gaps_ties_and_disorder(transactions, length, every, lateness, lazily):
    options = {"every": f"{every}s", "lateness": f"{lateness}s", "timed": True, "notify": lambda _: None}
    found = reports(iter(transactions) if lazily else transactions, TimeWindow(f"{length}s"), Query(0.4), **options)
    expected = expected_reports(transactions, length, every, lateness)
    assert [(*span_of(report), dict(report), report.window.late) for report in found] == [
        (start, end, oracle.itemsets(held, 0.4), late) for start, end, held, late in expected
    ]


def test_a_gap_of_decades_is_passed_at_once():
    found = list(reports([(0, "a"), (10**9, "b")], TimeWindow("2s"), Query(min_count=1), every="1s", timed=True))
    assert [len(report) for report in found] == [1, 0, 1]


def test_a_gap_of_decades_is_passed_at_once_while_reports_are_held_back():
    transactions = [(10**9, "a"), (1_700_000_000, "b"), (1_700_000_000 - 86_400, "c")]
    found = reports(transactions, TimeWindow("2s"), Query(min_count=1), every="1s", lateness="30d", timed=True)
    assert [list(dict(report)) for report in found] == [[("a",)], [], [("c",)], [("c",)], [], [("b",)]]


@given(
    timed((0, 1, 1, 2, 5, 40, -1, -3)),
    st.integers(1, 8),
    st.sampled_from(["1s", "3s"]),
    st.sampled_from(["0s", "2s"]),
    cuts,
)
def test_a_record_that_is_not_kept_moves_time_as_a_kept_one_would(records, length, every, lateness, places):
    """Those with an `a` are dropped by a condition, and those with no item by default."""
    text = "".join(json.dumps({"t": time, "v": items, "drop": "a" in items}) + "\n" for time, items in records)
    batches = batches_of(text, places, input="jsonl", time_column="t", item_column="v", where="drop=false")
    options = {"every": every, "lateness": lateness, "notify": lambda _: None}
    found = reports(batches, TimeWindow(f"{length}s"), Query(min_count=1), **options)
    kept = [(time, [] if "a" in items else items) for time, items in records]
    expected = expected_reports(kept, length, int(every[0]), int(lateness[0]), counts=bool)
    assert [(*span_of(report), dict(report), report.window.late) for report in found] == [
        (start, end, oracle.counts(held), late) for start, end, held, late in expected
    ]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("t,x,ms\n1,a,900\n2,a,900\n30,b,1\n", {"input": "csv", "columns": "x", "where": "ms>800"}),
        ("t,x,ms\n1,a,900\n2,a,900\n30,b,1\nTotal,,0\n", {"input": "csv", "item_column": "x", "where": "ms>800"}),
        (
            "t,x,ms\n1,a,900\n2,a,900\n30,b,1\n",
            {"input": "csv", "id_column": "t", "item_column": "x", "where": "ms>800"},
        ),
        ("t,x\n1,a\n2,a\n30,\n", {"input": "csv", "id_column": "t", "item_column": "x"}),
        ("1 a\n2 a\n30\n", {"time_column": 1}),
    ],
)
@pytest.mark.parametrize("every", [None, "5s", 9])
def test_an_alert_clears_when_only_dropped_records_come(text, settings, every):
    for places in ((), range(len(text))):
        batches = batches_of(text, places, merge=not every, **{"time_column": "t"} | settings)
        *earlier, last = reports(batches, TimeWindow("5s"), Query(min_count=1), every=every)
        assert (span_of(last), last.window.size) == ((26, 31), 0)
        assert [report.window.size for report in earlier] == ([2, 0] if every == "5s" else [])


def test_reports_go_by_the_windows_own_clock():
    (report,) = reports(["a"], TimeWindow("2s", clock=lambda: 100.5), Query(min_count=1))
    assert (span_of(report), len(report)) == ((99, 101), 1)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/London", (2024, 3, 31), 23),
        ("Europe/London", (2024, 10, 27), 25),
        ("America/Havana", (2024, 3, 10), 23),
    ],
)
def test_days_follow_the_calendar_through_a_clock_change(zone, day, hours):
    start = (datetime(*day, tzinfo=ZoneInfo(zone)) - timedelta(days=1)).astimezone(UTC)
    transactions = [(start + timedelta(hours=hour), "a") for hour in range(24 * 3 + 5)]
    found = reports(transactions, TimeWindow("1d", timezone=zone), Query(min_count=1), every="1d", timed=True)
    assert [report.window.size for report in found][:3] == [24, hours, 24]


def test_weeks_start_on_monday():
    window = TimeWindow("2w", unit="1w")
    window.add("a", datetime(2024, 5, 15))
    assert window.mine(1).window[3:5] == (datetime(2024, 5, 6, tzinfo=UTC), datetime(2024, 5, 20, tzinfo=UTC))


def test_a_transaction_window_reports_by_event_time():
    transactions = [(1, "a"), (2, "b"), (10, "c"), (11, "d"), (55, "e")]
    found = reports(transactions, TransactionWindow(2), Query(min_count=1), every="10s", timed=True)
    assert [report.window.last for report in found] == [2, 4, 5]


def test_a_time_window_reports_by_count_once_it_has_filled():
    found = reports([(time, "a") for time in range(9)], TimeWindow("5s"), Query(min_count=1), every=2, timed=True)
    assert [report.window[:2] for report in found] == [(2, 6), (4, 8), (5, 9)]


def test_a_time_far_ahead_is_refused():
    window = TimeWindow("1h", clock=lambda: 1000.0)
    window.add("a", 1000 + 86_400)
    with pytest.raises(MfistreamError, match="ahead of the clock"):
        window.add("b", 1001 + 86_400)
    assert window.items() == {"a": 1}


def test_a_resumed_stream_still_gives_the_reports_that_it_held_back():
    def stream(**options):
        return Engine(TimeWindow("2s"), Query(min_count=1), every="1s", **options)

    def feed(run, times):
        collector = Collector(encode_item, True)
        collector.add_until(["a"] * len(times), 99)
        bursts = run.feed(Batch(collector.take(), memoryview(array("q", times))))
        return [(span_of(report)[1], report.window.size) for report in chain.from_iterable(bursts)]

    first, second = stream(lateness="9s"), stream()
    assert feed(first, [1, 2, 3, 4, 5]) == []
    first.window.save("state")
    second.window.restore(file.read("state"))
    second.restore(first.checkpoint())
    assert feed(second, [6]) == [(3, 2), (4, 2), (5, 2), (6, 2)]


class Clocked:
    def __init__(self, **options):
        self.now = 100.0
        self.stream = Engine(
            TimeWindow("10s", clock=self.clock), Query(min_count=1), every="5s", clock=self.clock, **options
        )

    def clock(self):
        return self.now

    def at(self, now, items=None, time=None):
        self.now = now
        bursts = self.stream.pause()
        if items:
            collector = Collector(encode_item, True)
            collector.add(items)
            batch = Batch(collector.take())
            bursts = self.stream.feed(batch._replace(times=batch.times_or(time)) if time else batch)
        return [(span_of(report)[1], report.window.size) for report in chain.from_iterable(bursts)]


def test_by_arrival_the_window_empties_while_input_is_idle():
    run = Clocked()
    assert run.at(101, "a") == run.at(107, "b") == run.at(109.9) == []
    assert run.at(110) == [(110, 2)]
    assert run.at(500) == [(115, 1), (120, 0)]
    assert run.at(501, "c") == []
    assert run.at(505) == [(505, 1)]


def test_event_time_follows_the_clock_only_after_idle():
    run = Clocked(idle="30s")
    assert run.at(101, "a", time=101) == run.at(130) == []
    assert run.at(131) == [(110, 1), (115, 0)]
