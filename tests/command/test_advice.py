"""A message's remedy is followed word for word, and must lead to the right answer."""

import gzip
import re
import shlex
import subprocess
from pathlib import Path

import oracle
import pytest
from helpers import error_of, final, mined

BASKETS = [["tea", "milk"], ["milk", "jam"], ["tea", "jam"], ["tea", "milk"]]
NUMBERS = [["5", "9"], ["9", "7"], ["5", "7"], ["5", "9"]]


def answer(baskets):
    return {" ".join(items): count for items, count in oracle.counts(baskets).items()}


def by_item(line, baskets=BASKETS):
    return "".join(line.format(n=n, item=item) + "\n" for n, items in enumerate(baskets, 101) for item in items)


def by_basket(line, between, baskets=BASKETS):
    return "".join(line.format(n=n, items=between.join(items)) + "\n" for n, items in enumerate(baskets, 1))


@pytest.mark.parametrize(
    ("name", "text", "options", "remedies", "baskets"),
    [
        (
            "a.csv",
            "tid,items\n" + by_basket('{n},"{items}"', ","),
            "--id-column tid --item-column items",
            ["--item-separator ','"],
            BASKETS,
        ),
        (
            "a.csv",
            "tid,items\n" + by_basket('{n},"{items}"', ","),
            "",
            ["--header", "--skip-columns 1", "--item-separator ','"],
            BASKETS,
        ),
        ("a.csv", by_basket('"{items}"', ","), "", ["--item-separator ','"], BASKETS),
        (
            "a.csv",
            by_basket("x{n},{items}", "|"),
            "--separator ,",
            ["--skip-columns 1", "--item-separator '|'"],
            BASKETS,
        ),
        ("a.jsonl", by_basket('{{"v":"{items}"}}', ";"), "--item-column v", ["--item-separator ';'"], BASKETS),
        ("a.csv", '"a, b"\n"c, d"\n', "", ["--item-separator none"], [["a, b"], ["c, d"]]),
        ("a.csv", by_item("{item},{n}"), "", ["--id-column 2 --item-column 1"], BASKETS),
        ("a.csv", by_item("{n},{item},2.50"), "", ["--id-column 1 --item-column 2"], BASKETS),
        ("a.csv", by_basket("{items},{n}", ","), "", ["--skip-columns 3"], BASKETS),
        (
            "a.txt",
            by_item("{n} {item}"),
            "",
            ["--input csv --separator ' ' --no-header --id-column 1 --item-column 2"],
            BASKETS,
        ),
        (
            "a.txt",
            by_item("{n}\t{item}", NUMBERS),
            "",
            ["--input csv --separator tab --no-header --id-column 1 --item-column 2"],
            NUMBERS,
        ),
        (
            "a.data",
            by_item("{n:10} {n:10} {item:>10}", NUMBERS),
            "",
            ["--input csv --separator ' ' --no-header --id-column 1,2 --item-column 3"],
            NUMBERS,
        ),
        ("a.txt", by_basket("{n} {n} 2 {items}", " ", NUMBERS), "", ["--input ibm"], NUMBERS),
        ("a.csv", "id,tea,jam\n1,2,0\n2,1,1\n", "--one-hot", ["--skip-columns"], [["tea"], ["tea", "jam"]]),
        ("a.txt", by_basket("{items}", " ").encode("utf-16"), "--on-error skip", ["--encoding utf-16"], BASKETS),
        ("a.txt", by_basket("{items}", " ").encode("utf-16-be"), "", ["--encoding utf-16-be"], BASKETS),
    ],
)
def test_advised_options(name, text, options, remedies, baskets):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    words = [name, "--min-count", "1", *options.split()]
    for remedy in remedies:
        assert remedy in error_of(["mine", *words])
        words += [*shlex.split(remedy), "id"] if remedy == "--skip-columns" else shlex.split(remedy)
    assert final(words) == answer(baskets)


