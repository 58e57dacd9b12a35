import re
from pathlib import Path

from helpers import error_of, final, mined, run

import mfistream


def write_distinct(count):
    Path("data").write_text("".join(f"item-{number}\n" for number in range(count)))


def test_reaching_the_bound_is_a_clear_error_with_the_state_saved():
    write_distinct(1_500_000)
    assert "--max-memory" in error_of("mine data --min-count 2 --max-memory 70M --state state")
    assert 0 < mfistream.load("state").total < 1_500_000
    (report,) = mined("data --min-count 2 --state state")
    assert (report["size"], report["itemsets"]) == (1_500_000, [])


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
