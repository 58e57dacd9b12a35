import gzip
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from helpers import COMMAND, append, as_lists, counted, error_of, final, mined, next_report, run, running, wait_until

import mfistream
from mfistream.inputs.files import survey
from mfistream.inputs.settings import InputSettings
from mfistream.inputs.tracking import TrackingFeed
from mfistream.model.batch import Batch
from scripts.rotations import MODES, rotate_beside_a_writer

COUNTS = "--min-count 1 --max-size 1 --state state"


def compress(name):
    Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    os.remove(name)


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


def shell(script):
    """`m` is a run. `n 1 40` writes those numbers as lines, enough of which tell a file from any other."""
    functions = f'm() {{ {COMMAND[0]} mine {COUNTS} "$@" >/dev/null; }}; n() {{ seq -f "line%.0f" $1 $2; }}'
    return subprocess.run(["bash", "-ec", f"{functions}; {script}"], capture_output=True, text=True)


def numbers_in_order():
    window = mfistream.load("state")
    assert set(window.items().values()) == {1}
    return [int(item[4:]) for item in sorted(window.items(), key=lambda item: window.bits(item).index(1))]


@pytest.mark.parametrize(
    ("script", "last"),
    [
        # copytruncate, after a run has read more than the copy holds
        ("n 1 2 >log; cp log log.1; n 3 3 >>log; m log; n 4 5 >log; m log; gzip log.1; m log", 5),
        ("n 1 900 >log; cp log copy; n 901 990 >>log; m log; mv copy log.1; n 991 992 >log; m log log.1", 992),
        # renamecopy, seen at each step
        (
            "n 1 2 >log; m log; n 3 3 >>log; mv log log.tmp; :>log; m log; n 4 4 >>log.tmp; head -2 log.tmp >log.1; "
            "n 5 5 >log; m log; cp log.tmp log.1; m log; rm log.tmp; m log",
            5,
        ),
        # copy, which leaves the log as it is
        ("n 1 2 >log; cp log log.1; m log*; n 3 3 >>log; mv log.1 log.2; cp log log.1; gzip log.2; m log*", 3),
        # a number before the extension, with and without a glob, caught while it is compressed
        ("n 1 2 >a.log; m a.log; n 3 3 >>a.log; mv a.log a.1.log; gzip a.1.log; n 4 4 >a.log; m a.log", 4),
        (
            "n 1 2 >a.log; m a*; n 3 3 >>a.log; mv a.log a.1.log; gzip -k a.1.log; "
            "n 4 4 >a.log; m a*; rm a.1.log; m a*",
            4,
        ),
        ("n 1 2 >a.log; m a.log; mv a.log a.1.log; gzip <a.1.log | head -c 12 >a.1.log.gz; n 3 3 >a.log; m a*", 3),
        ("n 1 2 >log; m log; n 3 3 >>log; mv log log.1; zstd -q --rm log.1; n 4 4 >log; m log", 4),
        # olddir, below and beside, holding older files too
        (
            "mkdir old; n 0 0 >old/log.3; n 1 1 >log; sleep .02; n 2 2 >>log; m log; n 3 3 >>log; mv log old/log.2; "
            "n 4 4 >old/log.1; gzip old/log.[12]; n 5 5 >log; m log",
            5,
        ),
        ("mkdir a b; n 1 2 >a/log; m a/log; n 3 3 >>a/log; cp a/log b/log-20240501; n 4 4 >a/log; m a/log", 4),
        ("mkdir old; :>log; m log; n 1 2 >>log; cp log old/log.1; n 3 3 >log; m log", 3),
        # links, as Kubernetes and cronolog make them
        (
            "mkdir p; n 1 2 >p/0.log; ln -s p/0.log app; m app; n 3 3 >>app; mv p/0.log p/0.log.20240501-120000; "
            "gzip p/0.log.*; n 4 4 >p/0.log; m app",
            4,
        ),
        (
            "n 1 2 >d-0501; ln -s d-0501 app; m app; n 3 3 >>app; n 4 4 >d-0502; "
            "n 5 5 >d-0503; ln -sf d-0503 app; m app",
            5,
        ),
        # Log4j2, whose numbers rise with time
        ("n 1 1 >log; m log; n 2 2 >>log; mv log log.1; n 3 3 >log.2; n 4 4 >log.3; n 5 5 >log; touch log*; m log", 5),
        (
            "n 1 1 >a.log; m a.log; mv a.log a-1.log; n 2 2 >a-2.log; n 3 3 >a-3.log; "
            "gzip a-?.log; n 4 4 >a.log; m a.log",
            4,
        ),
        ("for i in 1 2 3; do n $i $i >log.$i; touch -d @${i}000 log.$i; done; n 4 4 >log; m log*", 4),
        ("for i in 1 2 3; do n $i $i >log.$((4-i)); touch -d @${i}000 log.$((4-i)); done; n 4 4 >log; m log*", 4),
        # other people's files, and the next version of a file that is saved whole
        ("n 1 1 >w.log; m w.log; n 8 8 >w-1.log; n 9 9 >w-2024.log; mv w.log w.log.1; n 2 2 >w.log; m w.log", 2),
        ("n 1 1 >log; m log; n 1 2 >log.tmp; m log; mv log.tmp log; m log", 2),
        ("n 1 90 >log; m log*; cp log log.bak; n 91 91 >>log; m -q log*", 91),
        # a file that was begun and ended between two runs, in a folder or under a name of its own
        ("mkdir 01 02 03; n 1 1 >01/a; ln -s 01/a app; m app; n 2 2 >02/a; n 3 3 >03/a; ln -sfn 03/a app; m app", 3),
        (
            "n 1 1 >0.log; ln -s 0.log app; m app; mv 0.log 0.log.2024; n 2 2 >0.log; "
            "n 3 3 >1.log; ln -sf 1.log app; m app",
            3,
        ),
        ("n 1 1 >p-Mon; ln -s p-Mon app; m app; n 2 2 >p-Tue; n 3 3 >p-Wed; ln -sf p-Wed app; m app", 3),
        (
            "mkdir 01 02; n 1 1 >a.log; m a.log; mv a.log 01/a-240131-1.log; "
            "n 2 2 >02/a-240201-1.log; n 3 3 >a.log; m a.log",
            3,
        ),
        # CSV, of which only the header had been read
        (
            "mkdir old; echo v >a.csv; m a.csv --header; n 1 2 >>a.csv; cp a.csv old/a.csv.1; "
            "(echo v; n 3 3) >a.csv; m a.csv --header",
            3,
        ),
        ("(echo v; n 1 1) >a.csv.1; (echo v; n 2 2) >a.csv; m a.csv* --item-column v", 2),
        # out of sight for a run or two
        (
            "n 1 60 >log; m log; n 61 61 >>log; mv log x; :>log; m log 2>/dev/null; m log; "
            "mv x log.1; n 62 62 >log; m log",
            62,
        ),
        ("n 1 60 >a; m a; n 61 61 >>a; mv a b; m b", 61),
    ],
)
def test_each_line_counts_once_and_in_order(script, last):
    done = shell(script)
    assert (done.returncode, done.stderr) == (0, "")
    assert numbers_in_order() == list(range(1, last + 1))


