import gzip
import json
import os
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
import zlib
from collections import Counter
from pathlib import Path

import pytest
from helpers import COMMAND, PAPER, counted, error_of, final, mined, next_report, run, running, wait_until

import mfistream
from mfistream.errors import StateError

KILLS = int(os.environ.get("KILLS", 8))
COUNTS = "--min-count 1 --max-size 1 --state state"


def append(text, name="log"):
    with open(name, "ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def compress(name):
    Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    os.remove(name)


def sample(kind):
    chance = random.Random(kind)
    rows = [(1000 + number // 3, chance.sample("abcdé", chance.randint(1, 3))) for number in range(60)]
    return {
        "fimi": "".join(f"{time} {' '.join(items)}\r\n" for time, items in rows),
        "ibm": "".join(f"{time} 0 {len(items)} {' '.join(items)}\n" for time, items in rows),
        "jsonl": "".join(json.dumps({"t": time, "v": items}) + "\n" for time, items in rows),
        "csv": "Export\nt;id;v\n"
        + "".join(f'{time};{n};"{item}\nx"\n' for n, (time, items) in enumerate(rows) for item in items),
    }[kind]


@pytest.mark.parametrize(
    "window",
    ["--window 7 --every 5", "--every 9 --changes", "--window 4s --every 2s --lateness 1s", "--window 20 --adaptive"],
)
@pytest.mark.parametrize(
    ("kind", "options", "encoding"),
    [
        ("fimi", "--time-column 1", "utf-8"),
        ("ibm", "--time-column 1", "utf-16"),
        ("jsonl", "--time-column t --item-column v", "utf-8"),
        ("csv", "--time-column t --id-column id --item-column v", "utf-8-sig"),
    ],
)
def test_a_stream_cut_at_random_bytes_ends_like_one_run(window, kind, options, encoding):
    content = sample(kind).encode(encoding)
    words = f"log --input {kind} {options} {window} --encoding {encoding} --min-count 2"
    pieces, start = [], 0
    for stop in sorted(random.Random(words).sample(range(len(content)), 4)):
        append(content[start:stop])
        pieces += mined(f"{words} --state many")
        start = stop
    append(content[start:])
    pieces += mined(f"{words} --state many --complete")
    whole = mined(f"{words} --state one --complete")
    many, one = mfistream.load("many"), mfistream.load("one")
    assert (many.total, many.mine(min_count=1).window) == (60, one.mine(min_count=1).window)
    assert dict(many.mine(min_count=1)) == dict(one.mine(min_count=1))
    if "--changes" in window:
        replayed = set()
        for report in pieces:
            replayed = replayed - counted(report, "left").keys() | counted(report, "entered").keys()
        assert replayed == dict(one.mine(min_count=2)).keys()
    else:
        unnumbered = [{**report, "report": 0} for report in pieces]
        assert all({**report, "report": 0} in unnumbered for report in whole)


def test_running_again_adds_nothing_and_stdin_is_always_new():
    append("a\n")
    assert mined(f"log {COUNTS}") == mined(f"log {COUNTS}")
    assert run(f"mine log {COUNTS} -o out --append").stdout == Path("out").read_text() == ""
    assert final(COUNTS, "a") == {"a": 2}
    assert final(f"log {COUNTS}") == {"a": 2}


def test_a_withheld_final_report_is_appended_by_the_next_run():
    append("a b\n")
    run(f"mine log {COUNTS} -o out --append --max-itemsets 1", status=3)
    run(f"mine log {COUNTS} -o out --append")
    assert "a (1)" in Path("out").read_text()


def test_changes_count_from_the_saved_baseline_whatever_the_threshold():
    append("a\na\nb\n")
    assert counted(mined("log --min-count 2 --changes --state state")[0], "entered") == {("a",): 2}
    assert mined("log --min-count 2 --changes --state state") == []
    assert counted(mined("log --min-count 1 --changes --state state")[0], "entered") == {("b",): 1}


def test_a_half_line_waits_until_it_is_completed_or_the_run_moves_on():
    append("a\nb")
    assert "waits" in run(f"mine log {COUNTS}").stderr
    append("c\nd")
    assert final(f"log {COUNTS}") == {"a": 1, "bc": 1}
    append("e\n", "other")
    assert final(f"other {COUNTS}") == {"a": 1, "bc": 1, "d": 1, "e": 1}


def rename():
    os.rename("log", "log.1")


def copy_and_truncate():
    shutil.copy("log", "log-20240501")
    os.truncate("log", 0)


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, lambda: (rename(), compress("log.1"))])
@pytest.mark.parametrize("first", ["a\nb", "a\n", ""])
def test_the_rest_of_a_rotated_file_is_read_first(rotate, first):
    append("old\n", "log.7")
    append(first)
    mined(f"log {COUNTS} --window 3")
    append("a\nbc\nd"[len(first) :])
    rotate()
    append("a\n")  # the new file starts as the old one did
    for _ in range(2):
        (report,) = mined(f"log {COUNTS} --window 3")
        assert (report["last"], counted(report)) == (4, {("bc",): 1, ("d",): 1, ("a",): 1})


def test_several_rotations_between_runs():
    append("old\n", "log.1")
    append("a\n")
    mined(f"log {COUNTS}")
    append("b\n")
    for old, new in (("log.1", "log.4"), ("log", "log.3")):
        os.rename(old, new)
    for name, text in (("log.2", "c\n"), ("log.1", "d\n"), ("log", "e\n"), ("log.csv", "no\n")):
        append(text, name)
    compress("log.2")
    assert final(f"log {COUNTS}") == final(f"log {COUNTS}") == dict.fromkeys("abcde", 1)
    assert [run(f"inspect state --bits {item}").stdout.index("1") for item in "bcde"] == [1, 2, 3, 4]


def test_a_writer_that_goes_on_with_the_renamed_file():
    append("a\n")
    mined(f"log {COUNTS}")
    rename()
    assert final(f"log {COUNTS}") == {"a": 1}
    append("b\n", "log.1")
    append("c\n")
    assert final(f"log {COUNTS}") == final(f"log.1 log {COUNTS}") == dict.fromkeys("abc", 1)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (":>log; m log; echo a>>log; mv log log.2; gzip log.2; echo b>log.1; :>log; m log", "a b"),
        ("echo a>log; m log; cp log log.1; echo b>log; m log.1 log", "a b"),
        ("echo a>log; m log; cp log log.1; echo b>>log; m log; echo c>log; m log", "a b c"),
        (":>log; m log; echo a>>log; mv log log.1; :>log; m log.1 log", "a"),
        ("echo a>log; m log; mv log log.1; :>log; m log; echo b>>log.1; gzip log.1; m log", "a b"),
        (":>log; m log; mv log log.1; echo b>log; m log; echo a>>log.1; m log", "a b"),
        ("echo a>log.1; printf b>log; m log*; echo c>>log; m log*", "a bc"),
        ("echo a>log; m log; mv log log.2; echo a>log.1; echo b>log; m log", "a a b"),
        ("echo a>log; m log; mv log log.1; gzip -k log.1; echo b>log; m log; rm log.1; m log", "a b"),
        ("exec 3>log; echo a>&3; m log; cp log log.1; :>log; echo b>&3; m log", "a b"),
        ("mkdir x; cd x; echo a>log; m log; cd ..; cp x/* .; rm -r x; echo b>>log; m log", "a b"),
        ("echo a>day1; m day1; rm day1; echo a>day2; m day2", "a a"),
        ("echo a>log; m log; sed -i.bak '$ab' log; m log", "a b"),
    ],
)
def test_each_line_counts_once_however_logs_are_shuffled_about(script, expected):
    subprocess.run(["bash", "-ec", f'm() {{ {COMMAND[0]} mine {COUNTS} "$@" >/dev/null; }}; {script}'], check=True)
    assert mfistream.load("state").items() == Counter(expected.split())


