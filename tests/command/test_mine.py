import bz2
import csv
import gzip
import json
import lzma
import os
import resource
from collections import Counter, defaultdict
from compression import zstd
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

import pytest
from helpers import PAPER, counted, error_of, final, mined, run, shared

LONG_BASKET = " ".join(map(str, range(28)))


def lines(text):
    return text.replace("/", "\n")


def test_the_papers_example_as_text():
    assert run("mine --window 3 --support 0.6 --every 1 --sort count --target closed", PAPER).stdout == (
        "# report=1 first=1 last=3 size=3 min_count=2\nc (3)\na c (2)\nb c e (2)\n\n"
        "# report=2 first=2 last=4 size=3 min_count=2\nb e (3)\nb c e (2)\n\n"
    )
    assert run("mine --window 3 --support 0.6 --every 1 --changes", PAPER).stdout.endswith(
        "# report=2 first=2 last=4 size=3 min_count=2\n- a (1)\n- a c (1)\n\n"
    )


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a b/" * 7 + "c/" * 18, "--support 0.28", {"a": 7, "b": 7, "a b": 7, "c": 18}),
        ("a a b/b", "--min-count 2", {"b": 2}),
        ("a b c/a b c", "--min-count 1 --target closed", {"a b c": 2}),
        (
            "a b c d",
            "--min-count 1",
            {" ".join(part): 1 for size in range(1, 5) for part in combinations("abcd", size)},
        ),
        ("a b c/a b c/a b", "--min-count 2 --max-size 2 --target closed", {"a b": 3}),
        ("a b c/a b c/a b", "--min-count 2 --max-size 2 --target maximal", {}),
        (LONG_BASKET, "--min-count 1 --target closed", {LONG_BASKET: 1}),
        (LONG_BASKET, "--top 5", dict.fromkeys("01234", 1)),
        ("a,b,,/a,,,", "--min-count 2 --input csv", {"a": 2}),
        ("a/b", "--min-count 2 --target maximal", {}),
        (
            "A,B/a,b/b,a",
            "--min-count 1 --input csv --columns A,B --max-size 1",
            dict.fromkeys(["A=a", "A=b", "B=a", "B=b"], 1),
        ),
        ("a b/a b/c/c", "--window 2 --min-count 2", {"c": 2}),
        ("A b/a c", "--min-count 1 --ignore-case --with A --exclude c", {"a": 2, "a b": 1}),
    ],
)
def test_cases_that_other_miners_get_wrong(text, options, expected):
    assert final(options, lines(text)) == expected


@pytest.mark.parametrize("target", ["all", "maximal"])
def test_rules_exactly_on_the_confidence(target):
    (report,) = mined(
        f"--min-count 3 --rules --min-confidence 0.75 --sort items --target {target}", lines("a b/a b/a b/a/c")
    )
    assert [list(rule.values()) for rule in report["rules"]] == [
        [["a"], ["b"], 3, 0.6, 0.75, 1.25, 0.12, 1.6],
        [["b"], ["a"], 3, 0.6, 1.0, 1.25, 0.12, None],
    ]


def test_top_rules_go_by_lift_with_a_threshold_and_by_count_without():
    text = lines("a b/a b/a b/a b/c d/c d")
    assert {rule["lift"] for rule in mined("--min-count 2 --rules --top 2", text)[0]["rules"]} == {3.0}
    assert [rule["count"] for rule in mined("--rules --top 3", text)[0]["rules"]] == [4, 4, 2]
    assert [rule["count"] for rule in mined("--rules --top 1 --min-lift 2", text)[0]["rules"]] == [2]


def test_a_filter_that_matches_nothing_is_pointed_out():
    assert "holds 'Tea'" in run("mine --top 1 --with Tea", "tea").stderr
    assert "--where" in run("mine --top 1 --input csv --columns a --where b=X", "a,b\n1,x").stderr


@pytest.mark.parametrize("schedule", ["--window 2s --every 1s", "--window 2s --every 2", "--window 2 --every 2s"])
def test_a_newest_first_file_is_refused_on_any_schedule_that_uses_time(schedule):
    Path("data").write_text("".join(f"{time} a\n" for time in range(20, 0, -1)))
    assert "unsorted" in error_of(f"mine data --time-column 1 --top 1 {schedule}")


def test_a_withheld_report_keeps_its_number_and_the_stream_goes_on():
    done = run("mine --window 1 --every 1 --min-count 1", f"{LONG_BASKET}\na\n", status=3)
    assert done.stdout == (
        "# report=1 first=1 last=1 size=1 min_count=1 withheld=true\n\n"
        "# report=2 first=2 last=2 size=1 min_count=1\na (1)\n\n"
    )
    assert "--target closed" in done.stderr
    assert mined("--min-count 1", LONG_BASKET, status=3)[0]["withheld"] is True
    run("mine --window 1 --every 1 --min-count 1 -o out.txt", f"a\n{LONG_BASKET}\n", status=3)
    assert "a (1)" in Path("out.txt").read_text()


