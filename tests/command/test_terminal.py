import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress

import pytest
from helpers import PAPER, run, running
from rich.cells import cell_len

from mfistream import __version__


@contextmanager
def on_terminal(words, columns=80, rows=24, **environment):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
    with running(words, stdout=terminal, stderr=terminal, env=inherited | {"TERM": "xterm", **environment}) as process:
        os.close(terminal)
        yield process, screen
    os.close(screen)


def read_screen(screen, until=None):
    shown, deadline = b"", time.monotonic() + 30
    with suppress(OSError):  # the terminal closes when the command ends
        while not (until and until.encode() in shown):
            assert select.select([screen], [], [], 30)[0], shown
            assert time.monotonic() < deadline, shown
            shown += os.read(screen, 1 << 16)
    return shown.decode(errors="replace")


def displayed(words, text, **options):
    with on_terminal(f"{words} --quiet", **options) as (process, screen):
        process.stdin.write(text.encode())
        process.stdin.close()
        return read_screen(screen)


def plain(shown):
    return re.sub(r"\x1b\[[\d;]*m", "", shown).splitlines()


def test_the_table_is_most_frequent_first_and_cut_to_the_screen():
    lines = plain(displayed("mine --min-count 1", PAPER, rows=10))
    assert [line.split()[0] for line in lines[2:6]] == ["3"] * 4
    assert "█" in lines[2]
    assert "and 15 more" in lines[6]
    assert len(lines) < 10


@pytest.mark.parametrize(("options", "expected"), [("--rules", "b → e"), ("--changes --window 3 --every 1", "- a + c")])
def test_rules_and_changes_have_tables(options, expected):
    assert any(expected in line for line in plain(displayed(f"mine --min-count 2 {options}", PAPER)))


def test_items_are_never_markup_or_escapes_and_wide_ones_fit():
    shown = displayed(
        "mine --min-count 1 --input fimi --max-size 1", "[red]x a\x1b[2Jb :smile: " + "日本" * 30, columns=40
    )
    assert all(text in shown for text in ("[red]x", "a\\u001b[2Jb", ":smile:"))
    assert max(map(cell_len, plain(shown))) <= 40


def test_no_color():
    assert "\x1b[36m" in displayed("mine --top 1", PAPER)
    assert "\x1b[36m" not in displayed("mine --top 1", PAPER, NO_COLOR="1")


def test_an_empty_report_gives_the_highest_support():
    assert "highest support is 50.0% (count 2)" in displayed("mine --support 1 --min-size 3", PAPER)


def test_progress_says_when_the_report_will_come():
    with on_terminal("mine --window 10 --every 5 --top 1") as (process, screen):
        process.stdin.write(PAPER.encode())
        assert "after 6 more transactions" in read_screen(screen, until="40% full")


def test_the_dashboard_shows_what_entered_and_left_and_restores_the_cursor():
    with on_terminal("mine --window 2 --top 1 --live") as (process, screen):
        process.stdin.write(b"tea\ntea\n")
        read_screen(screen, until="tea")
        process.stdin.write(b"jam\njam\n")
        assert "entered jam" in "".join(plain(read_screen(screen, until="- left")))
        process.stdin.close()
        assert re.search(r"\x1b\[\?25h.*Report 1", read_screen(screen), re.DOTALL)


def test_the_dashboard_shows_the_rules_that_were_asked_for():
    with on_terminal("mine --min-count 2 --rules --consequent c --min-confidence 1 --live") as (process, screen):
        process.stdin.write(PAPER.encode())
        rows = [line for line in plain(read_screen(screen, until="→")) if "%" in line]
        assert [row.split("  ")[-1] for row in map(str.strip, rows)] == ["a → c"]


def test_the_dashboard_shows_keys_and_ends_with_a_report_for_each():
    with on_terminal("mine --by 1 --top 1 --live") as (process, screen):
        process.stdin.write(b"x tea\ny jam\n")
        assert "1=x: tea" in "".join(plain(read_screen(screen, until="jam")))
        process.stdin.close()
        assert re.findall(r"Report 1 · 1=(\w)", "".join(plain(read_screen(screen)))) == ["x", "y"]


