import gzip
import re
import subprocess
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import oracle
import pytest
from helpers import counted, error_of, final, mined, run, shared

import mfistream


def write_distinct(count):
    Path("data").write_text("".join(f"item-{number}\n" for number in range(count)))


def test_reaching_the_bound_is_a_clear_error_with_the_state_saved():
    write_distinct(1_500_000)
    assert "--max-memory" in error_of("mine data --min-count 2 --max-memory 70M --state state")
    assert 0 < mfistream.load("state").total < 1_500_000
    (report,) = mined("data --min-count 2 --state state")
    assert (report["size"], report["itemsets"]) == (1_500_000, [])


def test_the_state_is_saved_at_the_bound_when_the_latest_changes_printed_nothing():
    write_distinct(1_500_000)
    assert "--max-memory" in error_of("mine data --min-count 2 --every 50K --changes --max-memory 70M --state state")
    assert 50_000 < mfistream.load("state").total < 1_500_000


def test_a_search_that_outgrows_the_bound_saves_the_state_too():
    assert "out of memory" in error_of(
        "mine --min-count 1 --sort count --max-memory 70M --state state", " ".join("abcdefghijklmnopqrstuvw")
    )
    assert final("--top 1 --state state") == {"a": 1}


def test_an_adaptive_window_shrinks_to_fit_and_drops_no_transaction():
    write_distinct(1_500_000)
    done = run("mine data --window 1M --min-count 2 --adaptive --max-memory 70M")
    last, window = map(int, re.findall(r"last=(\d+) .* window=(\d+) factor=", done.stdout)[-1])
    assert last == 1_500_000
    assert window < 1_000_000


@pytest.mark.parametrize(("bound", "extra"), [("50M", ""), ("70M", "--changes --state state"), ("100M", "--top 5")])
def test_ra_fig_stays_alive_when_even_a_tenth_of_the_window_is_too_much(bound, extra):
    Path("data").write_text("".join(f"a request-{number}\n" for number in range(1_200_000)))
    found = mined(f"data --window 8M --support 0.5 --adaptive --max-memory {bound} {extra}")
    assert counted(found[0], "entered" if "--changes" in extra else "itemsets") == {("a",): found[0]["size"]}
    assert "--changes" in extra or found[-1]["last"] == 1_200_000


def test_a_least_window_that_was_asked_for_is_kept_or_the_run_says_so():
    write_distinct(1_000_000)
    words = "data --window 2M --min-count 2 --adaptive --max-memory 60M --min-window"
    assert "a lower --min-window" in error_of(f"mine {words} 1M")
    assert min(report["size"] for report in mined(f"{words} 50K")) >= 50_000


def test_ra_fig_on_retail_with_the_papers_settings():
    path = shared("retail.dat.gz")
    transactions = [set(line.split()) for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    found = mined([path, "--adaptive", "--window", "1000", "--support", "0.3", "--max-size", "4"])
    assert [report["last"] for report in found] == [*range(1000, 88_101, 100), 88_162]
    for report in found[::40]:
        held = transactions[report["first"] - 1 : report["last"]]
        common = {item for item, count in Counter(chain(*held)).items() if count >= 300}
        assert counted(report) == oracle.itemsets([items & common for items in held], 0.3, max_size=4)
        assert (report["window"], report["factor"]) == (1000, 0)


@pytest.mark.parametrize(
    "words",
    [
        "--window 600 --every 300 --min-count 1 --max-size 3 --threads 2",
        "--window 2000 --every 500 --top 50000",
        "--window 2000 --every 500 --top 50000 --changes",
    ],
)
def test_large_sliding_results_fit_a_bound_that_each_fits_alone(words):
    with gzip.open(shared("retail.dat.gz"), "rb") as file:
        Path("data").write_bytes(b"".join(islice(file, 4500)))
    summaries = [
        run(f"mine data {words} {bound} --stats", stdout=subprocess.DEVNULL).stderr
        for bound in ("", "--max-memory 100M")
    ]
    assert len({summary.split("; ")[1] for summary in summaries}) == 1  # the same numbers of reports and rows
