import time
from pathlib import Path

import pytest
from helpers import error_of, run


def test_a_name_and_options_say_the_same():
    named = run("gen T10.I4.D200.N50.L20 --seed 3").stdout
    run("gen -T 10 -I 4 -D 200 -N 50 -L 20 --seed 3 -o data")
    assert Path("data").read_text() == named
    assert named.count("\n") == 200
    assert max(map(int, named.split())) < 50
    assert run("gen D100").stdout == run("gen T5.I4.D100 --seed 1").stdout


def test_a_rate_holds_lines_back_and_does_not_change_them():
    started = time.monotonic()
    paced = run("gen D50 --rate 100").stdout
    assert time.monotonic() - started >= 0.49
    assert paced == run("gen D50").stdout


@pytest.mark.parametrize(
    ("words", "advice"), [("T5.X4", "T5.I4.D1000K"), ("T0", "from 1"), ("--rate 0", "--rate"), ("-o a.gz", "gzip")]
)
def test_bad_usage(words, advice):
    assert advice in error_of(f"gen {words}", status=2)
