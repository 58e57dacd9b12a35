"""Real logrotate beside a live writer, with the command following the log or run again and again, and killed."""

import json
import random
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

COMMAND = str(Path(sys.executable).with_name("mfistream"))
ZSTD = "compress\ncompresscmd /usr/bin/zstd\ncompressext .zst\ncompressoptions -q"
MODES = {
    "create": "create",
    "nocreate": "nocreate",
    "compress": "create\ncompress",
    "delaycompress": "create\ncompress\ndelaycompress",
    "zstd": f"create\n{ZSTD}",
    "copy": "copy",
    "copytruncate": "copytruncate",
    "copytruncate-compress": "copytruncate\ncompress",
    "renamecopy": "renamecopy",
    "olddir": "create\ncompress\nolddir old",
    "olddir-copytruncate": "copytruncate\nolddir ../archive",
    "dateext": "create\ncompress\ndateext\ndateformat -%s",
    "extension": "create\ncompress\nextension .log",
    "extension-glob": "create\ncompress\nextension .log",
}


class Outcome(NamedTuple):
    lines: int
    kills: int
    faults: list[str]


class Writer(threading.Thread):
    """Writes numbered lines. Like a daemon, it goes on in a renamed file until logrotate's script has it reopen."""

    def __init__(self, log: Path, request: Path) -> None:
        super().__init__()
        self._log, self._request = log, request
        self.done = threading.Event()

    def run(self) -> None:
        file = self._log.open("ab", buffering=0)
        for number in count():
            if self._request.exists():
                file.close()
                file = self._log.open("ab", buffering=0)
                self._request.unlink()
            if self.done.wait(0.001):
                break
            file.write(b"%d\n" % number)
        file.close()


def rotate_beside_a_writer(folder: Path, mode: str, rotations: int, follow: bool) -> Outcome:
    logs, request, chance = folder / "logs", folder / "reopen", random.Random(mode)
    for each in (logs / "old", folder / "archive"):
        each.mkdir(parents=True)
    log, settings = logs / "app.log", folder / "logrotate.conf"
    reopen = f"postrotate\ntouch {request}; while test -e {request}; do sleep 0.002; done\nendscript"
    settings.write_text(f"{log} {{\nrotate {rotations}\n{MODES[mode]}\n{reopen}\n}}\n")
    settings.chmod(0o600)
    log.touch()

    def start(*options: str) -> subprocess.Popen[bytes]:
        inputs = sorted(logs.glob("app*")) if mode.endswith("glob") else []
        mining = "--window 1 --every 1 --top 1 --state state -o out.jsonl --append"
        with (folder / "errors").open("ab") as errors:
            return subprocess.Popen(
                [COMMAND, "mine", *inputs, log, *mining.split(), *options], cwd=folder, stderr=errors
            )

    def rotate() -> None:
        for _ in range(rotations):
            time.sleep(1.0 if mode == "dateext" else chance.uniform(0, 0.3))  # its names change once a second
            subprocess.run(["logrotate", "--force", "--state", folder / "logrotate.state", settings], check=True)

    start("-q").wait()
    writer, rotator, kills = Writer(log, request), threading.Thread(target=rotate), 0
    writer.start()
    rotator.start()
    while rotator.is_alive():
        with start("-q", *["--follow"] * follow) as miner:
            try:
                miner.wait(chance.uniform(0.5, 3) if follow else chance.uniform(0.05, 0.5))
            except subprocess.TimeoutExpired:
                is_killed = not follow or chance.random() < 0.5
                miner.kill() if is_killed else miner.terminate()
                kills += is_killed
    writer.done.set()
    writer.join()
    start().wait()
    return _judge(folder, kills, may_drop="copytruncate" in mode)


def _judge(folder: Path, kills: int, may_drop: bool) -> Outcome:
    """copytruncate itself drops what is written between its two steps, which a reader may or may not have seen."""
    files = [path for place in ("logs", "archive") for path in (folder / place).rglob("app*")]
    on_disk = {int(line) for path in files for line in subprocess.check_output(["zstd", "-dcf", path]).split()}
    reports = [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]
    counted = [int(report["itemsets"][0]["items"][0]) for report in reports if report["size"]]
    checks = {
        "lost": on_disk.difference(counted),
        "doubled": len(counted) - len(set(counted)),
        "invented": not may_drop and set(counted) - on_disk,
        "out of order": counted != sorted(counted),
        "misnumbered": [report["report"] for report in reports] != list(range(1, len(reports) + 1)),
        "said": (folder / "errors").read_text(),
        "not rotated": len(files) < 3,
    }
    return Outcome(len(counted), kills, [f"{name}: {str(found)[:300]}" for name, found in checks.items() if found])
