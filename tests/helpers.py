"""Driving the real command, and the strategies that several test files share."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import strategies as st

from mfistream import kernels
from mfistream.inputs.feed import Feed
from mfistream.inputs.reading import Reading
from mfistream.inputs.settings import InputSettings
from mfistream.model.batch import Batch

ROOT = Path(__file__).parent.parent
COMMAND = [str(Path(sys.executable).with_name("mfistream"))]
PAPER = "a c d\nb c e\na b c e\nb e\n"

compiled_only = pytest.mark.skipif(kernels.BUILD == kernels.UNCOMPILED, reason="too large to run uncompiled")


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the public data set ../shared/data/{name} is absent")
    return path


def in_chunks_of(size):
    return patch.object(Reading, "chunks", lambda _, source, start=0: source.chunks(start, size))


def arguments(words):
    return [*COMMAND, *(words.split() if isinstance(words, str) else map(str, words))]


def run(words, stdin="", status=0, **options):
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    options = {"stdout": subprocess.PIPE, **options}
    done = subprocess.run(arguments(words), input=stdin, stderr=subprocess.PIPE, timeout=60, **options)
    done.stdout, done.stderr = (done.stdout or b"").decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def error_of(words, stdin="", status=1, **options):
    """The one line that a failing command prints."""
    (line,) = run(words, stdin, status, **options).stderr.splitlines()
    return line


def mined(words, stdin="", status=0):
    """The reports of `mfistream mine`, parsed."""
    words = words.split() if isinstance(words, str) else words
    return [json.loads(line) for line in run(["mine", "--format", "jsonl", *words], stdin, status).stdout.splitlines()]


def counted(report, key="itemsets"):
    found = {tuple(row["items"]): row["count"] for row in report[key]}
    assert len(found) == len(report[key])
    return found


def final(words, stdin=""):
    return {" ".join(items): count for items, count in counted(mined(words, stdin)[-1]).items()}


@contextmanager
def running(words, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(arguments(words), **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def next_report(process):
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([process.stdout], [], [], 30)[0], "no report came"
        byte = os.read(process.stdout.fileno(), 1)
        assert byte, process.stderr.read()
        line += byte
    return json.loads(line)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def as_lists(batches):
    """Each transaction as its sorted items, or as (time, items)."""
    found = []
    for batch in batches:
        if isinstance(batch, Batch):
            names, ids, offsets = batch.transactions
            texts = [name.decode() for name in names.each()]
            for row in range(batch.transactions.size):
                items = sorted({texts[item] for item in ids[offsets[row] : offsets[row + 1]]} - {""})
                found.append(items if batch.times is None else (batch.times[row], items))
    return found


def parse(content, cuts=(), **options):
    return as_lists(batches_of(content, cuts, **options))


def batches_of(content, cuts=(), merge=True, notices=None, **settings):
    """The batches of `content` when it arrives through a pipe, cut at those places."""
    content = content.encode() if isinstance(content, str) else content
    feed = Feed(["-"], InputSettings(**settings), merge=merge, notify=([] if notices is None else notices).append)
    bounds = sorted({0, len(content), *(cut % (len(content) + 1) for cut in cuts)})
    pipe, chunks = SimpleNamespace(regular=False, position=0, waited=0), (content[a:b] for a, b in pairwise(bounds))
    events = [*feed.read(feed.new_reading("-"), pipe, chunks, complete=True), *feed.close_group()]
    return [event for event in events if isinstance(event, Batch)]


ITEMS = ["a", "b", "c", "2", "10", "007", "é"]
baskets = st.lists(st.sampled_from(ITEMS), max_size=6)
cuts = st.lists(st.integers(0, 10_000), max_size=12)


@st.composite
def queries(draw, top=True):
    threshold = st.sampled_from(
        [
            {"min_count": 1},
            {"min_count": 2},
            {"min_count": 3},
            {"support": 0.1},
            {"support": 0.28},
            {"support": 0.5, "min_count": 2},
        ]
    )
    query = dict(draw(threshold), target=draw(st.sampled_from(["all", "closed", "maximal"])))
    if draw(st.booleans()):
        query["min_size"] = draw(st.integers(1, 3))
        query["max_size"] = draw(st.none() | st.integers(query["min_size"], 4))
        query["containing"] = draw(st.lists(st.sampled_from(ITEMS), max_size=2))
    if top and draw(st.integers(0, 3)) == 0:
        query["top"] = draw(st.integers(1, 12))
    return query


def append(text, name="log"):
    with open(name, "ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)
