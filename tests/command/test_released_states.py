"""State files saved by releases. Each was made by running a case's `options` on its `before`, in /srv/shop."""

import gzip
import pickle
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import ROOT, counted, final, mined, run

STATES = ROOT / "tests" / "states"


class Case(NamedTuple):
    options: str
    before: dict[str, bytes]
    after: dict[str, bytes]  # is appended to those files
    reports: list[dict]


def utf16(text):
    return text.encode("utf-16-le")


CURSORS = {
    "fimi": Case(
        "log --window 4 --every 2 --min-count 2 --changes",
        {"log": b"@ITEM=1=green tea\n1 jam\n1 jam\nbun\n1\nbun ja"},
        {"log": b"m\n1 bun\n"},
        [{"report": 2, "last": 6, "entered": {("bun",): 3}, "left": {("green tea", "jam"): 0, ("jam",): 1}}],
    ),
    "ibm": Case(
        "log --input ibm --encoding utf-16 --time-column 1 --window 2s --every 1s --lateness 1s --min-count 1",
        {"log": utf16("\ufeff1 1 1 5\r\n2 2 1 6\r\n3 3 2 5 7\r\n2 2 1")[:-1]},
        {"log": utf16("1 8\r\n4 4 1 5\r\n")[1:]},
        [
            {"report": 2, "last": 4, "itemsets": {("5",): 1, ("6",): 1, ("8",): 1}},
            {"report": 3, "last": 5, "itemsets": {("5",): 2, ("7",): 1, ("5", "7"): 1}},
        ],
    ),
    "csv": Case(
        "log --input csv --id-column Order --item-column Item --time-column When --where Qty>0 --window 3 --top 3",
        {"log": b'Sales\nOrder;When;Item;Qty\n1;13/05/2024;tea;1\n2;13/05/2024;tea;1\n2;13/05/2024;"jam\nja'},
        {"log": b'r";2\n2;13/05/2024;bun;0\n3;01/06/2024;tea;1\n4;02/06/2024;bun;1\n'},
        [{"report": 2, "last": 3, "itemsets": {("tea",): 3, ("jam\njar",): 1, ("jam\njar", "tea"): 1}}],
    ),
    "jsonl": Case(
        "log.2.gz log.1 log --input jsonl --columns status --time-column ts --window 1m --min-count 1",
        {
            "log.3": b'{"ts":1715610600000,"status":"never read"}\n',
            "log.2.gz": gzip.compress(b'{"ts":1715610601000,"status":200}\n', mtime=0),
            "log.1": b'{"ts":1715610602000,"status":404}\n',
            "log": b'{"ts":1715610603000,"status":200}\n{"ts":17156',
        },
        {"log.1": b'{"ts":1715610602500,"status":404}\n', "log": b'10604000,"status":500}\n'},
        [{"report": 2, "last": 5, "itemsets": {("status=200",): 2, ("status=404",): 2, ("status=500",): 1}}],
    ),
}


def requests(start, stop):
    """Two hosts. From the 500th request on, one route fails."""
    return "".join(
        f"ts={1715610600 + n // 5} host=web{n % 2} route=/{n % 3} status={500 if n >= 500 and n % 3 == 1 else 200}\n"
        for n in range(start, stop)
    ).encode()


# What version 2 added. Each was saved after `requests(0, 700)`, in a file called log.
TIMED = "log --input logfmt --window 1m --every 10s"
FEATURES = {
    "keys": f"mine {TIMED} --by host --support 20% --changes",
    "counted-keys": "mine log --input logfmt --columns route,status --by host --window 200 --every 50 --top 3",
    "rules": f"mine {TIMED} --support 25% --rules --changes",
    "explain": f"explain {TIMED} --when status=500 --against previous",
    "alert": f"explain {TIMED} --when status=500 --changes",
}


def essence(report):
    rows = {key: counted(report, key) for key in ("itemsets", "entered", "left") if key in report}
    return {"report": report["report"], "last": report["last"], **rows}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", CURSORS)
def test_a_state_goes_on_in_the_middle_of_its_files(name, version):
    case = CURSORS[name]
    shutil.copy(STATES / f"v{version}-cursor-{name}.state", "state")
    for path, content in case.before.items():
        Path(path).write_bytes(content + case.after.get(path, b""))
    assert list(map(essence, mined(f"{case.options} --state state"))) == case.reports


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("transaction", "--window 3 --input fimi", {"b": 3, "e": 3, "c": 1, "a": 1}),
        ("time", "--window 2s --input csv --time-column t --id-column id --item-column v", {"b": 1, "c": 1, "d": 1}),
        ("adaptive", "--window 3 --adaptive --input fimi", {"b": 3, "e": 3, "c": 1, "a": 1}),
    ],
)
def test_version_1_goes_on_from_a_pipe(name, options, expected):
    shutil.copy(STATES / f"v1-{name}.state", "state")
    more = "t,id,v\n3,4,d\n" if name == "time" else "b e\n"
    assert final(f"--min-count 1 --max-size 1 --state state {options}", more) == expected


def test_version_1_pickles_open():
    transaction, time, adaptive = pickle.loads((STATES / "v1-windows.pickle").read_bytes())
    assert (transaction.size, transaction.total, transaction.items()) == (2, 3, {7: 1, "7": 1, "b": 2})
    assert (str(time.length), time.total, time.items()) == ("2s", 3, {"b": 2, "c": 1})
    assert (adaptive.capacity, adaptive.total, adaptive.items()) == (20, 25, {"a": 20})


@pytest.mark.parametrize("name", FEATURES)
def test_version_2_goes_on_as_a_state_saved_today_does(name):
    shutil.copy(STATES / f"v2-{name}.state", "released")
    Path("log").write_bytes(requests(0, 700))
    run(f"{FEATURES[name]} --state today")
    Path("log").write_bytes(requests(0, 700) + requests(700, 1200).replace(b"status=500", b"status=200"))
    released, today = (run(f"{FEATURES[name]} --state {state}").stdout for state in ("released", "today"))
    assert released == today != ""