def test_empty_input_gives_one_empty_report():
    assert run("mine --support 1%").stdout == "# report=1 first=0 last=0 size=0 min_count=1\n\n"


def test_compressed_files_in_order():
    for name, module in (("a.dat.gz", gzip), ("b.bz2", bz2), ("c.csv.xz", lzma)):
        Path(name).write_bytes(module.compress(name[0].encode()))
    assert final("a.dat.gz - b.bz2 c.csv.xz --window 3 --min-count 1", "d") == {"d": 1, "b": 1, "c": 1}


@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_every_stream_of_a_compressed_file_is_read_or_it_is_an_error(extension, module):
    first, second, path = module.compress(b"a\n" * 300_000), module.compress(b"b\n" * 99), Path(f"data.{extension}")
    path.write_bytes(first + bytes(4) + second + bytes(4))
    assert final(f"{path} --min-count 1") == {"a": 300_000, "b": 99}
    for damaged in (b"?" + second[1:], second[:11] + b"???" + second[14:], second[:-3]):
        path.write_bytes(first + damaged)
        assert "compressed" in error_of(f"mine {path} --min-count 1")


def test_time_zones_need_no_database_from_the_system():
    options = "mine --top 1 --time-column 1 --window 1d --timezone Europe/London"
    assert "+01:00" in run(options, "2024-07-01T12:00 a", env=os.environ | {"PYTHONTZPATH": ""}).stdout


@pytest.mark.parametrize("extra", ["", "--changes --target closed", "--top 50", "--rules --max-size 3"])
def test_the_same_bytes_from_a_file_or_a_pipe_on_any_number_of_threads(extra):
    run("gen T8.I4.D12K -o data")
    options = f"mine --window 5K --every 900 --support 0.4% {extra}"
    outputs = {run(f"{options} data --threads {threads}").stdout for threads in (1, 2, 9)}
    assert outputs == {run(options, Path("data").read_bytes()).stdout}
    assert outputs.pop().count("# report") == 9


def test_the_three_forms_of_output_file():
    options = "mine --window 3 --every 1 --min-count 3"
    run(f"{options} -o latest.jsonl", PAPER)
    assert json.loads(Path("latest.jsonl").read_text())["report"] == 2
    run(f"{options} -o out/{{report}}.spmf", PAPER)
    assert sorted(os.listdir("out")) == ["1.spmf", "2.spmf"]
    assert "c #SUP: 3" in Path("out/1.spmf").read_text()
    for _ in range(2):
        run(f"{options} -o all.csv --append", PAPER)
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert [row["report"] for row in rows] == list("12221222")
    assert "other columns" in error_of(f"{options} -o all.csv --append --rules", PAPER)


def test_replacing_a_file_keeps_its_link_and_permissions():
    Path("real").touch(0o600)
    os.symlink("real", "link")
    run("mine --top 1 -o link", "a")
    assert (Path("link").is_symlink(), os.stat("real").st_mode & 0o777) == (True, 0o600)
    assert "a (1)" in Path("real").read_text()


def test_a_report_that_does_not_fit_on_the_disk_leaves_no_part():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    for form in ("--append", ""):
        error_of(f"mine --window 1 --every 1 --min-count 1 -o out {form}", "a\na b c d e f g\n", preexec_fn=small_disk)
        assert Path("out").read_text() == "# report=1 first=1 last=1 size=1 min_count=1\na (1)\n\n"
    assert os.listdir() == ["out"]


def test_bad_input_and_output():
    Path("cut.gz").write_bytes(gzip.compress(os.urandom(999).hex().encode())[:-200])
    Path("plain.xz").write_text("a b\n" * 9)
    assert "nothing.dat: No such file" in error_of("mine --top 1 - nothing.dat", "a")
    assert ".: Is a directory" in error_of("mine --top 1 .")
    assert "cut.gz: the compressed file is cut off" in error_of("mine --top 1 cut.gz")
    assert "plain.xz: cannot be decompressed" in error_of("mine --top 1 plain.xz")
    assert "stdin, line 2: it holds NUL" in error_of("mine --top 1", b"a\n\0\1\2")
    assert "no/file: No such file" in error_of("mine --top 1 -o no/file")
    assert "\\u001b" in error_of(["mine", "--top", "1", "\x1b[2J"])
    with open("/dev/full", "wb") as full:
        assert "No space left" in error_of("mine --top 1", "a", stdout=full)
        assert "No space left" in error_of("gen D9", stdout=full)


