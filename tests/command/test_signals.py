import fcntl
import json
import os
import random
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from helpers import arguments, counted, next_report, run, running, wait_until

import mfistream

MINE = "mine --format jsonl --min-count 1"


def catches_signals(process):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1


def is_drained(pipe):
    return not any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))


def test_a_report_comes_without_waiting_for_more_input():
    with running(f"{MINE} --every 2") as process:
        process.stdin.write(b"a\na\rb")
        assert counted(next_report(process)) == {("a",): 2}


def test_no_change_waits_for_more_input():
    with running("mine --format jsonl --window 4 --min-count 1 --every 1 --changes --partial") as process:
        for item in range(12):
            process.stdin.write(b"%d\n" % item)
            report = next_report(process)
            assert counted(report, "entered") == {(str(item),): 1}
            assert counted(report, "left") == ({(str(item - 4),): 0} if item >= 4 else {})


def test_sigusr1_reports_on_an_idle_pipe_and_reading_goes_on():
    with running(f"{MINE} --every 2") as process:
        process.stdin.write(b"a\nb\nc\n")
        next_report(process)
        process.send_signal(signal.SIGUSR1)
        assert next_report(process)["last"] == 3
        process.stdin.write(b"d\n")
        assert next_report(process)["last"] == 4
        assert (process.communicate()[0], process.returncode) == (b"", 0)


def test_sigusr1_while_a_fifo_has_no_writer():
    os.mkfifo("fifo")
    with running(f"{MINE} fifo") as process:
        wait_until(lambda: catches_signals(process))
        process.send_signal(signal.SIGUSR1)
        assert next_report(process)["size"] == 0
        Path("fifo").write_text("a\n")
        assert next_report(process)["size"] == 1
        assert process.wait() == 0


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_a_stop_signal_gives_a_final_report_without_the_half_line(number, status):
    with running(
        f"{MINE} --every 2 --state state", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b"a\nb\nc\nhalf")
        next_report(process)
        process.send_signal(number)
        assert next_report(process)["last"] == 3
        assert process.wait() == status
    assert mfistream.load("state").total == 3


def test_under_nohup_a_hang_up_changes_nothing():
    with running(f"{MINE} --every 1", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as process:
        for total in (1, 2, 3):
            process.stdin.write(b"a\n")
            assert next_report(process)["last"] == total
            process.send_signal(signal.SIGHUP)


@pytest.mark.parametrize("endless", ["search", "run of reports"])
def test_sigterm_ends_work_that_would_never_finish_and_saves(endless):
    chance = random.Random(0)
    options, text = {
        "search": (
            "--min-count 8 --target maximal --min-size 40 --max-itemsets 0 --every 400",
            "".join(" ".join(map(str, chance.sample(range(90), 60))) + "\n" for _ in range(400)),
        ),
        "run of reports": (
            "--min-count 1 --time-column 1 --window 9000d --every 1s --partial --changes",
            "0 a\n700000000 b\n",
        ),
    }[endless]
    with running(f"mine {options} --state state") as process:
        process.stdin.write(text.encode())
        wait_until(lambda: catches_signals(process) and is_drained(process.stdin))
        process.terminate()
        assert (process.wait(60), b"in the middle of a report" in process.stderr.read()) == (143, True)
    assert mfistream.load("state").total == text.count("\n")


def test_a_second_sigint_ends_a_long_search():
    chance = random.Random(0)
    Path("dense").write_text("".join(" ".join(map(str, chance.sample(range(90), 60))) + "\n" for _ in range(400)))
    with running("mine dense --min-count 8 --target maximal --min-size 40") as process:
        wait_until(lambda: catches_signals(process))
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1 or os.cpu_count() == 1)
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        assert (process.returncode, process.stdout.read()) == (130, b"")


def test_by_the_clock_an_idle_window_empties():
    with running(f"{MINE} --window 1s --every 1s") as process:
        process.stdin.write(b"a\n")
        assert [next_report(process)["size"] for _ in range(2)] == [1, 0]


def test_a_closed_pipe_ends_both_commands_silently():
    with running("gen --endless") as gen, running("mine --window 100 --every 1 --top 3", stdin=gen.stdout) as mine:
        gen.stdout.close()
        mine.stdout.read(100)
        mine.stdout.close()
        assert [(process.wait(), process.stderr.read()) for process in (mine, gen)] == [(141, b""), (141, b"")]


def test_a_signal_in_a_busy_stream_ends_on_a_whole_and_exact_report():
    with (
        running("gen --endless") as gen,
        running("mine --format jsonl --window 9K --every 1 --top 3", stdin=gen.stdout) as mine,
    ):
        next_report(mine)
        mine.terminate()
        last = json.loads(mine.communicate()[0].splitlines()[-1])
    data = subprocess.check_output(arguments(f"gen -D {last['last']}"))
    assert last["itemsets"] == json.loads(run("mine --format jsonl --window 9K --top 3", data).stdout)["itemsets"]
