"""`explain` with every window, key, state and format."""

import csv
import io
import json
import math
import random
import re
import signal
from datetime import datetime
from itertools import pairwise, product
from pathlib import Path

import pytest
from helpers import append, error_of, in_chunks_of, next_report, run, running
from scipy.stats import fisher_exact

import mfistream
from mfistream import Job
from mfistream.analyses.sharing import pacing

pytestmark = pytest.mark.filterwarnings("ignore:there is no report until")

WINDOWS = {
    "landmark": {"every": 700},
    "count": {"window": 500},
    "count by count": {"window": 500, "every": 100},
    "count by time": {"window": 500, "every": "20s"},
    "time": {"window": "60s"},
    "time by time": {"window": "60s", "every": "10s"},
    "time, out of order": {"window": "60s", "every": "10s", "lateness": "3s"},
    "time by count": {"window": "60s", "every": 150},
    "adaptive": {"window": 500, "adaptive": True},
}
GROUPS = {
    "when": {"when": "status>=500"},
    "previous": {"against": "previous"},
    "both": {"when": "status>=500", "against": "previous"},
}
CASES = [
    (window, group, by)
    for window, group, by in product(WINDOWS, GROUPS, ["", "site"])
    if not (window == "adaptive" and by) and not (window == "landmark" and group != "when")
]


def make_log(jitter=0):
    """Twice, host h1 takes more of the traffic, and fails on route r1."""
    chance, records = random.Random(1), []
    for number in range(4800):
        second = number // 16
        is_bad = 130 <= second < 170 or second >= 265
        host = "h1" if is_bad and chance.random() < 0.5 else f"h{chance.randrange(6)}"
        route, site = f"r{chance.randrange(2)}", chance.choice("ab")
        fails = chance.random() < (0.8 if is_bad and (host, route) == ("h1", "r1") else 0.02)
        ts = 1000 + second + chance.randint(0, jitter)
        records.append({"ts": ts, "site": site, "host": host, "route": route, "status": 503 if fails else 200})
    return records


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


LOG = as_lines(make_log())


@pytest.fixture(params=CASES, ids=" / ".join)
def case(request):
    window, group, by = request.param
    records = make_log(jitter=2 * ("order" in window))
    Path("log.jsonl").write_text(as_lines(records))
    return records, {"time_column": "ts", **WINDOWS[window], **GROUPS[group]} | ({"by": by} if by else {})


def explained(words, stdin="", status=0):
    words = words.split() if isinstance(words, str) else words
    return [
        json.loads(line) for line in run(["explain", "--format", "jsonl", *words], stdin, status).stdout.splitlines()
    ]


def from_library(options, path="log.jsonl", **more):
    return [(report.key, report.window[:5], list(report)) for report in mfistream.run(Job.of(path, **options | more))]


def windows_of(report, records, options):
    """From the definitions: the window that a report names, and the one before it."""
    own = [record for record in records if "by" not in options or record["site"] == report["key"]["site"]]
    if "end" not in report:
        first, size = report["first"] - 1, report["size"]
        return own[first : first + size], own[max(0, first - size) : first]
    end = datetime.fromisoformat(report["end"]).timestamp()
    own = own[: report["last"]] if isinstance(options.get("every"), int) else own
    return ([record for record in own if stop - 60 <= record["ts"] < stop] for stop in (end, end - 60))


def figures(items, now, before, options):
    def split(records, test):
        return [record for record in records if test(record)], [record for record in records if not test(record)]

    def holds(record):
        return {f"{column}={value}" for column, value in record.items()} >= set(items)

    def fails(record):
        return record["status"] >= 500

    if "against" not in options:
        (a, b), (c, d) = (map(len, split(side, fails)) for side in split(now, holds))
        own, baseline = (a, a / (a + c)), (b, b / (b + d))
    else:
        sides = [
            split(split(side, holds)[0], fails) if "when" in options else split(side, holds) for side in (now, before)
        ]
        (a, b), (c, d) = (map(len, side) for side in sides)
        own, baseline = (a, a / (a + b)), (c, c / (c + d))
    ratio = a / (a + b) / (c / (c + d)) if c else math.inf
    p = fisher_exact([[a, b], [c, d]], alternative="less" if c and ratio < 1 else "greater").pvalue
    return [*own, *baseline, ratio, p]


def test_every_figure_equals_an_independent_one(case):
    records, options = case
    words = [
        word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value) if word is not True
    ]
    printed = explained(["log.jsonl", *words])
    for report, (_, _, rows) in zip(printed, from_library(options), strict=True):
        now, before = windows_of(report, records, options)
        assert report["size"] == len(now)
        assert [tuple(row["items"]) for row in report["patterns"]] == [row.items for row in rows]
        for items, *values in (row.values() for row in report["patterns"]):
            values = [math.inf if value is None else value for value in values]
            assert values == pytest.approx(figures(items, now, before, options), rel=1e-5, abs=1e-290)
    assert any("host=h1" in row["items"] for report in printed for row in report["patterns"])


