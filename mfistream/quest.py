"""Synthetic baskets in the manner of IBM's Quest generator.

Only `random()` and basic arithmetic are used, which every machine computes alike, so a seed fixes the bytes.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle
from random import Random
from typing import Any

from mfistream.errors import SettingError
from mfistream.kernels.outputs.generate import Generator
from mfistream.model.quantities import parse_count

_NAME_PART = re.compile(r"\.?([TIDNL])(\d+(?:\.\d+)?[KMG]?)")
_FIELDS = {"T": "transaction_size", "I": "pattern_size", "D": "transactions", "N": "items", "L": "patterns"}
_LIMITS = {"T": 500, "I": 500, "N": 10_000_000, "L": 1_000_000}
_CERTAIN = 2**32
_CORRELATION = 0.25
_ENDLESS = 2**62
# A few long, heavy patterns make most of the frequent itemsets, so their number would vary twofold by seed.
# IBM's varies by 6%. So patterns' sizes, weights and confidences come from this one draw, which is like IBM's.
_SHAPE_SEED = 166


@dataclass(frozen=True)
class Quest:
    """The generator's parameters. With `units`, each line starts with the number of its time unit."""

    transaction_size: float = 5
    pattern_size: float = 4
    transactions: int | None = 1_000_000
    items: int = 1000
    patterns: int = 2000
    seed: int = 1
    drift: int | None = None
    units: Sequence[int] = ()

    def __post_init__(self) -> None:
        for letter, most in _LIMITS.items():
            if not 1 <= getattr(self, _FIELDS[letter]) <= most:
                raise SettingError(f"{letter} ({_FIELDS[letter].replace('_', ' ')}) is from 1 to {most:,}")
        if self.drift is not None and self.drift < 1:
            raise SettingError("`drift` is a number of transactions, from 1")
        if self.units and not any(self.units):
            raise SettingError("`units` needs at least one unit that is not empty")

    @classmethod
    def named(cls, name: str, **others: Any) -> Quest:
        """
        >>> Quest.named("T15.I6.D200K").transactions
        200000
        """
        parts = _NAME_PART.findall(name.upper())
        if _NAME_PART.sub("", name.upper()) or len(dict(parts)) < len(parts):
            raise SettingError(f"{name!r} is not a data set's name: write it like T5.I4.D1000K")
        given: dict[str, Any] = {
            _FIELDS[letter]: float(number) if letter in "TI" and number[-1].isdigit() else parse_count(number)
            for letter, number in parts
        }
        return cls(**given | others)

    def chunks(self, most_lines: int = _ENDLESS) -> Iterator[tuple[bytes, int]]:
        """The text, as chunks of whole lines, each with its number of lines."""
        random, shape = Random(self.seed), Random(_SHAPE_SEED)
        generator = Generator(int(random.random() * 2**53), _thresholds(_poisson(self.transaction_size - 1)))
        until_drift = 0
        for unit, remaining in self._stretches():
            while remaining:
                if not until_drift:
                    generator.use(*self._patterns(random, shape))
                    until_drift = self.drift or _ENDLESS
                text = generator.lines(min(remaining, until_drift, most_lines), unit)
                remaining -= generator.written
                until_drift -= generator.written
                yield text, generator.written

    def _stretches(self) -> Iterator[tuple[int, int]]:
        if not self.units:
            return iter([(0, _ENDLESS if self.transactions is None else self.transactions)])
        return enumerate(cycle(self.units) if self.transactions is None else self.units, 1)

    def _patterns(self, random: Random, shape: Random) -> tuple[list[list[int]], list[int], list[int]]:
        item_weights = list(accumulate(_exponential(random) for _ in range(self.items)))
        sizes = _thresholds(_poisson(self.pattern_size - 1))
        patterns: list[list[int]] = []
        previous: list[int] = []
        for _ in range(self.patterns):
            size = min(1 + bisect_right(sizes, shape.random() * _CERTAIN), max(1, self.items // 2))
            inherited = min(size, int(size * _CORRELATION * _exponential(random) + 0.5))
            pattern = set(sorted(previous, key=lambda _: random.random())[:inherited])
            while len(pattern) < size:
                pattern.add(min(bisect_right(item_weights, random.random() * item_weights[-1]), self.items - 1))
            patterns.append(previous := sorted(pattern))
        weights = _thresholds([_exponential(shape) for _ in patterns])
        return patterns, weights, [int(_CERTAIN * (0.75 + 0.1 * _normal(shape))) for _ in patterns]


def generate(name: str = "T5.I4.D1000K", **parameters: Any) -> Iterator[list[int]]:
    """The transactions that `mfistream gen` prints, as lists of integers. `parameters` are those of `Quest`.

    >>> len(list(generate("T10.I4.D100", seed=7)))
    100
    """
    chunks = Quest.named(name, **parameters).chunks()
    return (list(map(int, line.split())) for text, _ in chunks for line in text.splitlines())


def _thresholds(weights: list[float]) -> list[int]:
    totals = list(accumulate(weights))
    return [int(total / totals[-1] * _CERTAIN) for total in totals]


def _poisson(mean: float) -> list[float]:
    """Weights in proportion to the chances of 0, 1, 2, ..."""
    return list(accumulate(range(1, int(2 * mean) + 30), lambda weight, k: weight * mean / k, initial=1.0))


def _exponential(random: Random) -> float:
    """Exp(1) by von Neumann's method, which needs no logarithm."""
    whole = 0
    while True:
        first = latest = random.random()
        falling = 1
        while (drawn := random.random()) < latest:
            latest, falling = drawn, falling + 1
        if falling % 2:
            return whole + first
        whole += 1


def _normal(random: Random) -> float:
    return sum(int(random.random() * _CERTAIN) for _ in range(12)) / _CERTAIN - 6