def test_a_truncation_in_the_middle_of_a_run():
    append("".join(f"a{number:06}\n" for number in range(60_000)))
    with running("mine log --window 1 --every 1 --min-count 1 --format jsonl --state state") as process:
        next_report(process)
        copy_and_truncate()
        append("".join(f"b{number:06}\n" for number in range(60_000)))
        assert len(set(re.findall(rb'"[ab]\d+"', process.communicate()[0]))) == 120_000 - 1
    assert mfistream.load("state").total == 120_000


@pytest.mark.parametrize("window", ["10s", "5"])
def test_a_new_schedule_starts_from_the_time_reached(window):
    options = f"log --time-column 1 --window {window} {COUNTS}"
    append("".join(f"{time} a\n" for time in range(26)))
    mined(f"{options} --every 1h")
    append("".join(f"{time} a\n" for time in range(26, 52)))
    assert [report["last"] for report in mined(f"{options} --every 10s")] == [30, 40, 50, 52]


def test_a_file_that_is_gone_or_rewritten_in_place():
    append("a\nb")
    mined(f"log {COUNTS}")
    Path("log").write_text("c\nd\ne\n")  # the same inode, and longer
    done = run(f"mine log {COUNTS}")
    assert "may be a gap" in done.stderr
    assert "size=5" in done.stdout
    Path("copy").write_text("c\nd\ne\nf\n")  # another inode, and the same content
    os.replace("copy", "log")
    assert final(f"log {COUNTS}") == dict.fromkeys("abcdef", 1)


