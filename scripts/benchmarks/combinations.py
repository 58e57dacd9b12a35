"""Every feature, alone and with others, against its plain form: in the command and the library, small and large."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from mfistream import Job, run
from mfistream.cli import mfistream
from mfistream.cli.session import OWN_OPTIONS
from scripts.benchmarks.datasets import FOLDER, generated, with_first_field, written
from scripts.benchmarks.measure import COMMAND, Row, fastest
from scripts.incidents import Fault, requests

_SMALL, _LARGE = 5000, 300_000  # transactions
_EPOCH = 1_700_000_000
_RUNS = 2

# In a command line, a name in braces is an input of that kind, or a number that follows from the size.
_ONCE = "mine {baskets} --support 0.2%"
_SLIDING = "mine {baskets} --window {window} --every {step} --support 0.2%"
_TIMED = "mine {timed} --time-column 1 --window {seconds} --every {step_seconds} --support 0.2%"
_KEYED = "mine {keyed} --by 1 --window {window} --every {step} --support 0.2%"
_EACH = "mine {baskets} --window {window} --every 1 --changes --min-count {count}"
_RULES = _SLIDING + " --rules --min-confidence 0.9 --max-size 3"
_SALES = "mine {sales} --id-column invoice --item-column product --support 0.2%"
_RECORDS = "mine {requests} --columns region,version,status --support 1%"
_EXPLAIN = "explain {requests} --when status>=500 --time-column ts"
_ALERTS = _EXPLAIN + " --window 10m --every 1m"
_STATE = "--state {scratch}/state"

_ADDITIONS = {
    _ONCE: ["--target closed", "--target maximal", "--sort count", "--min-size 3", "--exclude 1*", _STATE],
    _SLIDING: [
        *("--target closed", "--target maximal", "--sort count", "--top 500", "--changes", "--partial", "--with 7"),
        *("--max-basket 12", "--ignore-case", "--threads 1", "--max-memory 2G", "--adaptive", "--follow"),
        *(_STATE, f"--changes {_STATE}", f"{_STATE} -o {{scratch}}/all.txt --append"),
    ],
    _TIMED: ["--changes", "--lateness 30s", "--unit 5s", _STATE],
    _KEYED: ["--changes", "--target closed", "--top 500", _STATE, f"--changes {_STATE}", "-o {scratch}/{{key}}.txt"],
    _RULES: ["--significant", "--changes", "--rank leverage --top 100", "--then 1*"],
    _SALES: [
        "--by store",
        "--where quantity>0",
        "--columns store",
        "--time-column date",
        "--time-column date --columns @weekday",
        _STATE,
    ],
    _RECORDS: ["--by region", "--where status<500", "--bin status=300,500", "--time-column ts", "--on-error skip"],
    _EXPLAIN: ["--by region", _STATE],
    _ALERTS: ["--changes", "--against previous", "--by region", "--follow", f"--changes --follow {_STATE}"],
}
_OTHER_FORMS = [
    (_ONCE, _ONCE.replace("{baskets}", "{packed}")),
    (_ONCE, "mine {baskets} --top 2000"),
    (_SLIDING, _TIMED),
    (_SLIDING, _KEYED),
    (_SLIDING, _SLIDING.replace("--window {window} ", "") + " --min-count 20"),
    (_EACH, f"{_EACH} --target closed"),
    (_EACH, _EACH.replace("--min-count {count}", "--top 100")),
    (_EACH, _EACH.replace("{baskets} --window {window}", "{timed} --time-column 1 --window {seconds}")),
    (_EACH, _EACH.replace("{baskets}", "{keyed} --by 1")),
]
_REPORTS = [_SLIDING, f"{_SLIDING} --changes", _RULES, _KEYED, _ALERTS]
_WRITERS = ["jsonl", "csv", "tsv", "spmf", "html", "parquet", "table"]


def combinations() -> Iterator[Row]:
    added = [(plain, f"{plain} {options}") for plain, each in _ADDITIONS.items() for options in each]
    for plain, line in [*added, *_OTHER_FORMS]:
        for size in (_SMALL, _LARGE):
            yield _against(plain, line, size, _by_command)
            if not any(f" {option} " in f"{line} " for option in ("-o", "--max-memory", "--follow")):
                yield _against(plain, line, size, _by_library)


def writers_and_reports() -> Iterator[Row]:
    for plain in _REPORTS:
        for name in _WRITERS:
            if (name, plain) != ("spmf", _ALERTS):  # it has no form for patterns
                yield from (_against(plain, f"{plain} --format {name}", size, _by_command) for size in (_SMALL, _LARGE))


def _against(plain: str, line: str, size: int, way: Callable[[list[str]], float]) -> Row:
    name = "library" if way is _by_library else "command"
    work = f"{name}, {size:,}: `{line.replace(plain, '...')}`"
    return Row(work, _seconds(line, size, way), f"`{plain}`", _seconds(plain, size, way), 0.5)


@cache
def _seconds(line: str, size: int, way: Callable[[list[str]], float]) -> float:
    times = []
    for _ in range(_RUNS):
        with tempfile.TemporaryDirectory() as scratch:
            times.append(way(line.format(scratch=scratch, **_values(size)).split()))
    return min(times)


def _by_command(words: list[str]) -> float:
    started = time.perf_counter()
    with subprocess.Popen([COMMAND, *words, "--quiet"], stdout=subprocess.DEVNULL) as running:
        if "--follow" in words:
            _wait_until_read(running.pid, words[1])
            running.send_signal(signal.SIGINT)
    if running.returncode != (130 if "--follow" in words else 0):
        raise SystemExit(f"{' '.join(words)}: exit status {running.returncode}")
    return time.perf_counter() - started


def _wait_until_read(process: int, path: str) -> None:
    """By the bytes that it has read, which its own modules add to. So it must have gone quiet as well."""
    before = None
    while True:
        time.sleep(0.02)
        read = int(Path(f"/proc/{process}/io").read_text().split()[1])
        is_asleep = Path(f"/proc/{process}/stat").read_text().split()[2] == "S"
        if is_asleep and read == before and read > os.path.getsize(path):
            return
        before = read


def _by_library(words: list[str]) -> float:
    options = mfistream.get_command(None, words[0]).make_context(words[0], words[1:]).params
    job = Job.of(*options.pop("files"), **{name: options[name] for name in options.keys() - OWN_OPTIONS})
    with warnings.catch_warnings(action="ignore"):
        return fastest(lambda: deque(run(job), 0), runs=1)[0]


@cache
def _values(size: int) -> dict[str, object]:
    baskets, window = generated(f"T8.I4.N1500.D{size} --seed 91"), max(2000, size // 15)
    packed = FOLDER / f"{baskets.name}.gz"
    with baskets.open("rb") as source, gzip.open(packed, "wb") as target:
        shutil.copyfileobj(source, target)
    keys = 10 if size == _LARGE else 2
    fault = Fault({"region": "ap-south", "version": "2.4.0"}, 3000, 3900, 0.4)
    return {
        "baskets": baskets,
        "packed": packed,
        "timed": with_first_field(baskets, "timed", lambda line, _: _EPOCH + line // 10),
        "keyed": with_first_field(baskets, "keyed", lambda _, chance: f"k{chance.randrange(keys)}"),
        "sales": written(f"sales-{size}.csv", lambda: _sales(baskets, size)),
        "requests": written(
            f"requests-{size}.jsonl", lambda: (json.dumps(each) + "\n" for each in requests(91, 7200, size, [fault]))
        ),
        "window": window,
        "step": window // 20,
        "count": window // 500,
        "seconds": f"{window // 10}s",
        "step_seconds": f"{window // 200}s",
    }


def _sales(baskets: Path, size: int) -> Iterator[str]:
    yield "invoice,date,store,product,quantity\n"
    for number, line in enumerate(baskets.open()):
        date = time.strftime("%Y-%m-%d %H:%M", time.gmtime(_EPOCH + number * 30 * 86_400 // size))
        yield from (f"{number},{date},s{number % 2},p{item},{number % 9}\n" for item in line.split())
