"""Fills in what the manual's `console` examples print."""

import re
import shlex
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

from scripts.benchmarks.measure import COMMAND

ROOT = Path(__file__).parent.parent
MANUAL = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```console" in page.read_text()]

_EXAMPLE = re.compile(r"^(\$ mfistream ((?:.*\\\n)*.*)\n)((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def with_outputs(page: str) -> str:
    """Run it in a folder that has `data`. Where a table is shown, that is asked for, as a terminal would."""

    def rerun(example: re.Match[str]) -> str:
        words = shlex.split(example[2].replace("\\\n", "")) + ["--format", "table"] * example[3].startswith("Report")
        printed = subprocess.check_output([COMMAND, *words], text=True).rstrip()
        return example[1] + printed + "\n" * bool(printed)

    return _EXAMPLE.sub(rerun, page)


def main() -> None:
    for page in MANUAL:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            shutil.copytree(ROOT / "data", "data")
            page.write_text(with_outputs(page.read_text()))


if __name__ == "__main__":
    main()
