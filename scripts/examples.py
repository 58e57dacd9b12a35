"""Runs the manual's examples, and fills in what they print.

In a `console` block, each command follows `$ ` and runs on a terminal. A `python` block's output is the `text` block
after it; one whose first line is a comment with a file's name is saved under that name instead.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from scripts.terminal import on_terminal

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_BLOCK = re.compile(
    r"```console\n(?P<session>.*?)```"
    r"|```python\n# (?P<name>\S+\.py)\n(?P<saved>.*?)```"
    r"|(?P<program>```python\n(?P<code>(?:(?!```).)*)```\n\n```text\n).*?```",
    re.DOTALL,
)
SILENT_EXAMPLE = re.compile(r"```(sh|python|crontab)\n(?!# \S+\.py)((?:(?!```).)*)```\n(?!\n```text)", re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n", re.MULTILINE)
_TERMINAL = {"TERM": "dumb", "COLUMNS": "110", "LINES": "40", "PYTHONHASHSEED": "0"}


def has_examples(page: Path) -> bool:
    return bool(_BLOCK.search(page.read_text()))


def with_outputs(page: str) -> str:
    """A page's examples run in order, in a new folder that has the samples."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "data", Path(folder, "data"))
        return _BLOCK.sub(lambda block: _rerun(block, folder), page)


def _rerun(block: re.Match[str], folder: str) -> str:
    if block["name"]:
        Path(folder, block["name"]).write_text(block["saved"])
        return block[0]
    if block["program"]:
        return f"{block['program']}{_printed([sys.executable, '-c', block['code']], folder)}```"
    commands = _COMMAND.findall(block["session"])
    session = "".join(f"$ {each}\n{_printed(['bash', '-o', 'pipefail', '-c', each], folder)}" for each in commands)
    return f"```console\n{session}```"


def _printed(command: list[str], folder: str) -> str:
    """All that shows on the terminal. A status other than 0 is shown too, so it cannot change unnoticed."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    shown, status = on_terminal(command, _TERMINAL | {"PATH": path}, folder)
    lines = [line.rstrip() for line in shown.rstrip().splitlines()]
    lines += [f"[exit status {status}]"] * bool(status)
    return "".join(f"{line}\n" for line in lines)


def main(names: list[str]) -> None:
    for page in filter(has_examples, map(Path, names) if names else PAGES):
        page.write_text(with_outputs(page.read_text()))


if __name__ == "__main__":
    main(sys.argv[1:])