def test_a_group_may_span_a_rotation():
    options = f"log --input csv --id-column id --item-column v {COUNTS}"
    append("id,v\n1,a\n2,b\n")
    assert final(options) == {"a": 1}
    rename()
    append("id,v\n2,c\n3,d\n")
    assert mined(options)[0]["size"] == 2
    append("1,e\n")
    assert "comes back" in error_of(f"mine {options}")


def test_after_a_bad_line_the_next_run_starts_at_that_line():
    append(b"a\n\xff\nb\n")
    for _ in range(2):
        assert "line 2" in error_of(f"mine log {COUNTS}")
        assert mfistream.load("state").items() == {"a": 1}
    Path("log").write_text("a\nmended\nb\n")
    assert final(f"log {COUNTS}") == {"a": 1, "mended": 1, "b": 1}


def test_a_second_run_is_locked_out_and_a_signal_saves():
    with running(f"mine --format jsonl --every 1 {COUNTS}") as process:
        process.stdin.write(b"a\n")
        next_report(process)
        assert "locked" in error_of(f"mine {COUNTS}")
        process.terminate()
        assert process.wait() == 143
    assert final(COUNTS) == {"a": 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--window 4", "--window 3, not 4"), ("--window 3s", "time"), ("--window 3 --ignore-case", "--ignore-case")],
)
def test_other_settings_are_refused(options, cause):
    run("mine --window 3 --top 1 --state state", PAPER)
    before = Path("state").read_bytes()
    assert cause in error_of(f"mine --top 1 --state state {options}", "a")
    assert Path("state").read_bytes() == before


def test_any_damage_is_refused_and_left_untouched():
    run("mine --window 3 --top 1 --changes --state state", PAPER)
    content = Path("state").read_bytes()
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]):
            Path("state").write_bytes(damaged)
            with pytest.raises(StateError):
                mfistream.load("state")
    assert "damaged" in error_of("mine --window 3 --top 1 --state state")
    assert Path("state").read_bytes() == damaged


