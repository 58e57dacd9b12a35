"""The commands and programs in the README and the manual's examples run as they are printed."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT

from scripts.reference import reference

PAGES = [ROOT / "README.md", ROOT / "docs" / "recipes.md", ROOT / "docs" / "library.md"]
BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(sh|python|crontab)\n(.*?)```", page.read_text(), re.DOTALL)
    )
    if not code.startswith(("make ", "pip "))  # .ci/run does those
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_example_runs(language, code):
    shutil.copytree(ROOT / "data", "data")
    environment = os.environ | {"PATH": f"{Path(COMMAND[0]).parent}:{os.environ['PATH']}", "HOME": os.getcwd()}
    if "| jq" in code and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    if language == "crontab":
        assert "%" not in code  # cron reads it as a line break
        code = code.split(maxsplit=5)[5] + "cat latest.csv"
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-eo", "pipefail", "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True) as example:
        assert example.stdout.readline()
        if re.search("tail -F|--follow", code):
            os.killpg(example.pid, signal.SIGKILL)
        else:
            example.communicate()
            assert example.returncode == 0


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text() == reference(), "run `make docs`"
