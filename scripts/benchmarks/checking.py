"""What the command prints, set against what the peer finds in the same windows."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from scripts.benchmarks.datasets import lines_of
from scripts.benchmarks.measure import agree, printed_reports
from scripts.benchmarks.peers import pyfim_counting, pyfim_itemsets

_TIMED_TRANSACTIONS = 200_000
_COMPARED_WINDOWS = 3

Itemsets = dict[frozenset[bytes], int]


class Checked(NamedTuple):
    rows: int
    peer_seconds: float


class Window(NamedTuple):
    header: dict[str, str]
    transactions: list[list[bytes]]

    @property
    def least(self) -> int:
        return int(self.header["min_count"])


def check(path: Path, options: str, work: str) -> Checked:
    """Compare the itemsets and counts of a few windows, and time the peer on more of them, scaled to all."""
    words = options.split()
    target = words[words.index("--target") + 1] if "--target" in words else "all"
    headers, sizes = zip(*((header, rows.count(b"\n")) for header, rows in printed_reports(path, options)), strict=True)
    timed = _spread(len(headers), min(20, max(2, _TIMED_TRANSACTIONS // int(headers[-1]["size"]))))
    windows = {index: _window(path, headers[index], words) for index in timed}
    compared = [timed[place] for place in _spread(len(timed), _COMPARED_WINDOWS)]
    for index, rows, held in _reports_among(path, options, compared):
        window = windows[index]
        expected = pyfim_itemsets(window.transactions, window.least, target)
        if "--rules" in words:
            agree(_rules_in(rows), _rules_of(expected), work)
        else:
            _compare(dict(map(_itemset, rows.splitlines())), held, expected, window, words, work)
    seconds, counts = pyfim_counting(
        [(_as_integers(each.transactions), each.least) for each in windows.values()], target
    )
    if not {"--changes", "--top", "--rules"} & set(words):
        agree([sizes[index] for index in timed], counts, work)
    due = len(headers) if "--by" in words else int(headers[-1]["report"])  # with the silent ones
    return Checked(sum(sizes), seconds * due)


def _spread(size: int, most: int) -> list[int]:
    return sorted({(size - 1) * step // max(1, most - 1) for step in range(most)})


def _window(path: Path, header: dict[str, str], words: Sequence[str]) -> Window:
    """A time or a key is each line's first field."""
    lines = lines_of(path)
    if "--by" in words:
        lines = [line for line in lines if f'"{line[: line.index(b" ")].decode()}"}}' in header["key"]]
    rows = [line.split() for line in lines[int(header["first"]) - 1 : int(header["last"])]]
    if "--time-column" in words:
        start, end = (datetime.fromisoformat(header[edge]).timestamp() for edge in ("start", "end"))
        rows = [row for row in rows if start <= int(row[0]) < end]
    return Window(header, [row[1:] for row in rows] if {"--by", "--time-column"} & set(words) else rows)


def _reports_among(path: Path, options: str, wanted: list[int]) -> Iterator[tuple[int, bytes, set[bytes] | None]]:
    """Each with, for changes, the itemsets that they have left standing in its lane."""
    lanes: dict[str | None, set[bytes]] = {}
    for index, (header, rows) in enumerate(printed_reports(path, options)):
        held = lanes.setdefault(header.get("key"), set()) if "--changes" in options else None
        if held is not None:
            held.symmetric_difference_update(line[2 : line.rindex(b" ")] for line in rows.splitlines())
        if index in wanted:
            yield index, rows, held


def _itemset(line: bytes) -> tuple[frozenset[bytes], int]:
    *items, count = line.removeprefix(b"+ ").removeprefix(b"- ").split()
    return frozenset(items), int(count[1:-1])


def _compare(
    printed: Itemsets, held: set[bytes] | None, expected: Itemsets, window: Window, words: Sequence[str], work: str
) -> None:
    standing = set(printed) if held is None else {frozenset(items.split()) for items in held}
    if "--top" in words:  # the peer has no rule for the ties at the least count
        expected = {items: count for items, count in expected.items() if count > window.least or items in standing}
    agree(len(standing ^ expected.keys()), 0, f"{work}: itemsets that differ")
    wrong = [items for items, count in printed.items() if count != (expected.get(items) or _count(items, window))]
    agree(len(wrong), 0, f"{work}: counts that differ")


def _count(items: frozenset[bytes], window: Window) -> int:
    return sum(map(items.issubset, window.transactions))


def _rules_in(rows: bytes) -> int:
    """A digest of the rules' sides and counts."""
    sides = (line.partition(b") support")[0].split(b" => ") for line in rows.splitlines())
    return hash(frozenset((frozenset(left.split()), *_itemset(right + b")")) for left, right in sides))


def _rules_of(itemsets: Itemsets) -> int:
    """Likewise, for the rules of the peer's itemsets whose confidence is at least a half."""
    splits = (
        (frozenset(left), items, count)
        for items, count in itemsets.items()
        for size in range(1, len(items))
        for left in combinations(items, size)
    )
    return hash(frozenset((left, items - left, count) for left, items, count in splits if 2 * count >= itemsets[left]))


def _as_integers(transactions: list[list[bytes]]) -> list[list[int]]:
    numbers: dict[bytes, int] = {}
    return [[numbers.setdefault(item, len(numbers)) for item in row] for row in transactions]