def test_arrays_that_do_not_add_up_are_refused_even_with_a_right_checksum():
    window = mfistream.TransactionWindow(3)
    window.extend(["ab", "bc"])
    window.save("state")
    body = Path("state").read_bytes()[:-4]
    for at in range(len(body) - 12, len(body)):
        forged = body[:at] + b"\xf0" + body[at + 1 :]
        Path("state").write_bytes(forged + struct.pack("<I", zlib.crc32(forged)))
        with pytest.raises(StateError):
            mfistream.load("state")


def test_a_full_disk_loses_nothing_and_doubles_nothing():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    append("a\n")
    mined(f"log {COUNTS}")
    append("b\n")
    assert "cannot save the state" in error_of(f"mine log {COUNTS}", preexec_fn=small_disk)
    with open("/dev/full", "wb") as full:
        error_of(f"mine log {COUNTS}", stdout=full)
        assert [report["last"] for report in mined(f"log {COUNTS} --every 1")] == [2]
        error_of(f"mine {COUNTS} --every 1", "c\nd\n", stdout=full)
    assert final(f"log {COUNTS}") == dict.fromkeys("abcd", 1)
    assert sorted(os.listdir()) == ["log", "state", "state.lock"]


def test_a_folder_that_cannot_be_written_stops_the_run_before_it_reads():
    Path("data").write_text("a\n")
    with open("data") as data, running("mine --top 1 --state /proc/state", stdin=data) as process:
        assert (process.wait(), os.lseek(data.fileno(), 0, os.SEEK_CUR)) == (1, 0)
        assert b"a folder that you can write to" in process.stderr.read()


def test_kills_at_random_moments_lose_nothing_and_skip_no_report():
    chance, options = random.Random(9), "mine log --window 30K --every 2K --top 5 -o out/{report}.jsonl"
    data = run(f"gen -D {10 * KILLS + 30}K").stdout.encode()
    usual, kills, start = 0.1, 0, 0
    while kills < KILLS:
        append(data[start : (start := start + len(data) // (2 * KILLS))])
        with running(f"{options} --state state") as process:
            time.sleep(chance.uniform(0.4, 1.0) * usual)
            process.send_signal(signal.SIGKILL)
            kills += process.wait() == -signal.SIGKILL
        if chance.random() < 0.5:  # a whole run, so that the next kills spread over a run of the usual length
            started = time.monotonic()
            run(f"{options} --state state")
            usual = time.monotonic() - started
    append(data[start:])
    run(f"{options} --state state")
    run(options.replace("out/", "whole/"))

    def reports_in(folder):
        return {
            (report["last"], str(report["itemsets"]))
            for report in map(json.loads, map(Path.read_text, Path(folder).glob("*.jsonl")))
        }

    assert reports_in("whole") <= reports_in("out")
    assert mfistream.load("state").total == data.count(b"\n")


def test_follow_through_rotation_and_truncation():
    append("a\n")
    with running("mine log --follow --every 1 --window 1 --top 1 --format jsonl") as process:

        def expect(*items):
            assert [next(iter(counted(next_report(process))))[0] for _ in items] == list(items)

        expect("a")
        append("b\nc")
        expect("b")
        rename()
        append("d\n")
        expect("c", "d")
        Path("log").write_text("e\nf\n")
        expect("e", "f")
        process.terminate()
        wait_until(lambda: process.poll() == 143)


def test_idle_lets_a_quiet_log_get_its_reports():
    append(f"{int(time.time()) - 600} a\n")
    options = "log --time-column 1 --window 1m --every 1m --min-count 1 --state state"
    assert [report["size"] for report in mined(options)] == [1]
    assert [report["size"] for report in mined(f"{options} --idle 5m")] == [1, 0, 0]


def test_inspect():
    append(PAPER)
    run("mine log --window 3 --top 1 --state state")
    assert run(["inspect", "state", "--bits", "c", "--count", "b e", "--count", "x"]).stdout == "110\n3\n0\n"
    assert "3 (first=2 last=4)" in run("inspect state").stdout
    assert "not an mfistream state" in error_of("inspect log")
