"""What holds for every window and every kind of report, with keys or without."""

import pickle
import random
from collections import defaultdict
from datetime import datetime
from itertools import pairwise, product
from pathlib import Path

import oracle
import pytest
from helpers import append, in_chunks_of, mined

import mfistream
from mfistream import Job, read, reports

WINDOWS = {
    "landmark": {},
    "landmark by count": {"every": 7},
    "count": {"window": 6},
    "count by count": {"window": 6, "every": 4},
    "count, partly full": {"window": 6, "every": 4, "partial": True},
    "count by time": {"window": 4, "every": "5s"},
    "time": {"window": "9s"},
    "time by time": {"window": "6s", "every": "3s"},
    "time, waiting": {"window": "6s", "every": "4s", "lateness": "2s"},
    "time by count": {"window": "6s", "every": 3},
    "adaptive": {"window": 20, "adaptive": True},
}
KINDS = {
    "itemsets": {"support": 0.3, "min_count": 2},
    "top": {"top": 3, "target": "closed"},
    "rules": {"min_count": 2, "rules": True, "sort": "items"},
    "changes": {"min_count": 2, "changes": True},
    "changes of rules": {"min_count": 2, "rules": True, "changes": True},
}
SIGNS = {"+": "entered", "-": "left"}
READING = {"id_column": "id", "item_column": "item", "time_column": "t", "where": "ok=1"}


def make_orders():
    """(time, store, items, kept). Two stores go quiet for a while and come back."""
    chance, time, orders = random.Random(4), 100, []
    for number in range(110):
        time += chance.choice([0, 0, 1, 1]) + 20 * (number == 60)
        store = chance.choice(["Leeds", "10", "9", ""][: 2 if 20 < number < 80 else 4])
        orders.append((time, store, chance.sample("abcd", chance.randint(1, 3)), chance.random() < 0.9))
    return orders


ORDERS = make_orders()
TEXT = "id,t,store,item,ok\n" + "".join(
    f"{number},{time},{store},{item},{int(kept)}\n"
    for number, (time, store, items, kept) in enumerate(ORDERS)
    for item in items
)
CASES = [case for case in product(WINDOWS, KINDS, ["", "store"]) if not (case[0] == "adaptive" and case[2])]


@pytest.fixture(params=CASES, ids=" / ".join)
def options(request):
    window, kind, by = request.param
    Path("data.csv").write_text(TEXT)
    return READING | WINDOWS[window] | KINDS[kind] | ({"by": by} if by else {})


def plain(report):
    """A report of the library's, as far as the command prints it too."""
    rows = list(report)
    if len(report.columns.sides) > 1:
        rows = (
            sorted((sign, row[:2], row.count) for sign, row in rows)
            if report.columns.is_signed
            else [row[:3] for row in rows]
        )
    end = report.window.end and report.window.end.isoformat()
    return report.key, report.number, *report.window[:3], end, report.min_count, rows


def printed(report):
    rows = [(tuple(row["items"]), row["count"]) for row in report.get("itemsets", [])]
    rows += [(tuple(row["antecedent"]), tuple(row["consequent"]), row["count"]) for row in report.get("rules", [])]
    changes = [(sign, row) for sign, key in SIGNS.items() for row in report.get(key, [])]
    of_itemsets = [(sign, tuple(row["items"]), row["count"]) for sign, row in changes if "items" in row]
    rows += sorted(of_itemsets, key=lambda change: change[1]) or sorted(
        (sign, (tuple(row["antecedent"]), tuple(row["consequent"])), row["count"]) for sign, row in changes
    )
    return *map(report.get, ("key", "report", "first", "last", "size", "end", "min_count")), rows


def run(options, path="data.csv", **more):
    return [plain(report) for report in mfistream.run(Job.of(path, **options | more))]


def test_the_command_equals_the_library(options):
    words = [
        word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value) if word is not True
    ]
    job = pickle.loads(pickle.dumps(Job.of("data.csv", **options)))
    pace = {name: options[name] for name in ("every", "partial", "lateness", "changes", "by") if name in options}
    from_read = reports(read("data.csv", **READING), job.new_window(), job.query, **pace)
    expected = list(map(printed, mined(["data.csv", *words])))
    assert expected
    assert list(map(plain, mfistream.run(job))) == list(map(plain, from_read)) == expected


@pytest.mark.parametrize("size", [1, 37])
def test_any_chunking_equals_any_other(options, size):
    expected = run(options)
    with in_chunks_of(size):
        assert run(options) == expected