def test_the_line_limit():
    longest = b"ab " * ((16 << 20) // 3) + b"c"
    assert final("--min-count 1 --max-size 1", longest) == {"ab": 1, "c": 1}
    assert "line 2: the line is longer than 16 MiB" in error_of("mine --top 1", b"a\n" + longest + b"d\n")
    done = run("mine --top 9 --on-error skip", b"a\n" + longest * 3 + b"\r\na\n")
    assert "a (2)\n\n" in done.stdout
    assert "skipped 1 bad line" in done.stderr


def test_a_quote_that_never_closes_is_given_up_at_the_limit():
    Path("data.csv").write_text('a\n"b\n' + f"{'c' * 999},d\n" * 20_000)
    assert "line 2: a quote opens here" in error_of("mine data.csv --top 1")
    assert final("data.csv --top 1 --on-error skip --exclude c*") == {"d": 20_000}


def test_reports_before_a_bad_line_are_printed():
    assert [report["last"] for report in mined("--every 1 --top 1", b"a\nb\n\xff\nc\n", status=1)] == [1, 2]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("", "--support, --min-count or --top"),
        ("--support 5", "--support 5% or --min-count 5"),
        ("--top 1 --window 15x", "15m"),
        ("--top 1 --window 0", "--window"),
        ("--top 1 --every 0", "--every"),
        ("--top 1 --windw 5", "--window"),
        ("--top 1 --window 15m data", "--time-column"),
        ("--top 1 --window 90s --unit 1m", "whole number"),
        ("--top 1 --min-lift 2", "--rules"),
        ("--top 1 --columns a", "--input csv"),
        ("--top 1 --timezone Mars/Base", "time zone"),
        ("--top 1 --encoding hex", "encoding"),
        ("--top 1 --input csv --where x", "--where"),
        ("--top 1 --input csv --where x>$7", "one number"),
        ("--top 1 data -o data", "different files"),
        ("--top 1 -o out.xlsx", "NAME.csv"),
        ("--top 1 -o out.xml", "--format"),
        ("--top 1 --input csv --where x>'$1,200'", "'x>1200'"),
        ("--top 1 --adaptive", "--window"),
        ("--top 1 --live", "terminal"),
    ],
)
def test_bad_usage_says_what_to_type(options, advice):
    Path("data").write_text("a\n")
    assert advice in error_of(f"mine {options}", status=2)


def test_the_papers_time_units():
    data = run("gen --units 20,40,0,10,30,50,5").stdout
    found = mined("--time-column 1 --window 5s --every 1s --support 10%", data)
    assert [(report["size"], report["min_count"]) for report in found] == [(100, 10), (130, 13), (95, 10)]
    assert (found[0]["start"], found[0]["end"]) == ("1970-01-01T00:00:01+00:00", "1970-01-01T00:00:06+00:00")


def test_an_unsorted_file_stops_a_scheduled_run_but_not_a_pipe_or_a_single_report():
    text, options = "1 a\n9 b\n2 c\n9 d\n", "mine --time-column 1 --window 2s --min-count 1"
    Path("data").write_text(text)
    assert "data, line 3" in error_of(f"{options} --every 1s data")
    assert "late=1" in run(f"{options} --every 1s", text).stderr
    assert "size=2" in run(f"{options} data").stdout


def test_groceries_needs_only_a_threshold():
    with shared("groceries.csv").open() as file:
        rows = [sorted({cell.strip() for cell in row}) for row in csv.reader(file)]
    counts = Counter(part for row in rows for size in (1, 2, 3) for part in combinations(row, size))
    (report,) = mined([shared("groceries.csv"), "--support", "1%"])
    assert (report["size"], counted(report)) == (9835, {part: count for part, count in counts.items() if count >= 99})


def test_online_retail_equals_an_independent_computation():
    path, invoices, times = shared("online-retail-2010-12.csv.gz"), defaultdict(set), {}
    with gzip.open(path, "rt", newline="") as file:
        for row in csv.DictReader(file):
            if int(row["Quantity"]) > 0 and row["Description"].strip():
                invoices[row["InvoiceNo"]].add(row["Description"].strip())
                times.setdefault(row["InvoiceNo"], datetime.fromisoformat(row["InvoiceDate"] + "Z"))
    options = "--id-column InvoiceNo --item-column Description --time-column InvoiceDate --window 7d --every 1d"
    found = mined([path, *options.split(), "--where", "Quantity>0", "--support", "2%", "--max-size", "3"])
    assert [report["end"][8:10] for report in found] == [f"{day:02}" for day in (*range(8, 24), 23)]
    for report in found[::4]:
        end = datetime.fromisoformat(report["end"])
        held = [items for key, items in invoices.items() if end - timedelta(7) <= times[key] < end]
        holders = defaultdict(set)
        for number, items in enumerate(held):
            for item in items:
                holders[item].add(number)
        least = -(-len(held) // 50)
        singles = level = {(item,): rows for item, rows in holders.items() if len(rows) >= least}
        expected = dict(level)
        for _ in range(2):
            larger = (
                (part + item, rows & more)
                for part, rows in level.items()
                for item, more in singles.items()
                if item[0] > part[-1]
            )
            expected |= (level := {part: rows for part, rows in larger if len(rows) >= least})
        assert report["size"] == len(held)
        assert counted(report) == {part: len(rows) for part, rows in expected.items()}


def test_backticks_in_a_name_are_not_taken_for_an_option():
    assert "`a_b`.dat: No such file" in run("mine `a_b`.dat --top 1", status=1).stderr
    assert "'`order`'" in run("mine --input csv --columns item --top 1", "`order`,sku\n1,tea\n", status=1).stderr
