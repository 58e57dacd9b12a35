"""Incidents to explain: made-up logs with planted faults, and the public ones with known causes."""

import gzip
import json
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

START = 1_709_542_800  # 2024-03-04 09:00 UTC
COLUMNS: dict[str, dict[str, float]] = {
    "region": {"us-east": 35, "us-west": 20, "eu-west": 25, "eu-north": 8, "ap-south": 12},
    "version": {"2.3.9": 10, "2.4.0": 65, "2.4.1": 20, "2.5.0-beta": 5},
    "host": {f"web{number}": 1 for number in range(1, 21)},
    "route": {"/": 30, "/search": 25, "/item": 20, "/cart": 10, "/login": 8, "/pay": 5, "/help": 2},
    "method": {"GET": 85, "POST": 12, "PUT": 3},
    "device": {"phone": 55, "desktop": 38, "tablet": 7},
    "browser": {"chrome": 60, "safari": 25, "firefox": 8, "edge": 7},
    "plan": {"free": 70, "team": 25, "enterprise": 5},
    "cache": {"hit": 60, "miss": 40},
}


class Fault(NamedTuple):
    """From second `start` to `stop`, the requests that have these `values` fail at this `rate`."""

    values: dict[str, str]
    start: float
    stop: float
    rate: float

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(sorted(f"{column}={value}" for column, value in self.values.items()))

    @property
    def share(self) -> float:
        share = 1.0
        for column, value in self.values.items():
            share *= COLUMNS[column][value] / sum(COLUMNS[column].values())
        return share


def requests(
    seed: int, seconds: int, size: int, faults: Sequence[Fault] = (), normal_rate: float = 0.003
) -> Iterator[dict[str, Any]]:
    """So many records over so many seconds, with a time `ts`, nine independent columns and a `status`."""
    chance = random.Random(seed)
    tables = [(list(values), list(accumulate(values.values()))) for values in COLUMNS.values()]
    for first in range(0, size, 1000):
        count = min(1000, size - first)
        drawn = [chance.choices(values, cum_weights=weights, k=count) for values, weights in tables]
        for number, row in enumerate(zip(*drawn, strict=True), first):
            second, record, rate = number * seconds // size, dict(zip(COLUMNS, row, strict=True)), normal_rate
            for fault in faults:
                if fault.start <= second < fault.stop and fault.values.items() <= record.items():
                    rate = max(rate, fault.rate)
            yield {"ts": START + second, **record, "status": 500 if chance.random() < rate else 200}


def random_fault(chance: random.Random, size: int, start: float, stop: float, rate: float) -> Fault:
    """One of so many items that touches 0.1% to 5% of the traffic."""
    while True:
        values = {column: chance.choice(list(COLUMNS[column])) for column in chance.sample(list(COLUMNS), size)}
        if 0.001 <= (fault := Fault(values, start, stop, rate)).share <= 0.05:
            return fault


class Incident(NamedTuple):
    """Each of `rows` is a minute, how many stalled, how many viewed, and a value for each of `columns`."""

    minute: int
    causes: list[list[str]]
    columns: list[str]
    rows: list[list[Any]]

    def viewers(self, minutes: int) -> Iterator[tuple[int, list[str], bool, int]]:
        """Over the last so many minutes: a time, some values, whether they stalled, and how many were like that."""
        for minute, stalled, viewers, *values in sorted(self.rows, key=lambda row: row[0]):
            if self.minute - 60 * minutes < minute <= self.minute:
                yield minute, values, True, stalled
                yield minute, values, False, viewers - stalled


def known_incidents(path: Path) -> list[Incident]:
    with gzip.open(path) as lines:
        return [Incident(**json.loads(line)) for line in lines]


def f1(results: Iterable[tuple[Incident, Iterable[Iterable[str]]]]) -> float:
    """A printed pattern is right only if it equals a cause."""
    right = printed_and_causes = 0
    for incident, patterns in results:
        printed, causes = set(map(frozenset, patterns)), set(map(frozenset, incident.causes))
        right += len(printed & causes)
        printed_and_causes += len(printed) + len(causes)
    return 2 * right / printed_and_causes
