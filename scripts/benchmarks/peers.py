"""The miners that mfistream is measured against."""

from collections.abc import Sequence
from typing import Any

import fim
lazy import numpy
lazy import pandas

from scripts.benchmarks.measure import fastest

PYFIM = (fim.eclat, fim.fpgrowth)
_TARGETS = {"all": "s", "closed": "c", "maximal": "m"}


def _left_out(transactions: Sequence[Sequence[Any]], target: str) -> int:
    """pyfim does not report the itemsets that are in every transaction."""
    everywhere = len(set(transactions[0]).intersection(*transactions))
    return {"all": 2**everywhere - 1, "closed": min(1, everywhere), "maximal": 0}[target]


def pyfim_counting(
    windows: list[tuple[Sequence[Sequence[Any]], int]], target: str = "all", runs: int = 2
) -> tuple[float, list[int]]:
    """The mean time a window for the better of eclat and fpgrowth, and each window's number of itemsets."""

    def count(miner: Any) -> list[int]:
        spectra = [miner(window, target=_TARGETS[target], supp=-least, report="#") for window, least in windows]
        return [round(sum(dict(spectrum).values())) for spectrum in spectra]

    seconds, counts = min(fastest(lambda miner=miner: count(miner), runs) for miner in PYFIM)
    return seconds / len(windows), [
        found + _left_out(window, target) for found, (window, _) in zip(counts, windows, strict=True)
    ]


def pyfim_itemsets(transactions: Sequence[Sequence[Any]], least: int, target: str) -> dict[frozenset[Any], int]:
    """An empty transaction is added, so that no itemset is in them all and left out."""
    found = fim.fpgrowth([*transactions, []], target=_TARGETS[target], supp=-least)
    return {frozenset(items): count for items, count in found}


def pyfim_listing(transactions: Sequence[Sequence[Any]], least: int, target: str) -> float:
    return min(
        fastest(lambda miner=miner: miner(transactions, target=_TARGETS[target], supp=-least), 3)[0] for miner in PYFIM
    )


def one_hot(transactions: Sequence[Sequence[int]], least: int) -> Any:
    """The frequent items as the table that mlxtend and rusket take. Making it is not timed."""
    counts = numpy.bincount([item for row in transactions for item in row])
    column_of = {item: column for column, item in enumerate(numpy.flatnonzero(counts >= least))}
    cells = numpy.zeros((len(transactions), len(column_of)), bool)
    for number, row in enumerate(transactions):
        cells[number, [column_of[item] for item in row if item in column_of]] = True
    return pandas.DataFrame(cells)
