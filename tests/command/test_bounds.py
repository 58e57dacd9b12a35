"""Inputs that could take hours or gigabytes, under caps on memory and on CPU time."""

import json
import random
import re
import resource
from pathlib import Path

import pytest
from helpers import compiled_only, counted, run, shared

pytestmark = compiled_only
PAIRS = [[1, 2]] * 50


def write(rows):
    Path("data").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def each_lacking_one(items):
    return ([item for item in range(items) if item != gap] for gap in range(items))


def samples(rows, length, items):
    chance = random.Random(0)
    return [chance.sample(range(items), length) for _ in range(rows)]


def capped(words, status=0):
    def cap_cpu():
        resource.setrlimit(resource.RLIMIT_CPU, (40, 40))

    return run(f"mine {words} --max-memory 1G --threads 2 --format jsonl", status=status, preexec_fn=cap_cpu)


def reports(words):
    return list(map(json.loads, capped(words).stdout.splitlines()))


def itemsets(words):
    (report,) = reports(words)
    return {tuple(map(int, items)): count for items, count in counted(report).items()}


def notice(words):
    return capped(words, status=3).stderr


def test_the_top_pairs_of_a_long_line():
    write([range(300_000), *PAIRS])
    expected = [((1, 2), 51), *(((0, item), 1) for item in range(1, 10))]
    assert list(itemsets("data --top 10 --min-size 2").items()) == expected


def test_the_top_pairs_of_a_long_line_with_no_twins():
    write([range(8000), *([item] for item in range(8000))])
    assert itemsets("data --top 10 --min-size 2") == {(0, item): 1 for item in range(1, 11)}


def test_the_top_rules_of_a_long_line():
    write([range(30_000), *PAIRS])
    (report,) = reports("data --top 10 --min-size 3 --rules")
    assert [rule["count"] for rule in report["rules"]] == [1] * 10


def test_the_single_items_of_long_lines():
    write([range(200_000), range(100_000)])
    assert itemsets("data --min-count 1 --max-size 1") == {(item,): 1 + (item < 100_000) for item in range(200_000)}


def test_the_closed_itemsets_of_a_long_line():
    write([range(300_000), *PAIRS])
    assert itemsets("data --min-count 1 --target closed") == {(1, 2): 51, tuple(range(300_000)): 1}
    changes = reports("data --min-count 1 --target closed --changes --every 1 --window 20")
    assert [(len(report["entered"]), len(report["left"])) for report in changes] == [(2, 0), (0, 1)]


def test_the_maximal_itemsets_of_long_lines_that_interleave():
    rows = samples(5, 70_000, 100_000)
    write(rows)
    assert itemsets("data --min-count 1 --target maximal") == {tuple(sorted(row)): 1 for row in rows}


def test_a_deep_search_fits_a_small_stack():
    write(each_lacking_one(4000))
    assert "memory" in notice("data --min-count 1 --target closed --max-itemsets 100000")
    capped("data --min-count 1 --target maximal --max-itemsets 4000 -o out")
    assert Path("out").read_bytes().count(b'"count":1') == 4000
    assert "3,999 itemsets;" in notice("data --min-count 1 --target maximal --max-itemsets 3999")


def test_changes_give_way_to_mining_where_following_would_blow_up():
    write([*[range(300)] * 2, *each_lacking_one(300), range(300), *[["x"]] * 2])
    words = "data --min-count 1 --target maximal --changes --every 1 --window 302"
    assert [(report["last"], len(report["entered"])) for report in reports(words)] == [(302, 1), (304, 1)]


@pytest.mark.parametrize("rows", [[range(7000)] * 5, samples(5, 7000, 10_000)], ids=["equal", "random"])
def test_too_many_pairs_are_withheld(rows):
    write(rows)
    assert "more than 20,000,000 itemsets;" in notice("data --min-count 2 --max-size 2")


def test_few_but_long_itemsets_are_withheld_for_their_memory():
    write([range(30_000)])
    assert "memory" in notice("data --min-count 1 --min-size 29999 --max-itemsets 1M")


def test_a_search_that_finds_nothing_is_withheld_for_its_work():
    write(samples(400, 60, 90))
    assert "work" in notice("data --min-count 8 --target maximal --min-size 40 --max-itemsets 1")


def test_the_top_rules_of_dense_data():
    (report,) = reports(f"{shared('mushroom.dat.gz')} --support 5% --rules --top 10")
    assert [(rule["count"], round(rule["lift"], 3)) for rule in report["rules"]] == [(480, 16.379)] * 10
    assert [len(rule["antecedent"] + rule["consequent"]) for rule in report["rules"]] == [6] * 4 + [7] * 6
    (report,) = reports(f"{shared('chess.dat.gz')} --top 10 --rules --min-lift 1.5")
    assert [rule["lift"] >= 1.5 for rule in report["rules"]] == [True] * 10


@pytest.mark.parametrize("limit", ["100000", "20M"])
def test_the_level_wise_method_refuses_a_level_that_is_too_large(limit):
    words = f"{shared('retail.dat.gz')} --min-count 1 --algorithm levelwise --max-itemsets {limit}"
    assert "--algorithm search" in notice(words)


@pytest.mark.parametrize(
    ("words", "remedies"),
    [
        (
            "--min-count 1",
            {
                "a higher --min-count": "--min-count 3",
                "--max-size": "--min-count 1 --max-size 1",
                "--target closed": "--min-count 1 --target closed",
                "--top": "--min-count 1 --top 5",
            },
        ),
        (
            "--support 1% --target closed --algorithm levelwise --max-size 5",
            {
                "adding a --min-count": "--support 1% --min-count 7 --target closed --algorithm levelwise --max-size 5",
                "a lower --max-size": "--support 1% --target closed --algorithm levelwise --max-size 1",
                "--algorithm search": "--support 1% --target closed --max-size 5",
            },
        ),
        (
            "--min-count 1 --rules",
            {
                "a higher --min-count": "--min-count 4 --rules",
                "--max-size": "--min-count 1 --rules --max-size 2",
                "--top with no threshold": "--rules --top 5",
            },
        ),
        (
            "--support 30% --rules",
            {
                "a higher --support": "--support 50% --rules",
                "--max-size": "--support 30% --rules --max-size 2",
                "a higher --min-confidence": "--support 30% --rules --min-confidence 1",
                "--top": "--support 30% --rules --top 5",
            },
        ),
        (
            "--top 5 --rules --min-lift 9",
            {
                "adding a --min-count": "--top 5 --rules --min-lift 9 --min-count 2",
                "--max-size": "--top 5 --rules --min-lift 9 --max-size 2",
                "a lower --min-lift": "--top 5 --rules --min-lift 1",
            },
        ),
    ],
)
def test_each_remedy_gives_a_report(words, remedies):
    write(["abcdefg", "abcde", "abcd", "abce", "abde", "acde", "bcde"])
    advice = notice(f"data {words} --max-itemsets 100").rstrip().partition("; try ")[2]
    assert re.split(", | or ", advice) == [*remedies, "--max-itemsets 0"]
    for followed in remedies.values():
        capped(f"data {followed} --max-itemsets 100")
    capped(f"data {words} --max-itemsets 0")
