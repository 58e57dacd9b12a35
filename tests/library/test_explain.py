"""Whether `explain` names the right causes, and only those."""

import pickle
import random
from itertools import chain, repeat
from pathlib import Path

import msgspec
import pytest
from helpers import compiled_only, shared

from mfistream import ExplainQuery, Job, TransactionWindow, explain, reports, run
from mfistream.errors import InputError, SettingError
from scripts.incidents import START, Fault, f1, known_incidents, random_fault, requests

pytestmark = pytest.mark.filterwarnings("ignore:there is no report until")

FAILING = {"when": "status>=500", "time_column": "ts"}
FAULT = Fault({"region": "eu-west", "version": "2.4.1"}, 0, 600, 0.5)


def names(report):
    return [row.items for row in report]


def alerts(records, **options):
    Path("log.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(list(records)))
    job = Job.of("log.jsonl", **{"window": "10m", "every": "1m", "changes": True, **FAILING, **options})
    return [(sign, row.items) for report in run(job) for sign, row in report]


def test_a_fault_is_named_once_with_its_figures():
    records = list(requests(1, 600, 3000, [FAULT]))
    held = [record["status"] for record in records if FAULT.values.items() <= record.items()]
    failed = sum(record["status"] == 500 for record in records)
    report = pickle.loads(pickle.dumps(list(explain(records, **FAILING))))
    assert [row[:5] for row in report] == [
        (FAULT.items, held.count(500), held.count(500) / failed, held.count(200), held.count(200) / (3000 - failed))
    ]


@compiled_only
@pytest.mark.parametrize("seed", range(12))
def test_planted_incidents_give_one_plus_and_one_minus_each(seed):
    chance = random.Random(seed)
    faults = [random_fault(chance, 1 + (seed // 2 + n) % 3, 720 + 130 * n, 1440, 0.6) for n in range(1 + seed % 2)]
    per_minute = max(1000, round(8 / min(fault.share for fault in faults)))
    found = alerts(requests(seed, 2160, 36 * per_minute, faults))
    assert sorted(found) == sorted((sign, fault.items) for fault in faults for sign in "+-")


@compiled_only
def test_a_small_incident_is_named_beside_a_large_one():
    large, small = Fault({"host": "web3"}, 0, 600, 0.5), Fault({"route": "/help", "plan": "enterprise"}, 0, 600, 0.7)
    assert (round(large.share, 3), round(small.share, 3)) == (0.05, 0.001)
    records = list(requests(2, 600, 80_000, [large, small]))
    assert names(explain(records, **FAILING)) == [large.items, small.items]
    assert (
        names(explain(records, support="20%", **FAILING)) == names(explain(records, top=1, **FAILING)) == [large.items]
    )


@compiled_only
def test_two_faults_that_share_an_item_stay_apart():
    faults = [Fault({"region": "eu-north", "route": route}, 0, 600, 0.4) for route in ("/item", "/search")]
    assert sorted(names(explain(requests(3, 600, 40_000, faults, 0), **FAILING))) == [each.items for each in faults]


@compiled_only
def test_a_fault_that_hits_one_device_harder_is_still_one():
    faults = [Fault({"region": "eu-west"}, 0, 600, 0.08), Fault({"region": "eu-west", "device": "phone"}, 0, 600, 0.5)]
    assert names(explain(requests(4, 600, 30_000, faults, 0.01), **FAILING)) == [("region=eu-west",)]


@compiled_only
@pytest.mark.parametrize("options", [{}, {"against": "previous"}, {"against": "previous", "when": ()}], ids=str)
@pytest.mark.parametrize("window", ["1m", "10m"])
def test_a_healthy_day_raises_no_alert(window, options):
    assert alerts(requests(5, 86_400, 150_000, normal_rate=0.03), window=window, **options) == []


@compiled_only
def test_a_healthy_day_of_plain_reports_has_one_pattern_at_most():
    Path("log.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(list(requests(6, 86_400, 300_000, (), 0.05))))
    assert sum(map(len, run(Job.of("log.jsonl", window="1m", every="1m", **FAILING)))) <= 1


@compiled_only
def test_against_previous_passes_over_what_was_always_bad():
    always, new = Fault({"browser": "edge"}, 0, 1200, 0.3), Fault({"route": "/pay"}, 600, 1200, 0.3)
    records = list(requests(7, 1200, 30_000, [always, new]))
    assert sorted(names(explain(records, window="10m", **FAILING))) == [always.items, new.items]
    assert names(explain(records, window="10m", against="previous", **FAILING)) == [new.items]


def test_a_version_with_no_past_is_compared_with_the_whole_previous_window():
    before = [{"version": "1", "ok": number % 50 > 0} for number in range(1000)]
    now = [*before[:900], *({"version": "2", "ok": number % 2 > 0} for number in range(100))]
    (row,) = explain(before + now, when="ok=false", window=1000, against="previous")
    assert row[:6] == (("version=2",), 50, 0.5, 20, 0.02, 25)


def test_a_rise_everywhere_is_the_empty_pattern():
    records = requests(8, 1200, 4000, [Fault({}, 600, 1200, 0.3)], 0.01)
    assert names(explain(records, window="10m", against="previous", **FAILING)) == [()]


def test_what_rose_and_what_fell():
    before = [["tea", "milk"]] * 200 + [["ice"]] * 10 + [["soup"]] * 90
    now = [["tea", "milk"]] * 200 + [["ice"]] * 100
    found = explain(before + now, window=300, against="previous")
    assert [(row.items, row.count, row.baseline_count, row.ratio) for row in found] == [
        (("soup",), 0, 90, 0),
        (("ice",), 100, 10, 10),
    ]


def test_a_pattern_that_turns_from_rising_to_falling_is_a_change():
    calm, surge = [["a"]] * 95 + [["b"]] * 5, [["a"]] * 40 + [["b"]] * 60
    found = reports(
        calm + surge + calm, TransactionWindow(100), ExplainQuery(against="previous"), every=100, changes=True
    )
    assert [[(sign, row.items, row.ratio > 1) for sign, row in report] for report in found] == [
        [("+", ("b",), True)],
        [("+", ("b",), False), ("-", ("b",), False)],
    ]


def test_the_items_of_when_item_are_left_out_of_patterns():
    transactions = [[1, "red wine"]] * 30 + [[1, "white wine"]] * 30 + [[1]] * 10 + [[2]] * 300
    (row,) = explain(transactions, when_item="* wine")
    assert row[:4] == ((1,), 60, 1, 10)


@compiled_only
def test_ids_and_raw_numbers_do_not_swamp_it_and_the_advice_works():
    chance, records = random.Random(9), list(requests(9, 600, 30_000, [FAULT]))
    for number, record in enumerate(records):
        record |= {"request": f"r{number}", "user": chance.randrange(10**9, 10**9 + 3000), "ms": chance.randrange(5000)}
    with pytest.warns(UserWarning, match="`bin` ms=") as notices:
        assert names(explain(records, **FAILING)) == [FAULT.items]
    (notice,) = notices
    assert names(explain(records, bin=str(notice.message).split("`bin` ")[1].split()[0], **FAILING)) == [FAULT.items]


@compiled_only
def test_known_incidents():
    def patterns(incident):
        alike = (
            repeat(
                [f"{column}={value}" for column, value in zip(incident.columns, values, strict=True)]
                + ["stalled"] * stalled,
                count,
            )
            for _, values, stalled, count in incident.viewers(minutes=1)
        )
        return names(explain(chain.from_iterable(alike), when_item="stalled"))

    assert f1((incident, patterns(incident)) for incident in known_incidents(shared("incidents.jsonl.gz"))) >= 0.65


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to explain"),
        ({"against": "previous"}, "give `window`"),
        ({"against": "yesterday", "window": 5}, "`against` is previous"),
        ({"when_item": "a", "min_ratio": 0.5}, "`min_ratio` is 1 or more"),
        ({"when_item": "a", "target": "closed"}, "`target` has no effect"),
        ({"when_item": "a", "when": "b=1"}, "only one"),
        ({"when": "b=1"}, "for baskets give `when_item`"),
        ({"when_item": "a", "every": 5}, "many reports"),
        ({"when_item": "a", "min_support": 0.1}, "is it `support`"),
    ],
)
def test_settings_that_make_no_sense(options, message):
    with pytest.raises(SettingError, match=message):
        explain([["a"]], **options)


def test_no_previous_window_is_an_error_in_one_call():
    with pytest.raises(InputError, match="whole previous window"):
        explain([["a"]] * 9, window=5, against="previous")


@compiled_only
def test_a_bad_release_stands_until_it_is_rolled_back():
    def records():
        chance = random.Random(1)
        for record in requests(1, 2400, 24_000):
            if 700 <= record["ts"] - START < 1700 and chance.random() < 0.2:
                record |= {"version": "3.0", "status": chance.choice([500, 200, 200])}
            yield record

    assert alerts(records(), window="5m", every="10s", against="previous") == [
        (sign, ("version=3.0",)) for sign in "+-"
    ]
    plain = run(Job.of("log.jsonl", window="5m", every="1m", against="previous", **FAILING))
    assert {row.items for report in plain for row in report} == {("version=3.0",)}


@compiled_only
def test_an_old_trouble_under_a_new_name_is_no_news():
    records = list(requests(2, 1200, 20_000, [Fault({"route": "/pay"}, 0, 1200, 0.2)]))
    for record in records:
        record["pod"] = record["route"] + "-b" * (record["route"] == "/pay" and record["ts"] >= START + 600)
    assert not len(explain(records, window="10m", against="previous", **FAILING))


@compiled_only
def test_an_outage_that_spreads_is_no_all_clear():
    faults = [Fault({"region": "eu-north"}, 600, 2400, 0.3), Fault({}, 1200, 2400, 0.6)]
    assert alerts(requests(3, 2400, 30_000, faults)) == [("+", faults[0].items)]


@compiled_only
def test_a_few_giant_baskets_do_not_withhold_it():
    path, options = shared("online-retail-2010-12.csv.gz"), {"id_column": "InvoiceNo", "item_column": "Description"}
    report = explain(path, when_item="ALARM CLOCK BAKELIKE RED", **options)
    assert names(report)[0] == ("ALARM CLOCK BAKELIKE GREEN",)
    assert report.min_count > 3
