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
from scripts.examples import PAGES, SILENT_EXAMPLE, has_examples, with_outputs
from scripts.reference import reference

BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(SILENT_EXAMPLE.findall(page.read_text()))
    if "pip install" not in code  # .ci/run does that
]
ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"
SHOWING_OUTPUT = [page for page in PAGES if has_examples(page) and page.name != "spark.md"]  # see tests/spark


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_example_runs(language, code):
    shutil.copytree(ROOT / "data", "data")
    environment = os.environ | {"PATH": f"{Path(COMMAND[0]).parent}:{os.environ['PATH']}", "HOME": os.getcwd()}
    if language == "crontab":
        assert "%" not in code  # cron reads it as a line break
        code, environment["PATH"] = code.split(maxsplit=5)[5], "/usr/bin:/bin"
        os.symlink(".", "mfistream")
        os.symlink(sys.prefix, ".venv")
    if written := re.search(r" -o (\S+)", code):
        code += f"cat {written[1]}"
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-eo", "pipefail", "-c", code]
    if "--live" in code:
        command = [sys.executable, "-c", ON_A_TERMINAL, *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True) as example:
        assert example.stdout.readline()
        if re.search("tail -F|--follow|follow=True", code):
            os.killpg(example.pid, signal.SIGKILL)
        else:
            example.communicate()
            assert example.returncode == 0


@pytest.mark.parametrize("page", SHOWING_OUTPUT, ids=lambda page: page.name)
def test_examples_print_what_they_show(page):
    if "jq -r" in page.read_text() and not shutil.which("jq"):
        pytest.skip("jq is not installed")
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
    assert (ROOT / "docs" / "reference" / "options.md").read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