@pytest.mark.filterwarnings("ignore:.*waits")
def test_one_run_equals_many(options, monkeypatch):
    monkeypatch.setattr("mfistream.checkpoint.file._SMALLEST_TO_ADD_TO", 0)
    whole, pieces = run(options, state="one", complete=True), []
    for start, stop in pairwise([0, *sorted(random.Random(str(options)).sample(range(len(TEXT)), 9)), len(TEXT)]):
        append(TEXT[start:stop], "log.csv")
        pieces += run(options, "log.csv", state="many", complete=stop == len(TEXT))
    assert contents(mfistream.load("many")) == contents(mfistream.load("one"))
    if options.get("changes"):
        assert replayed(pieces) == replayed(whole)
    else:  # each of the many has a final report of its own, which takes a number
        unnumbered = [(key, *rest) for key, _, *rest in pieces]
        assert all((key, *rest) in unnumbered for key, _, *rest in whole if rest[2])


def contents(window):
    parts = [(key, window.of(*key.values())) for key in window.keys()] if window.by else [(None, window)]  # noqa: SIM118
    return window.total, [(key, len(part), dict(part.mine(min_count=1))) for key, part in parts]


def replayed(found):
    frequent = set()
    for key, *_, changes in found:
        frequent ^= {(str(key), items) for _, items, _ in changes}
    return frequent


@pytest.mark.parametrize("by", [(), "store"])
@pytest.mark.parametrize("window", [None, 6, "9s"])
def test_pickled_equals_live(window, by):
    Path("data.csv").write_text(TEXT)
    job = Job.of("data.csv", window=window, by=by, top=1, **READING)
    live = job.new_engine(job.new_window()).window
    copy = pickle.loads(pickle.dumps(live))
    for batch in read("data.csv", by=by, **READING):
        for start in range(batch.transactions.size + 1):
            for each in (live, copy):
                each.feed(batch.between(start, min(batch.transactions.size, start + 1)))
            copy = pickle.loads(pickle.dumps(copy))
            copy.compact()
            assert contents(copy) == contents(live)
    assert live.total == sum(kept for *_, kept in ORDERS)


def expected_rows(held, options, before):
    query = {name: options[name] for name in ("support", "min_count", "top", "target") if name in options}
    itemsets = oracle.itemsets(held, **query)
    if options.get("rules") and options.get("changes"):
        rules, counts = oracle.rules(held, itemsets, 0.5), oracle.counts(held)
        changed = before ^ rules.keys()
        before ^= changed
        return [("+" if sides in rules else "-", sides, counts[tuple(sorted(sum(sides, ())))]) for sides in changed]
    if options.get("rules"):
        return [(*sides, measures[0]) for sides, measures in oracle.rules(held, itemsets, 0.5).items()]
    if not options.get("changes"):
        return list(itemsets.items())
    changed = before ^ itemsets.keys()
    before ^= changed
    return [("+" if items in itemsets else "-", items, oracle.counts(held)[items]) for items in changed]


def test_each_key_equals_the_oracle_on_its_own_rows(options):
    kept = [(time, store if "by" in options else None, items) for time, store, items, kept in ORDERS if kept]
    frequent, passed, lasts = defaultdict(set), defaultdict(int), defaultdict(list)
    length = int(options["window"][:-1]) if isinstance(options.get("window"), str) else None
    for key, number, first, last, size, end, _, rows in run(options):
        store = key and key["store"]
        own = [(time, items) for time, other, items in kept if other == store]
        if length and not isinstance(options.get("every"), int):
            end = datetime.fromisoformat(end).timestamp()
            held = [items for time, items in own if end - length <= time < end]
        else:
            held = [items for _, items in own[max(0, first - 1) : last]]
            assert length or len(held) == min(last, options.get("window", last))
        assert (size, sorted(rows)) == (len(held), sorted(expected_rows(held, options, frequent[store])))
        assert number > passed[store] or "lateness" in options or options.get("every") == "3s"
        passed[store] = number
        lasts[store].append(last)
    if not (length or options.get("changes")):
        for store, found in lasts.items():
            total, every, size = (
                sum(other == store for _, other, _ in kept),
                options.get("every"),
                options.get("window", 0),
            )
            assert found[-1] == total
            if isinstance(every, int):
                grid = [
                    at for at in range(1, total) if (at - size) % every == 0 and (at >= size or options.get("partial"))
                ]
                assert found[:-1] == grid
        assert len(lasts) == (4 if "by" in options else 1)
