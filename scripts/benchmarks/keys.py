"""`--by`: many keys against none, against pandas, and in memory."""

import random
import sys
from collections.abc import Iterator

from scripts.benchmarks.datasets import first_lines, public, written
from scripts.benchmarks.measure import Row, agree, mine, process

_LOADING = {
    "a basket a row": """
rows = pandas.read_csv(PATH, header=None, names=range(41), dtype=object, na_filter=False)
groups = ([[item for item in row[1:] if item] for row in part.values.tolist()] for _, part in rows.groupby(0))
""",
    "a basket a cell": """
rows = pandas.read_csv(PATH, dtype=object)
groups = (part.tolist() for _, part in rows["items"].str.split("|").groupby(rows["store"]))
""",
}
_MINING = """
spectra = (fim.eclat(baskets, supp=-5, report="#") for baskets in groups)
print(round(sum(sum(dict(spectrum).values()) for spectrum in spectra)), file=sys.stderr)
"""


def keys() -> Iterator[Row]:
    million = public("T5I4D1000K")

    def with_stores(between: str) -> Iterator[str]:
        chance = random.Random(11)
        return (f"s{chance.randrange(1000)},{between.join(line.split())}\n" for line in million.open())

    files = [
        (written("stores.csv", lambda: with_stores(",")), "--by 1", "--skip-columns 1"),
        (
            written("stores-cells.csv", lambda: ["store,items\n", *with_stores("|")]),
            "--item-column items --item-separator | --by store",
            "--item-column items --item-separator |",
        ),
    ]
    for (form, loading), (path, keyed, unkeyed) in zip(_LOADING.items(), files, strict=True):
        work = f"A million baskets over 1,000 keys, count 5 in each, as csv with {form}"
        ours, without = mine(path, f"{keyed} --min-count 5"), mine(path, f"{unkeyed} --min-count 5000")
        yield Row(
            work, ours.seconds, "ours without `--by`, count 5,000", without.seconds, 0.5, megabytes=ours.megabytes
        )
        script = f"import fim, pandas, sys\nPATH = {str(path)!r}{loading}{_MINING}"
        theirs, found = process(sys.executable, "-c", script, runs=1)
        agree(ours.rows, int(found), work)
        yield Row(work, ours.seconds, "pandas' groupby, then pyfim", theirs, 5)

    baskets = first_lines(million, 300_000)
    small = written("small-keys.dat", lambda: (f"k{at % 100_000} {line}" for at, line in enumerate(baskets.open())))
    ours, without = mine(small, "--by 1 --min-count 2"), mine(small, "--min-count 300")
    work = "100,000 live keys of three baskets, to a report each"
    yield Row(work, ours.seconds, "ours without `--by`", without.seconds, megabytes=ours.megabytes)

    passing = written("passing-keys.dat", lambda: (f"{10**9 + at // 100} k{at} a b\n" for at in range(10_000_000)))
    options = "--by 2 --time-column 1 --window 10s --min-count 1"
    base, ours = mine(first_lines(passing, 1_000_000), options), mine(passing, options)
    work = "Ten million keys that come and go through a time window"
    yield Row(work, ours.seconds, f"ours on 1M, in {base.megabytes} MB", base.seconds, 1 / 12, megabytes=ours.megabytes)
