import csv
import json
import os
import pickle
from pathlib import Path

import pytest
from helpers import append, compiled_only, counted, error_of, mined, run

import mfistream
from mfistream import Job, MfistreamError, Query, TimeWindow, TransactionWindow, reports
from mfistream.engine import keyed

ROWS = "--input csv --item-column v --by k --min-count 1"


def brief(found):
    return [
        (*report["key"].values(), report["report"], " ".join(sorted(map("".join, counted(report))))) for report in found
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x a b\ny b\nx a\n", "--by 1"),
        ("a x b\nb y\na x\n", "--by 2"),
        ("x 1 2 a b\ny 1 1 b\nx 2 1 a\n", "--input ibm --by 1"),
        ("x,a,b\n y ,b\nx,a\n", "--input csv --by 1"),
        ("K,v\nx,a|b\nY,b\nX,a\n", "--input csv --by k --item-column v --item-separator | --ignore-case"),
        ("k,a,b\nx,1,1\ny,0,1\nx,1,0\n", "--input csv --by k --one-hot"),
        ("id,k,v\n1,x,a\n1,,b\n1,y,b\n2,x,a\n", "--input csv --by k --id-column id --item-column v"),
        ("id,k,v\n1,x,a\n1,y,b\n2,x,a\n1,x,b\n", "--input csv --by k --id-column id --item-column v"),
        ('["x","a","b"]\n["y","b"]\n["x","a"]\n', "--input jsonl --by 1"),
        (
            '{"m":{"k":"x"},"v":["a","b"]}\n{"m":{"k":"y"},"v":"b"}\n{"m":{"k":"x"},"v":"a"}\n',
            "--input jsonl --by m.k --item-column v",
        ),
    ],
)
def test_every_format_has_keys_which_are_not_items(text, options):
    found = mined(f"{options} --min-count 1", text)
    assert [(*report["key"].values(), counted(report)) for report in found] == [
        ("x", {("a",): 2, ("b",): 1, ("a", "b"): 1}),
        ("y", {("b",): 1}),
    ]


@pytest.mark.parametrize("columns", ["*", "a,k"])
@pytest.mark.parametrize(("text", "form"), [("k,j,a\nx,,1\n", "csv"), ('{"k":"x","a":1}\n', "jsonl")])
def test_several_columns_make_a_key_and_a_missing_value_is_empty(text, form, columns):
    (report,) = mined(f"--input {form} --by k,j --columns {columns} --top 9", text)
    assert (report["key"], counted(report)) == ({"k": "x", "j": ""}, {("a=1",): 1})


def test_keys_come_in_order_and_a_quiet_one_empties_once_and_is_forgotten():
    text = "t,k,v\n0,b,p\n0,10,p\n1,9,p\n2,b,q\n4,b,r\n6,b,s\n6,9,t\n"
    assert brief(mined(f"{ROWS} --time-column t --window 2s --every 2s", text)) == [
        *(("9", 1, "p"), ("10", 1, "p"), ("b", 1, "p")),
        *(("9", 2, ""), ("10", 2, ""), ("b", 2, "q")),
        ("b", 3, "r"),
        *(("9", 1, "t"), ("b", 4, "s")),
    ]


def test_a_late_transaction_counts_against_its_own_key():
    found = mined(f"{ROWS} --time-column t --window 4s --every 2s", "t,k,v\n0,a,p\n4,a,p\n4,b,p\n3,b,p\n")
    assert [(report["key"]["k"], report["late"], report["size"]) for report in found[-2:]] == [("a", 0, 1), ("b", 1, 2)]


def test_one_file_holds_every_keys_latest_report_from_run_to_run():
    def latest():
        return brief(map(json.loads, Path("out.jsonl").read_text().splitlines()))

    words = f"mine log {ROWS} --window 1 --every 1 --state state -o out.jsonl"
    append("k,v\nx,a\ny,b\nx,c\n")
    run(words)
    assert latest() == [("x", 2, "c"), ("y", 1, "b")]
    append("w,d\n")
    append(b"\xff\n")
    error_of(words)
    assert latest() == [("w", 1, "d"), ("x", 2, "c"), ("y", 1, "b")]


