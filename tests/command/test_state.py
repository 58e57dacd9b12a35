import errno
import fcntl
import json
import os
import random
import resource
import shlex
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest
from helpers import COMMAND, PAPER, append, counted, error_of, final, mined, next_report, run, running

import mfistream
from mfistream.errors import StateError

KILLS = int(os.environ.get("KILLS", 8))
COUNTS = "--min-count 1 --max-size 1 --state state"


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


@pytest.mark.parametrize("window", ["10s", "5"])
def test_a_new_schedule_starts_from_the_time_reached(window):
    options = f"log --time-column 1 --window {window} {COUNTS}"
    append("".join(f"{time} a\n" for time in range(26)))
    mined(f"{options} --every 1h")
    append("".join(f"{time} a\n" for time in range(26, 52)))
    assert [report["last"] for report in mined(f"{options} --every 10s")] == [30, 40, 50, 52]


def test_an_order_ends_when_dropped_rows_of_others_follow():
    append("id,s,v\n1,bad,a\n2,ok,a\n3,ok,c\n", "log.csv")
    assert final(f"log.csv --id-column id --item-column v --where s=bad {COUNTS}") == {"a": 1}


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

    def with_checksum(content):
        return content + struct.pack("<I", zlib.crc32(content[32:]))

    assert with_checksum(body) == Path("state").read_bytes()
    for at in range(len(body) - 12, len(body)):
        Path("state").write_bytes(with_checksum(body[:at] + b"\xf0" + body[at + 1 :]))
        with pytest.raises(StateError):
            mfistream.load("state")


