"""The commands and programs in the README and the manual's examples run as they are printed."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, wait_until

from mfistream import load
from scripts.examples import MANUAL, with_outputs
from scripts.reference import reference

PAGES = [ROOT / "README.md", ROOT / "docs" / "recipes.md", ROOT / "docs" / "library.md", ROOT / "docs" / "explain.md"]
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
        code = code.split(maxsplit=5)[5] + "cat latest.csv" * ("latest.csv" in code)
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-eo", "pipefail", "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True) as example:
        assert example.stdout.readline()
        if re.search("tail -F|--follow|follow=True", code):
            os.killpg(example.pid, signal.SIGKILL)
        else:
            example.communicate()
            assert example.returncode == 0


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_examples_print_what_they_show(page):
    shutil.copytree(ROOT / "data", "data")
    assert with_outputs(page.read_text()) == page.read_text(), "run `make docs`"


def test_the_service_goes_on_after_a_kill():
    (service,) = (block.values[1] for block in BLOCKS if "follow=True" in block.values[1])
    service = "import mfistream.engine.checkpointer as saving; saving._SECONDS_BETWEEN_SAVES = 0\n" + service
    lines, printed = (ROOT / "data" / "events.jsonl").read_text().splitlines(keepends=True), []
    os.mkdir("data")
    for stop in (len(lines) // 2, len(lines)):
        Path("data/events.jsonl").write_text("".join(lines[:stop]))
        with open("printed", "a") as out, subprocess.Popen([sys.executable, "-c", service], stdout=out) as running:
            wait_until(lambda stop=stop: os.path.exists("events.state") and load("events.state").total == stop)
            running.kill()
        printed.append(Path("printed").read_text())
    os.remove("events.state")
    whole = subprocess.check_output([sys.executable, "-c", service.replace("follow=True", "follow=False")], text=True)
    assert 0 < len(printed[0]) < len(printed[1])
    assert whole.startswith(printed[1])


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text() == reference(), "run `make docs`"