def test_with_no_keys_the_file_is_not_left_as_another_run_made_it():
    run("mine --by 1 --top 1 -o out", "x a")
    run("mine --by 1 --top 1 -o out")
    assert Path("out").read_text() == ""


def test_no_key_leaves_its_folder_or_takes_anothers_file():
    values = ["..", ".", "../up", "a/b", "a%2Fb", "", "%", "-rf", "a,b", "{report}", "x" * 300, "x" * 301, "é\x1b"]
    text = "".join(json.dumps({"k": value, "v": "a"}) + "\n" for value in values)
    run("mine --input jsonl --by k --item-column v --top 1 -o out/{key}/{report}.jsonl", text)
    assert os.listdir() == ["out"]
    assert sorted(json.loads(path.read_text())["key"]["k"] for path in Path("out").glob("[!.-]*/1.jsonl")) == sorted(
        value.strip("\x1b") for value in values
    )


def test_a_key_that_comes_back_overwrites_none_of_its_files():
    words = f"mine log {ROWS} --time-column t --window 10s --every 10s --state state -o out/{{key}}/{{report}}.jsonl"
    for text in ("k,t,v\na,0,x\nb,25,x\n", "a,35,y\nb,45,x\n"):
        append(text)
        run(words)
    found = [json.loads(Path(f"out/a/{number}.jsonl").read_text()) for number in (1, 2, 3, 4)]
    assert brief(found) == [("a", 1, "x"), ("a", 2, ""), ("a", 3, "y"), ("a", 4, "")]


@pytest.mark.parametrize("by", ["", "--by 2"])
def test_a_final_report_that_falls_on_the_grid_is_appended_once(by):
    for text in ("0 k x\n9 k y\n", "12 k z\n"):
        append(text)
        run(f"mine log {by} --time-column 1 --window 10s --every 10s --top 1 --state state -o out.jsonl --append")
    assert [json.loads(line)["end"][17:19] for line in Path("out.jsonl").read_text().splitlines()] == ["10", "13"]


def test_a_key_cannot_name_the_input():
    append("k,v\nsales,a\n", "sales.csv")
    assert "is the input" in error_of(f"mine sales.csv {ROWS} -o {{key}}.csv")
    assert Path("sales.csv").read_text() == "k,v\nsales,a\n"


def test_each_format_names_the_key_as_text():
    text, words = 'count,v\n"=1+1;@a ""b""",a\n', "mine --input csv --by count --item-column v --top 1 --format"
    assert run(f"{words} fimi", text).stdout.startswith(
        '# report=1 first=1 last=1 size=1 min_count=1 key={"count":"=1+1;@a \\"b\\""}\n'
    )
    (row,) = csv.DictReader(run(f"{words} csv", text).stdout.splitlines())
    assert (row["key.count"], row["count"]) == ("'=1+1;'@a \"b\"", "1")
    assert 'Report 1 · count==1+1;@a "b" · 1 transactions' in run(f"{words} table", text).stdout


def test_a_small_key_is_told_to_add_a_count():
    text, words = "x a\n" * 200 + "y " + " ".join(map(str, range(30))) + "\n", "mine --by 1 --support 5%"
    assert "of 1=y is withheld" in (notice := run(words, text, status=3).stderr)
    assert "adding a --min-count" in notice
    assert "add --min-count beside --support" in run(f"{words} --max-size 1", text).stderr
    assert [(report["min_count"], len(report["itemsets"])) for report in mined(f"{words[5:]} --min-count 5", text)] == [
        (10, 1),
        (5, 0),
    ]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--by 1 --window 9 --adaptive", "--adaptive"),
        ("--by Store", "--input csv"),
        ("-o {key}.csv", "needs --by"),
        ("--by 1 -o {report}.csv", "{key}/{report}"),
        ("--by 1 -o {key}{report}.csv", "{key}/{report}"),
        ("--by 1 -o {key}.csv --append", "drop either"),
        ("--input csv --by v --item-column v", "not items"),
        ("--input csv --by v --columns v", "not items"),
    ],
)
def test_bad_usage(options, advice):
    assert advice in error_of(f"mine --top 1 {options}", status=2)


