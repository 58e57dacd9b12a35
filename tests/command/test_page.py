"""The HTML page, as text and in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, append, error_of, run

EVENTS = f"{ROOT}/data/events.jsonl --time-column ts --window 10m --every 1m"
HOSTILE = [
    "<script>document.title='run'</script>",
    '"><img src=x onerror=alert(1)>',
    "</svg></td>&amp;",
    "a\u202eb\x1b",
]
# It opens the page, and clicks twice on a heading. Outside the page, it is not held back by that one's policy.
DRIVER = """<iframe src="page.html" onload="
  const page = this.contentDocument, found = {};
  const rows = () => [...page.querySelectorAll('table')[0].tBodies[0].rows];
  const column = () => rows().map(row => row.querySelector('.number').dataset.value);
  const button = page.querySelector('th.number button');
  button.click(); found.once = column(); button.click(); found.twice = column();
  found.items = [...page.querySelectorAll('bdi')].map(each => each.textContent);
  found.title = page.title;
  found.foreign = page.querySelectorAll('img').length + page.querySelectorAll('script').length - 1;
  found.drawn = page.querySelector('figure').getBoundingClientRect().height;
  document.body.textContent = JSON.stringify(found);
"></iframe>"""


def page(words, stdin="", status=0):
    run(f"{words} -o page.html", stdin, status)
    return Path("page.html").read_text()


def in_browser():
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    Path("driver.html").write_text(DRIVER)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (
        os.geteuid() == 0
    )
    words = [
        browser,
        *flags.split(),
        f"--user-data-dir={Path('profile').resolve()}",
        Path("driver.html").resolve().as_uri(),
    ]
    shown = subprocess.run(words, capture_output=True, text=True, check=True, timeout=90).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))


@pytest.mark.parametrize(
    "words",
    [
        "mine --min-count 2 --max-size 2",
        "mine --min-count 2 --rules --by key",
        "mine --min-count 2 --window 200 --every 50 --changes",
        "explain --when-item bad --by key",
    ],
)
def test_the_table_sorts_and_users_text_stays_text(words):
    baskets = [
        [HOSTILE[number % 4], *["bad"] * (number % 4 == 0 or number % 16 in (1, 5, 9)), f"n{number % 3}"]
        for number in range(400)
    ]
    baskets += [[HOSTILE[0], "late"]] * 30
    records = "".join(json.dumps({"key": HOSTILE[1], "items": items}) + "\n" for items in baskets)
    assert not re.search(r'(src|href)="[^#]|url\(|@import', page(f"{words} --input jsonl --item-column items", records))
    found = in_browser()
    once, twice = (list(map(float, found[clicks])) for clicks in ("once", "twice"))
    assert len(set(once)) > 1
    assert sorted([once, twice]) == [sorted(once), sorted(once, reverse=True)]
    assert HOSTILE[0] in found["items"]
    assert (found["foreign"], found["title"] != "run", found["drawn"] > 20) == (0, True, True)


def test_a_large_result_is_cut_with_a_word_on_what_is_left_out():
    text = page("mine --min-count 1", " ".join("abcdefghijkl") + "\n")
    assert (text.count("<tr>"), "the first 1,000 of 4,095 rows; 3,095 are left out" in text) == (1001, True)
    text = page("mine --min-count 1 --by 1", "".join(f"k{number} a\n" for number in range(230)))
    assert (text.count("<section"), "30 more keys are left out" in text) == (200, True)


def trends(text):
    return re.findall(r'<path d="(M[^"]*)"/>', text)


def test_a_trend_has_a_point_for_each_report_also_over_many_runs():
    whole = page(f"mine {EVENTS} --columns status --top 1")
    assert [path.count("L") for path in trends(whole)] == [31]
    for number in range(3):
        append("a\n" * 10 + "b\n" * number)
        text = page("mine log --window 10 --top 1 --state s")
    assert [path.count("L") for path in trends(text)] == [3]


def test_a_long_run_keeps_a_bounded_trend():
    (path,) = trends(page("mine --window 5 --every 1 --top 1", "a\n" * 3000))
    assert 50 < path.count("L") <= 121


def test_changes_are_a_log_with_the_newest_first():
    text = page(
        f"explain {ROOT}/data/requests.jsonl --when status>=500 --time-column ts --window 10m --every 1m --changes"
    )
    assert re.findall('<td class="(entered|left)"', text) == ["left", "entered"]
    assert "What sets status&gt;=500 apart" in text


def test_a_page_for_each_key_and_one_on_stdout():
    run(f"mine {EVENTS} --columns status --top 1 --by host -o {{key}}.html")
    assert [len(trends(Path(f"web{number}.html").read_text())) for number in (1, 2, 3)] == [1] * 3
    assert run(f"mine {EVENTS} --columns status --top 1 --format html").stdout.count("<html") == 1


def test_a_withheld_report_leaves_the_page_and_an_empty_one_says_why():
    before = page("mine --min-count 3", "a\n")
    assert "Nothing is frequent" in before
    assert page("mine --min-count 1 --max-itemsets 2", "a b c\n", status=3) == before


def test_the_page_names_a_key_whose_report_was_withheld():
    shown = page("mine --by 1 --min-count 1 --max-itemsets 2", "kiosk a b c\nshop a\n", status=3)
    assert re.search(r"<h2>1=kiosk</h2><p [^>]*>Report 1 was withheld", shown)


@pytest.mark.parametrize("name", ["a.html", "a.parquet"])
def test_a_whole_file_cannot_be_appended_to(name):
    assert "{report}" in error_of(f"mine --top 1 -o {name} --append", status=2)