@pytest.mark.filterwarnings("ignore:.*waits")
@pytest.mark.parametrize("changes", [False, True])
def test_neither_chunks_nor_sharing_nor_runs_show(case, changes, monkeypatch):
    options = case[1] | {"changes": changes}
    expected, text, pieces = from_library(options), Path("log.jsonl").read_text(), []
    with monkeypatch.context() as patched, in_chunks_of(5000):
        patched.setattr(pacing, "_MOST_WINDOWS", 1)
        assert from_library(options) == expected
    monkeypatch.setattr("mfistream.checkpoint.file._SMALLEST_TO_ADD_TO", 0)
    expected = from_library(options, state="one")
    for start, stop in pairwise([0, *sorted(random.Random(str(options)).sample(range(len(text)), 7)), len(text)]):
        append(text[start:stop], "growing.jsonl")
        pieces += from_library(options, "growing.jsonl", state="many")
    if not changes:
        assert all(report in pieces for report in expected)
        return
    standing = set()  # each run ends with a report of its own, so a change may come sooner, but never twice
    for key, _, rows in pieces:
        for sign, row in reversed(rows):
            assert ((str(key), row.items) in standing) == (sign == "-")
            standing ^= {(str(key), row.items)}
    assert standing or not expected


def test_cron_is_silent_until_something_happens():
    lines, printed = LOG.splitlines(keepends=True), []
    for start, stop in pairwise(range(0, 4200, 320)):
        append("".join(lines[start:stop]), "log.jsonl")
        done = run("explain log.jsonl --when status>=500 --time-column ts --window 60s --changes --state s")
        assert not done.stderr
        printed += re.findall(r"^[-+] .*(?= \()", done.stdout, re.MULTILINE) or ([done.stdout] * bool(done.stdout))
    assert printed == ["+ host=h1 route=r1", "- host=h1 route=r1"]


