"""The library, against other libraries. Ours always includes filling the window from Python lists."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import fim
lazy import rusket
lazy from mlxtend import frequent_patterns as mlxtend
lazy from mlxtend.frequent_patterns import association_rules, fpgrowth

from mfistream import Query, Report, TransactionWindow, reports
from scripts.benchmarks.datasets import parsed, public
from scripts.benchmarks.measure import Row, agree, fastest
from scripts.benchmarks.peers import one_hot, pyfim_counting, pyfim_itemsets, pyfim_listing

_WINDOWS = [
    ("T5I4D1000K", 20_000, 20),
    ("T15I6D200K", 20_000, 20),
    ("T10I4D100K", 20_000, 20),
    ("retail", 20_000, 20),
    ("retail", 88_162, 9),
    ("chess", 3196, 1918),
    ("mushroom", 8124, 813),
]


def mined(transactions: list[list[int]], **query: Any) -> Report:
    window = TransactionWindow(None)
    window.extend(transactions)
    return window.mine(**query)


def one_window() -> Iterator[Row]:
    for name, size, least in _WINDOWS:
        transactions = parsed(public(name), size)
        for target in ("all", "closed", "maximal"):
            yield from _against_listing(
                f"{name}, {size:,} lines, count {least:,}, {target}", transactions, least, target
            )


def _against_listing(work: str, transactions: list[list[int]], least: int, target: str) -> Iterator[Row]:
    theirs = pyfim_listing(transactions, least, target)
    ours, report = fastest(lambda: mined(transactions, min_count=least, target=target), 9)
    alone = fastest(lambda: mined(transactions, min_count=least, target=target, threads=1))[0]
    _agree_with_pyfim(report, transactions, least, target, work)
    yield Row(work, ours, "pyfim", theirs, 3, alone)
    if target == "all":
        listed = fastest(lambda: list(mined(transactions, min_count=least)))[0]
        yield Row("... and every itemset made a Python tuple", listed, "pyfim", theirs)


def _agree_with_pyfim(report: Report, transactions: list[list[int]], least: int, target: str, work: str) -> None:
    expected = pyfim_itemsets(transactions, least, target)
    agree(len({(frozenset(items), count) for items, count in report} ^ expected.items()), 0, f"{work}: differences")


def other_libraries() -> Iterator[Row]:
    for name, size, least in (_WINDOWS[0], _WINDOWS[3], _WINDOWS[5]):
        transactions = parsed(public(name), size)
        table, support = one_hot(transactions, least), (least - 0.5) / size
        work = f"{name}, {size:,} lines, count {least:,}, `to_pandas()`"
        ours, frame = fastest(lambda: mined(transactions, min_count=least).to_pandas())  # noqa: B023
        for peer, miners in (("rusket", (rusket.fpgrowth, rusket.eclat)), ("mlxtend", (mlxtend.fpgrowth,))):
            timed = [fastest(lambda: miner(table, min_support=support), 2) for miner in miners]  # noqa: B023
            agree(len(frame), len(timed[0][1]), work)
            yield Row(work, ours, peer, min(seconds for seconds, _ in timed))


def rules() -> Iterator[Row]:
    transactions, work = parsed(public("retail")), "Rules as tuples: retail, count 44, confidence 0.5"
    ours, found = fastest(lambda: list(mined(transactions, min_count=44).rules(0.5)))
    # Mode "o" is the usual support, of both sides. pyfim's consequents are single items; ours are of any size.
    theirs, expected = fastest(lambda: fim.arules(transactions, supp=-44, conf=50, zmin=2, report="aCl", mode="o"))
    agree(sum(len(rule.consequent) == 1 for rule in found), len(expected), work)
    yield Row(work, ours, "pyfim `arules`", theirs, 2)
    table = one_hot(transactions, 44)
    theirs, frame = fastest(
        lambda: association_rules(fpgrowth(table, 43.5 / len(table)), len(table), min_threshold=0.5 - 1e-9), 1
    )
    agree(len(found), len(frame), work)
    yield Row(work, ours, "mlxtend", theirs, 20)


def top() -> Iterator[Row]:
    for name, size in (("T5I4D1000K", 20_000), ("T15I6D200K", 200_000), ("retail", 88_162), ("chess", 3196)):
        window = TransactionWindow(None)
        window.extend(parsed(public(name), size))
        yield _top(f"`top=1000` on {name}, {size:,} lines, window already filled", window)


def _top(work: str, window: TransactionWindow) -> Row:
    ours, best = fastest(lambda: window.mine(top=1000), 15)
    theirs, every = fastest(lambda: window.mine(min_count=best.min_count, sort="count"), 15)
    agree(list(best), list(every)[:1000], work)
    return Row(work, ours, "ours at the count that it ends on", theirs, 0.5)


def adding() -> Iterator[Row]:
    transactions = [list(map(str, row)) for row in parsed(public("T5I4D1000K"))]

    def to_window() -> int:
        window = TransactionWindow(20_000)
        for items in transactions:
            window.add(items)
        return window.count("1")

    def to_deque() -> int:
        window: deque[frozenset[str]] = deque(maxlen=20_000)
        for items in transactions:
            window.append(frozenset(items))
        return sum("1" in items for items in window)

    (ours, count), (theirs, expected) = fastest(to_window), fastest(to_deque)
    agree(count, expected, "add")
    yield Row("`window.add(items)`, a million times", ours, "`deque.append(frozenset(items))`", theirs, 0.5)


def scheduled() -> Iterator[Row]:
    transactions, work = (
        parsed(public("T5I4D1000K"), 200_000),
        "`reports()`: T5I4, 200K lines, window 20,000, count 20, every 1,000",
    )
    ours, sizes = fastest(
        lambda: list(map(len, reports(transactions, TransactionWindow(20_000), Query(min_count=20), every=1000)))
    )
    last = deque(reports(transactions, TransactionWindow(20_000), Query(min_count=20), every=1000), maxlen=1)[0]
    _agree_with_pyfim(last, transactions[-20_000:], 20, "all", work)
    seconds, counts = pyfim_counting(
        [(transactions[start : start + 20_000], 20) for start in range(0, 180_001, 20_000)]
    )
    agree(sizes[::20], counts, work)
    yield Row(work, ours, "pyfim", seconds * len(sizes), 2)