def test_a_table_shows_all_the_changes_among_the_top():
    table = run("mine --window 1 --every 1 --top 4 --max-size 1 --changes --format table", "a b c d\na x y z\n").stdout
    assert re.findall(r"[+-] \w$", table.split("Report 2")[1], re.MULTILINE) == [
        "+ x",
        "+ y",
        "+ z",
        "- b",
        "- c",
        "- d",
    ]


def test_a_pipe_gets_no_progress_and_stats_only_on_request():
    assert run("mine --top 1", PAPER).stderr == ""
    assert re.search(r"4 transactions .* 1 report, 1 itemset; peak memory", run("mine --top 1 --stats", PAPER).stderr)


def test_help_version_and_completion():
    assert all(title in run("mine --help").stdout for title in ("Window and schedule:", "Examples:"))
    assert __version__ in subprocess.check_output([sys.executable, "-m", "mfistream", "--version"], text=True)
    assert "_MFISTREAM_COMPLETE" in run("completion zsh").stdout
    typed = {"_MFISTREAM_COMPLETE": "bash_complete", "COMP_WORDS": "mfistream mine --target cl", "COMP_CWORD": "3"}
    assert run("", env=os.environ | typed).stdout == "plain,closed\n"


def test_a_piped_run_imports_nothing_heavy():
    imported = run("mine --top 1", PAPER, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "mfistream.engine.run" in imported
    assert not re.search(
        r"\| +(rich|numpy|pandas|msgspec|csv|bitarray|mfistream.inputs.shaping.times)$", imported, re.MULTILINE
    )


@pytest.mark.parametrize("options", ["--when ok=false", "--when ok=false --against previous", "--against previous"])
def test_the_dashboard_explains(options):
    good, bad = '{"host":"web1","ok":true}\n', '{"host":"web2","ok":false}\n'
    with on_terminal(f"explain --input jsonl --window 100 --live {options}") as (process, screen):
        process.stdin.write((good * 60).encode())
        read_screen(screen, until="Nothing stands out")
        process.stdin.write((good * 100 + bad * 40).encode())
        assert "Ratio" in read_screen(screen, until="host=web2")


def test_lines_break_between_items():
    basket = json.dumps(["Tea, green", "whole milk powder", "sugar + spice", "a rather long name"]) + "\n"
    lines = plain(displayed("mine --input jsonl --top 1 --min-size 4", basket, columns=50))
    cells = [line[16:].strip() for line in lines[2:] if line]
    assert cells == ["Tea, green + a rather long name +", '"sugar + spice" +', "whole milk powder"]


def test_items_go_beneath_the_figures_on_a_narrow_screen():
    lines = plain(displayed("mine --min-count 3 --rules --top 1", PAPER, columns=30))
    assert lines[-3:] == ["    3   75.0%  100% 1.33", "b → e", ""]
    assert max(map(cell_len, lines)) <= 30


def test_the_bar_shows_the_rank_and_a_column_keeps_its_decimals():
    text = "a b\n" * 500 + "c d\n" * 2 + "e\n" * 498
    _, _, first, second, *_ = plain(displayed("mine --min-count 2 --rules --if a --if c --rank lift", text))
    assert first.split() == ["2", "0.20%", "100%", "500.00", "████████", "c", "→", "d"]
    assert second.split() == ["500", "50.00%", "100%", "2.00", "▏", "a", "→", "b"]


@pytest.mark.parametrize("window", ["10", "1h"])
def test_the_dashboard_shows_the_time_of_the_input(window):
    with on_terminal(f"mine --input fimi --time-column 1 --window {window} --top 1 --live") as (process, screen):
        process.stdin.write(b"1709542800 tea\n")
        assert "2024-03-04 09:00:00" in read_screen(screen, until="tea")