def test_a_followed_file_and_a_signal():
    append(LOG[: len(LOG) // 3], "log.jsonl")
    options = "--when status>=500 --time-column ts --window 60s --every 10s --changes --follow --format jsonl"
    with running(f"explain log.jsonl {options}") as process:
        append(LOG[len(LOG) // 3 :], "log.jsonl")
        found = [next_report(process) for _ in range(3)]
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143
    assert [(len(report["entered"]), len(report["left"])) for report in found] == [(1, 0), (0, 1), (1, 0)]


@pytest.mark.parametrize("window", ["3000", "200s"])
def test_no_report_until_a_whole_previous_window(window):
    done = run(f"explain --input jsonl --time-column ts --window {window} --against previous", LOG)
    assert (done.stdout, done.stderr.count("whole previous window")) == ("", 1)


@pytest.mark.parametrize(("days", "reports"), [(14, 1), (13, 0)])
def test_fourteen_dates_hold_two_weeks(days, reports):
    rows = [
        f"{day}-{n},2024-03-{day:02},{'ice' if day > 7 and n < 15 else 'tea'}\n"
        for day in range(1, days + 1)
        for n in range(40)
    ]
    Path("sales.csv").write_text("Invoice,Date,Product\n" + "".join(rows))
    found = explained(
        "sales.csv --id-column Invoice --item-column Product --time-column Date --window 7d --against previous"
    )
    assert [[(row["items"], row["ratio"]) for row in report["patterns"]] for report in found] == [
        [(["ice"], None)]
    ] * reports


def test_every_format_has_the_same_row():
    Path("log.jsonl").write_text(LOG)
    words = "explain log.jsonl --when status>=500 --time-column ts --format"
    (row,) = json.loads(run(f"{words} jsonl").stdout)["patterns"]
    (cells,) = csv.DictReader(io.StringIO(run(f"{words} csv").stdout))
    assert {name: json.loads(cells[name]) for name in row} == row
    header, line, _ = run(f"{words} fimi").stdout.splitlines()
    assert header.endswith(f"group_size={cells['group_size']} baseline_size={4800 - int(cells['group_size'])}")
    assert line == f"host=h1 route=r1 ({row['count']}) " + " ".join(f"{name}={cells[name]}" for name in list(row)[2:])
    assert f"host=h1 route=r1 #SUP: {row['count']} #RATIO: {cells['ratio']} #P: " in run(f"{words} spmf").stdout
    assert re.search(
        rf"{row['count']} .* {math.floor(row['ratio'] + 0.5)}x  host=h1 \+ route=r1", run(f"{words} table").stdout
    )


def test_nothing_to_explain_is_an_empty_report():
    (report,) = explained("--input jsonl --when status=418", LOG)
    assert (report["patterns"], report["group_size"]) == ([], 0)
    assert "no transaction matches" in run("explain --input jsonl --when status=418 --format table", LOG).stdout


def as_csv(records, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [records[0], *(each.values() for each in records)])


@pytest.mark.parametrize("group", ["--when status>=500", "--window 600 --against previous", "--when-item status=5*"])
def test_a_table_and_nested_objects_give_what_flat_ones_do(group):
    records = [{name: value for name, value in record.items() if name != "ts"} for record in make_log()]
    expected = explained(f"--input jsonl {group}", as_lines(records))
    assert expected[0]["patterns"]
    assert (
        explained(f"--input csv {group}", "Requests report\n" * ("when " in group) + as_csv(records, ";")) == expected
    )
    nested = as_lines({"http": record} for record in records)
    found = explained(f"--input jsonl {group.replace('status', 'http.status')}", nested)
    assert json.dumps(found).replace("http.", "") == json.dumps(expected)


def test_baskets_stay_baskets():
    text = "tea,milk\njam\n" * 100 + "tea,milk\nice,cake,tea\n" * 100
    for words, content in (("--input csv", text), ("", text.replace(",", " "))):
        (report,) = explained(f"{words} --window 200 --against previous", content)
        assert ["jam"] in [row["items"] for row in report["patterns"]]


def test_any_row_of_an_id_may_match_but_a_blank_later_one_does_not():
    orders = [
        f"{n},{'lamp' if n % 5 == 0 else 'pen'},{'returned' if n % 10 == 0 else 'ok'}\n{n},bag,\n" for n in range(400)
    ]
    (report,) = explained(
        "--input csv --id-column id --item-column item --when state!=ok", "id,item,state\n" + "".join(orders)
    )
    assert (report["group_size"], [row["items"] for row in report["patterns"]]) == (40, [["lamp"]])


def test_a_column_that_restates_the_condition_is_pointed_out():
    text = as_lines(record | {"level": "error" if record["status"] > 499 else "info"} for record in make_log())
    glob = re.search("--exclude '(.*)'", run("explain --input jsonl --when status>=500", text).stderr)[1]
    for remedy in (f"--exclude {glob}", "--skip-columns level"):
        (report,) = explained(f"--input jsonl --when status>=500 --time-column ts {remedy}", text)
        assert [row["items"] for row in report["patterns"]] == [["host=h1", "route=r1"]]


def test_a_stack_trace_does_not_stop_it():
    text = as_lines(record | {"trace": "x" * 5000 * (record["status"] > 499)} for record in make_log())
    assert explained("--input jsonl --when status>=500", text) == explained("--input jsonl --when status>=500", LOG)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_bins(form):
    chance = random.Random(2)
    records = [
        {"ms": (ms := chance.choice([chance.random() * 900, "-"])), "bad": int(ms != "-" and 100 <= ms < 500)}
        for _ in range(900)
    ]
    text = as_lines(records) if form == "jsonl" else as_csv(records)
    (report,) = explained(f"--input {form} --when bad=1 --bin MS=100,500", text)
    assert [(row["items"], row["share"]) for row in report["patterns"]] == [(["100<=ms<500"], 1)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--input fimi --when status>=500", "add --input csv or --input jsonl"),
        ("--input jsonl --when status", "--when takes a column"),
        ("--input jsonl --when a=1 --bin ms=5,1", "must rise"),
        ("--input jsonl --when a=1 --bin ms", "latency=100,500"),
        ("--input jsonl", "say what to explain"),
    ],
)
def test_usage_errors(words, message):
    assert message in error_of(f"explain {words}", LOG, status=2)


@pytest.mark.parametrize(
    ("other", "message"),
    [("--when status=200", "--when status>=500"), ("--when status>=500 --against previous", "--against")],
)
def test_a_state_is_refused_for_another_question(other, message):
    Path("log.jsonl").write_text(LOG)
    run("explain log.jsonl --window 100 --when status>=500 --state s")
    assert message in error_of(f"explain log.jsonl --window 100 --state s {other}")
    assert "100 (first=4701" in run("inspect s").stdout


def test_too_many_candidates_withhold_the_report_and_the_advice_works():
    words = "explain --input jsonl --when status>=500 --time-column ts --max-itemsets 20"
    assert "a lower --max-size" in run(words, LOG, status=3).stderr
    assert "host=h1 (" in run(f"{words} --max-size 1", LOG).stdout