def test_a_state_is_refused_with_other_keys():
    run("mine --by 1 --top 1 --state state", "x a")
    assert "--by 1, not unset" in error_of("mine --top 1 --state state")
    assert "--by 1, not 2" in error_of("mine --by 2 --top 1 --state state")


@compiled_only
def test_over_a_million_live_keys_is_taken_for_an_id():
    assert "Is 1 an id?" in error_of("mine --by 1 --top 1", "".join(f"{key} a\n" for key in range(1_100_000)))


@pytest.mark.parametrize("every", [None, 1, "20s"])
def test_keys_that_come_and_go_are_forgotten(every, monkeypatch):
    monkeypatch.setattr(keyed, "_MOST_QUIET_KEYS", 30)
    monkeypatch.setattr(keyed, "_SWEEP_EVERY", 16)
    Path("data").write_text("".join(f"{time} k{time} a\n" for time in range(400)))
    job = Job.of("data", by=2, time_column=1, window="5s", every=every, min_count=1, changes=True, state="state")
    signs = {}
    for report in mfistream.run(job):
        signs[report.key["2"]] = signs.get(report.key["2"], "") + "".join(sign for sign, *_ in report)
    assert [key for key, each in signs.items() if each != "+-"] == [f"k{time}" for time in range(395, 400)]
    assert 5 <= mfistream.load("state").known < 30 + 16 + 5


def test_by_on_any_iterable():
    pairs = [("x", "ab"), (None, "b"), ("x", "a")]
    found = list(reports(iter(pairs), TransactionWindow(1), Query(min_count=1), every=1, by="k"))
    assert [(report.key, report.number, len(report)) for report in found] == [
        ({"k": "x"}, 1, 3),
        ({"k": ""}, 1, 1),
        ({"k": "x"}, 2, 1),
    ]
    (report,) = reports([(("x", 7), 5, "a")], TimeWindow("2s"), Query(top=1), timed=True, by="k,j")
    assert (report.key, report.window.size) == ({"k": "x", "j": "7"}, 1)
    with pytest.raises(MfistreamError, match="one value for each"):
        list(reports(pairs, TransactionWindow(1), Query(top=1), by="k,j"))
    for wrong in (["milk", "tea"], ("x", ["a"], "more")):
        with pytest.raises(MfistreamError, match=r"\(key, items\)"):
            list(reports([wrong], TransactionWindow(1), Query(top=1), by="k"))


@pytest.mark.parametrize(
    "options", [{"output": "x"}, {"by": len}, {"window": "5x"}, {"lateness": "1s"}, {"min_lift": 2}]
)
def test_a_job_is_checked_as_it_is_made(options):
    with pytest.raises(MfistreamError, match=next(iter(options))):
        Job.of("data", top=1, **options)


def test_inspect_mines_what_is_saved():
    run("mine --by 1 --window 2 --top 1 --state state", "x a\nx a b\nx a b\ny c\n")
    before, words = Path("state").read_bytes(), "inspect state --format jsonl"
    assert brief(map(json.loads, run(f"{words} --support 1 --target closed").stdout.splitlines())) == [
        ("x", 1, "ab"),
        ("y", 1, "c"),
    ]
    assert brief([json.loads(run(f"{words} --top 1 --key y").stdout)]) == [("y", 1, "c")]
    assert run("inspect state --key x --count a --bits b").stdout == "11\n2\n"
    assert "2 by 1\nkey           1=x: 2 transactions" in run("inspect state").stdout
    assert Path("state").read_bytes() == before
    assert pickle.loads(pickle.dumps(mfistream.load("state"))).of("x").items() == {"a": 2, "b": 2}
    window = mfistream.load("state")
    assert [len(window.of(key)) for key in window.keys()] == [2, 1]  # noqa: SIM118
    with pytest.raises(MfistreamError, match="need keys"):
        window.add(["a"])