def test_a_file_that_was_moved_far_away_is_read_once_it_is_named():
    done = shell(
        "mkdir -p a/b x/y/z; n 1 2 >a/b/log; m a/b/log; n 3 3 >>a/b/log; mv a/b/log x/y/z/log.1; :>a/b/log; m a/b/log"
    )
    assert "gap after its line 2. If it was moved, name it too" in done.stderr
    assert shell("m a/b/log x/y/z/log.1; n 4 4 >a/b/log; m a/b/log").stderr == ""
    assert numbers_in_order() == [1, 2, 3, 4]


@pytest.mark.parametrize("edit", ["1s/line/typo/", "1s/$/ and more/", "1d", "500d", "1,700d", "1,890d"])
def test_a_long_file_that_was_edited_goes_on_after_its_last_line(edit):
    done = shell(f"n 1 900 >log; m log; sed -i '{edit}' log; n 901 902 >>log; m log; m log")
    assert (done.returncode, done.stderr.count("log was edited")) == (0, 1)
    assert numbers_in_order() == list(range(1, 903))


@pytest.mark.parametrize(
    ("lines", "edit"),
    [(2, "1s/line/typo/"), (5, "1s/$/x/"), (5, "1d"), (900, "$d"), (900, "100,$d"), (900, "s/$/\\r/")],
)
def test_an_edit_that_leaves_the_place_in_doubt_stops_the_run(lines, edit):
    done = shell(f"n 1 {lines} >log; m log; cp log kept; sed -i '{edit}' log; m log")
    assert (done.returncode, "log was edited" in done.stderr) == (1, True)
    assert shell("cp kept log; m log").stderr == ""
    assert numbers_in_order() == list(range(1, lines + 1))