@pytest.mark.parametrize(
    ("name", "text", "named", "options", "baskets"),
    [
        ("a.txt", by_basket("{items}:9:4 5", " ", NUMBERS), "SPMF", "", NUMBERS),
        ("a.txt", by_basket("{items}|{n}", " ", NUMBERS), "SPMF", "", NUMBERS),
        ("a.txt", "5 9 -1 9 7 -1 -2\n5 7 -1 5 9 -1 -2\n", "SPMF", "", NUMBERS),
        ("a.basket", by_basket("{items}", "=2, "), "Orange", "--input csv", BASKETS),
        ("a.txt", gzip.compress(by_basket("{items}", " ").encode(), mtime=0), "gzip", "", BASKETS),
    ],
)
def test_advised_commands(name, text, named, options, baskets):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    message = error_of(f"mine {name} --top 1")
    assert named in message
    command = re.search(r"cut -d\S+ -f1|sed (-E )?'[^']*'|gzip -dc", message)[0]
    converted = subprocess.check_output(f"{command} < {name}", shell=True)
    assert final(["--min-count", "1", *shlex.split(options)], converted) == answer(baskets)


@pytest.mark.parametrize(
    ("dates", "choice", "end"),
    [
        ("17/06/09 17/06/10 17/06/11", 0, "2017-06-11"),
        ("04/03/2024 05/03/2024", 0, "2024-03-05"),
        ("04/03/24 04/05/24", 1, "2024-04-05"),
    ],
)
def test_advised_time_formats(dates, choice, end):
    Path("a.csv").write_text("when,v\n" + "".join(f"{date} 10:00,a\n" for date in dates.split()))
    words = "a.csv --time-column when --item-column v --window 30d --top 1"
    pattern = re.findall(r"'(%.*?)'", error_of(f"mine {words}"))[choice]
    (report,) = mined(f"{words} --time-format {pattern}")
    assert (report["end"][:10], report["size"]) == (end, len(dates.split()))


def test_a_date_is_settled_by_a_row_far_ahead_or_in_the_next_file():
    Path("one").write_text("04/03/2024 a\n" * 100_000)
    Path("two").write_text("13/03/2024 b\n")
    Path("both").write_text(Path("one").read_text() + Path("two").read_text())
    for inputs in ("both", "one two", "both --state state"):
        assert final(f"{inputs} --time-column 1 --window 10d --min-count 1") == {"a": 100_000, "b": 1}


@pytest.mark.parametrize("with_times", [True, False])
def test_rows_sorted_by_item_are_not_split_into_more_orders(with_times):
    rows = sorted(by_item("{item},{n},{n}").splitlines())
    words = "--input csv --id-column id --item-column v --window 2 --min-count 1" + " --time-column t" * with_times
    assert "sort the rows by id" in error_of(f"mine {words}", "\n".join(["v,id,t", *rows]))
    assert final(words, "\n".join(["v,id,t", *sorted(rows, key=lambda row: row.split(",")[1])])) == answer(BASKETS[2:])


def test_an_id_may_be_used_again_later():
    text = "id,t,v\n1,1,a\n1,1,b\n2,2,a\n3,3,c\n1,9,b\n"
    assert final("--input csv --id-column id --item-column v --time-column t --window 2 --min-count 1", text) == {
        "b": 1,
        "c": 1,
    }


@pytest.mark.parametrize("options", ["", "--every 1", "--state state"])
def test_newest_first_rows_are_not_taken_for_the_latest(options):
    rows = [f"2024-05-{day},{item}\n" for day, item in ((14, "d"), (13, "c"), (12, "b"), (11, "a"))]
    words = f"a.csv --time-column When --item-column v --window 2 --min-count 1 {options}"
    Path("a.csv").write_text("".join(["When,v\n", *rows]))
    assert "sort it by time" in error_of(f"mine {words}")
    Path("a.csv").write_text("".join(["When,v\n", *sorted(rows)]))
    assert final(words) == {"c": 1, "d": 1}
