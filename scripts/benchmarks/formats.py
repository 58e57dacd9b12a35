"""A million records of each input format to one report, against the script that one would write instead."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

lazy import polars

from scripts.benchmarks.datasets import FOLDER, public, written
from scripts.benchmarks.measure import Outcome, Row, agree, mine, process

_LEAST = 1000
_TURNS = 3
_ONE_ROW_AN_ITEM = "--id-column order --item-column product"
_THEN_PYFIM = f"""
import fim, sys
print(round(sum(fim.eclat(baskets, supp=-{_LEAST}, report="#").values())), file=sys.stderr)
"""
_SCRIPTS = {
    "baskets.csv": """import pandas
rows = pandas.read_csv(PATH, header=None, names=range(40), dtype=object, na_filter=False)
baskets = [[item for item in row if item] for row in rows.values.tolist()]""",
    "items.csv": """import pandas
rows = pandas.read_csv(PATH, dtype={"product": object})
baskets = rows.groupby("order", sort=False)["product"].agg(list).tolist()""",
    "baskets.jsonl": """import json
baskets = [json.loads(line) for line in open(PATH)]""",
    "items.parquet": """import polars
baskets = polars.read_parquet(PATH).group_by("order").agg("product")["product"].to_list()""",
    "web.access": r"""import re
match = re.compile(r'\S+ \S+ \S+ \[[^]]*\] "(\S+) ([^ ?]*)[^"]*" (\d+) \S+ "[^"]*" "([^"]*)"').match
fields = (match(line).groups() for line in open(PATH))
baskets = [("method=" + a, "path=" + b, "status=" + c, "agent=" + d) for a, b, c, d in fields]""",
    "web.logfmt": r"""import re
pairs = re.compile(r'\b(?:method|path|status|agent)=(?:"[^"]*"|\S*)').findall
baskets = [pairs(line) for line in open(PATH)]""",
    "web.w3c": r"""import re
match = re.compile(r"\S+ \S+ \S+ (\S+) (\S+) \S+ (\d+) \S+ \S+ (\S+)").match
fields = (match(line).groups() for line in open(PATH) if line[0] != "#")
baskets = [("method=" + a, "path=" + b, "status=" + c, "agent=" + d) for a, b, c, d in fields]""",
}
_LINES = {
    "access": '{client} - - [{time:%d/%b/%Y:%H:%M:%S} +0000] "{method} {path}?{query} HTTP/1.1" {status} {bytes} '
    '"{referrer}" "{agent}"\n',
    "logfmt": "time={time:%Y-%m-%dT%H:%M:%SZ} client={client} method={method} path={path} "
    'query="{query}" status={status} bytes={bytes} referrer={referrer} agent="{agent}"\n',
    "w3c": "{time:%Y-%m-%d %H:%M:%S} {client} {method} {path} {query} {status} {bytes} {referrer} {agent}\n",
}
_FIELDS = "#Fields: date time client method path query status bytes referrer agent\n"


def _in_turns(*runs: Callable[[], Outcome]) -> list[Outcome]:
    """The best of each. These runs are long, and a shared machine's speed changes in less time."""
    return [min(outcomes) for outcomes in zip(*([run() for run in runs] for _ in range(_TURNS)), strict=True)]


def _ours(path: Path, options: str) -> Callable[[], Outcome]:
    return lambda: mine(path, f"{options} --min-count {_LEAST}", runs=1)


def _script(path: Path) -> Callable[[], Outcome]:
    def run() -> Outcome:
        source = f"PATH = {str(path)!r}\n{_SCRIPTS[path.name]}{_THEN_PYFIM}"
        seconds, found = process(sys.executable, "-c", source, runs=1)
        return Outcome(seconds, int(found), 0)

    return run


def _row(work: str, ours: Outcome, peer: str, theirs: Outcome, target: float) -> Row:
    agree(ours.rows, theirs.rows, work)
    return Row(work, ours.seconds, peer, theirs.seconds, target, megabytes=ours.megabytes)