@pytest.mark.parametrize(
    "options", ["", "--window 40K --changes", "--window 9000s --time-column 1", "--window 9K --by 2"]
)
def test_a_save_writes_what_changed_and_a_torn_one_leaves_the_last(options):
    def lines(start, stop):
        return "".join(f"{at // 5} {at % 4} i{at % 700} j{at % 11}\n" for at in range(start, stop))

    words = f"log {options} --min-count 3000 --state state"
    append(lines(0, 50_000))
    mined(words)
    for step in range(3):
        before = Path("state").read_bytes()
        append(lines(50_000 + 20 * step, 50_020 + 20 * step))
        mined(words)
        after = Path("state").read_bytes()
        assert after[32 : len(before)] == before[32:]
        assert 0 < len(after) - len(before) < min(4000, len(before) // 50)
    mined(f"log {options} --min-count 3000 --state whole")
    assert mfistream.load("state").items() == mfistream.load("whole").items()
    Path("state").write_bytes(before + after[len(before) : -9])
    assert mfistream.load("state").total == 50_040
    append(lines(50_060, 250_000))
    mined(words)
    mined(f"log {options} --min-count 3000 --state fresh")
    assert mfistream.load("state").items() == mfistream.load("fresh").items()
    assert os.path.getsize("state") < 2.2 * os.path.getsize("fresh")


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


def with_saves_every(seconds, killed_at=None):
    """The command, saving that often. `killed_at` is a function of `os`, and the call of it to die in or after."""
    program = "import mfistream.engine.checkpointer as r\n"
    program += f"r._SECONDS_BETWEEN_SAVES = {seconds}; r._LARGEST_SHARE_OF_TIME = 1e9\n"
    if killed_at:
        program += f"""
import os
name, call, after = {killed_at}
real, calls = getattr(os, name), []
def dying(*given):
    calls.append(1)
    if len(calls) == call:
        real(*given) if after else name == "write" and real(given[0], given[1][: len(given[1]) // 2])
        os.kill(os.getpid(), 9)
    return real(*given)
setattr(os, name, dying)
"""
    return [sys.executable, "-c", program + "from mfistream.cli import main; main()"]


@pytest.mark.parametrize("name", ["write", "replace", "pwrite"])
@pytest.mark.parametrize(
    ("options", "output"),
    [("-o out.csv --append", "out.csv"), ("--changes -o out.txt --append", "out.txt"), (">> out", "out")],
)
def test_a_kill_in_any_write_or_periodic_save_leaves_each_report_once_and_whole(name, options, output):
    run("gen D30K -o log")
    words = f"mine log --window 5K --every 4K --top 9 --state state {options}"
    subprocess.run(f"{COMMAND[0]} {words}", shell=True, check=True)
    expected = Path(output).read_bytes()
    for call, after in [(1, False), (2, True), (3, False), (3, True)]:
        os.remove("state"), os.remove(output)
        killed = subprocess.run(f"exec {shlex.join(with_saves_every(0, (name, call, after)))} {words}", shell=True)
        assert killed.returncode == -signal.SIGKILL
        subprocess.run(f"{COMMAND[0]} {words}", shell=True, check=True)
        assert Path(output).read_bytes() == expected
        assert not Path("state.append").exists()


def test_whole_reports_from_a_pipe_outlive_a_kill_and_so_do_other_programs_lines():
    words = "mine --window 1 --every 1 --top 1 --state state -o out.jsonl --append"
    subprocess.run([*with_saves_every(99, ("write", 3, False)), *words.split()], input=b"a\nb\nc\n")
    run(words, "d\n")
    found = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [(report["report"], *counted(report)) for report in found] == [(1, ("a",)), (2, ("b",)), (3, ("d",))]
    append("e\n")
    subprocess.run([*with_saves_every(99, ("write", 1, True)), *words.split(), "log"])
    append("not ours\n", "out.jsonl")
    run(f"{words} log")
    assert "not ours\n" in Path("out.jsonl").read_text()


@pytest.mark.parametrize(
    ("name", "before", "options", "more", "remedy", "expected"),
    [
        ("log.csv", "a,b\n", "", "a\n", "--input csv --separator ,", {"a": 2, "b": 1}),
        ("log", "a\n", "", b"\xe9\n", "--encoding cp1252", {"a": 1, "é": 1}),
        ("log", "01/01/2024 a\n", "--time-column 1", "02/01/2024 b\n", "--time-format %d/%m/%Y", {"a": 1, "b": 1}),
        (
            "log.csv",
            "id,q,v\n1,1,a\n1,,b\n",
            "--id-column id --item-column v --where q>0",
            "2,1,a\n2,1,c\n2,,d\n3,1,e\n",
            "--fill-down 0",
            {"a": 2, "b": 1, "c": 1},
        ),
    ],
)
def test_a_state_takes_an_option_that_settles_a_doubt(name, before, options, more, remedy, expected):
    append(before, name)
    mined(f"{name} {options} {COUNTS}")
    append(more, name)
    if not remedy.startswith("--input"):
        assert remedy.split()[0] in error_of(f"mine {name} {options} {COUNTS}")
    assert final(f"{name} {options} {remedy} {COUNTS}") == expected


def test_a_lock_that_cannot_be_had_is_not_blamed_on_another_run(monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with pytest.raises(StateError, match=r"No locks available.*local disk"):
        next(mfistream.run(mfistream.Job.of(top=1, state="state")))


def test_idle_lets_a_quiet_log_get_its_reports():
    append(f"{int(time.time()) - 600} a\n")
    options = "log --time-column 1 --window 1m --every 1m --min-count 1 --state state"
    assert [report["size"] for report in mined(options)] == [1]
    assert [report["size"] for report in mined(f"{options} --idle 5m")] == [1, 0, 0]


def test_inspect():
    append(PAPER)
    run("mine log --window 3 --top 1 --state state")
    assert run(["inspect", "state", "--bits", "c", "--count", "b e", "--count", "x"]).stdout == "110\n3\n0\n"
    assert run(["inspect", "state", "--bits", "b c", "--bits", "b x"]).stdout == "110\n000\n"
    assert "3 (first=2 last=4)" in run("inspect state").stdout
    assert run("inspect state --support 0.6 --target maximal").stdout.endswith("min_count=2\nb c e (2)\n\n")
    assert "not an mfistream state" in error_of("inspect log")