@pytest.mark.parametrize(
    "steps", ["mv log log.1; :>log; m log; sed -i 1s/1/x/ log.1", "sed -i 1s/1/x/ log; mv log log.1"]
)
def test_a_rotated_file_that_was_edited_does_not_count_again(steps):
    assert "log.1 was edited" in shell(f"n 1 900 >log; m log; {steps}; n 901 901 >log; m log*").stderr
    assert numbers_in_order() == list(range(1, 902))


def test_a_rotated_file_that_repeats_another_stops_the_run():
    done = shell("n 1 90 >log; m log; mv log log.2; cp log.2 log.1; n 91 91 >log; m log")
    assert (done.returncode, "repeats the lines of" in done.stderr) == (1, True)
    assert shell("mv log.1 elsewhere; m log").stderr == ""
    assert numbers_in_order() == list(range(1, 92))


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, lambda: (rename(), compress("log.1"))])
@pytest.mark.parametrize("glob", [[], ["log.1", "log.1.gz"]])
def test_a_rotation_between_any_two_looks_at_the_disk(rotate, glob, monkeypatch):
    def read_on(progress):
        feed = TrackingFeed(["log", *glob], InputSettings(), warn=pytest.fail)
        if progress:
            feed.restore(progress)
        return as_lists(event for event in feed if isinstance(event, Batch)), feed.checkpoint()

    def after_so_many_calls(function):
        def counted_call(*given):
            calls.append(function)
            if len(calls) == moment:
                rotate()
                append("c\n")
            return function(*given)

        return counted_call

    os.makedirs("own/folder")  # the folders around a log are looked at too, and other tests' must not be among them
    monkeypatch.chdir("own/folder")
    for moment in range(1, 100):
        shell("rm -f log*; echo a >log")
        _, progress = read_on(None)
        append("b\n")
        calls = []
        with monkeypatch.context() as patch:
            for module, name in ((survey, "signature_of"), (survey, "_listing"), (survey, "Source"), (os, "pread")):
                patch.setattr(module, name, after_so_many_calls(getattr(module, name)))
            during, progress = read_on(progress)
        if len(calls) < moment:
            break
        assert during + read_on(progress)[0] == [["b"], ["c"]]
    assert 8 < moment < 99


@pytest.mark.skipif(not shutil.which("logrotate"), reason="logrotate is not installed")
@pytest.mark.parametrize("follow", [True, False])
@pytest.mark.parametrize("mode", MODES)
def test_real_logrotate_beside_a_live_writer(mode, follow):
    outcome = rotate_beside_a_writer(Path.cwd(), mode, rotations=5, follow=follow)
    assert outcome.faults == []
    assert outcome.lines > 50