def _baskets() -> Iterator[list[str]]:
    return ([f"sku-{item}" for item in line.split()] for line in public("T5I4D1000K").open())


def _items() -> Path:
    def lines() -> Iterator[str]:
        yield "order,product\n"
        yield from (f"{order},{item}\n" for order, items in enumerate(_baskets()) for item in items)

    return written("items.csv", lines)


def baskets() -> Iterator[Row]:
    as_csv = written("baskets.csv", lambda: (",".join(items) + "\n" for items in _baskets()))
    as_json = written("baskets.jsonl", lambda: (json.dumps(items) + "\n" for items in _baskets()))
    for name, path, options, peer, target in (
        ("csv", as_csv, "", "pandas", 5),
        ("csv, one row an item", _items(), _ONE_ROW_AN_ITEM, "pandas", 8),
        ("jsonl", as_json, "", "json", 5),
    ):
        ours, theirs = _in_turns(_ours(path, options), _script(path))
        yield _row(f"A million baskets as {name}", ours, f"{peer}, then pyfim", theirs, target)


def parquet() -> Iterator[Row]:
    path, tenfold = FOLDER / "items.parquet", FOLDER / "items-tenfold.parquet"
    if not tenfold.exists():
        rows = polars.read_csv(_items())
        rows.write_parquet(path)
        copies = [rows.with_columns(polars.col("order") + copy * 1_000_000) for copy in range(10)]
        polars.concat(copies).write_parquet(tenfold)
    ours, theirs = _in_turns(_ours(path, _ONE_ROW_AN_ITEM), _script(path))
    yield _row("A million baskets as parquet, one row an item", ours, "Polars' group-by, then pyfim", theirs, 3)
    base, ours = (mine(each, f"{_ONE_ROW_AN_ITEM} --window 20000 --min-count 20") for each in (path, tenfold))
    work, peer = "Ten million of them, window 20,000", f"ours on 1M, in {base.megabytes} MB"
    yield Row(work, ours.seconds, peer, base.seconds, 1 / 12, megabytes=ours.megabytes)


def _requests() -> Iterator[dict[str, Any]]:
    """Thirty a second, to 3,000 paths that are ever less popular, from 200 browsers."""
    chance = random.Random(14)
    agents = [
        f"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/{100 + n / 10} Safari/537" for n in range(200)
    ]
    for number in range(1_000_000):
        yield {
            "time": datetime.fromtimestamp(1_700_000_000 + number // 30, UTC),
            "client": f"10.{chance.randrange(4)}.{chance.randrange(256)}.{chance.randrange(256)}",
            "method": chance.choices(["GET", "POST", "HEAD"], [85, 12, 3])[0],
            "path": f"/shop/page-{int(3000 ** chance.random())}",
            "query": f"ref={chance.getrandbits(24):x}",
            "status": chance.choices([200, 304, 404, 500], [80, 12, 6, 2])[0],
            "bytes": chance.randrange(50_000),
            "referrer": f"https://example.com/{chance.randrange(500)}",
            "agent": agents[int(200 ** chance.random()) - 1],
        }


def _log_lines(name: str) -> Iterator[str]:
    yield _FIELDS * (name == "w3c")
    for request in _requests():
        if name == "jsonl":
            yield json.dumps(request, default=datetime.isoformat) + "\n"
        else:
            yield _LINES[name].format_map(request | {"agent": request["agent"].replace(" ", "+")})


def logs() -> Iterator[Row]:
    paths = {name: written(f"web.{name}", lambda name=name: _log_lines(name)) for name in ("jsonl", *_LINES)}
    options = "--columns method,path,status,agent"
    for name in _LINES:
        work, path = f"A million requests as {name}, four columns", paths[name]
        ours, theirs, as_json = _in_turns(
            _ours(path, f"--input {name} {options}"), _script(path), _ours(paths["jsonl"], options)
        )
        yield _row(work, ours, "`re`, then pyfim", theirs, 5)
        yield _row(work, ours, "ours on jsonl", as_json, 0.5)
