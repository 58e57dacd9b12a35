"""The benchmarks' input, unpacked or generated once into build/data/."""

import gzip
import random
import subprocess
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path

from scripts.benchmarks.measure import COMMAND

PUBLIC = Path("../shared/data")
FOLDER = Path("build/data")
PAPER_UNITS = "200K,400K,800K,1000K,1000K,200K,500K,1000K,800K,800K"


class AbsentError(Exception):
    pass


def written(name: str, lines: Callable[[], Iterable[str]]) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        with unfinished.open("w") as file:
            file.writelines(lines())
        unfinished.rename(path)
    return path


def public(name: str) -> Path:
    packed = PUBLIC / f"{name}.dat.gz"
    if not packed.exists():
        raise AbsentError(f"{packed} is absent")
    return written(f"{name}.dat", lambda: [gzip.decompress(packed.read_bytes()).decode()])


def generated(options: str) -> Path:
    name = "".join(character for character in options if character.isalnum())
    return written(f"{name}.dat", lambda: [subprocess.check_output([COMMAND, "gen", *options.split()], text=True)])


def first_lines(path: Path, count: int) -> Path:
    return written(f"{path.stem}-{count}.dat", lambda: path.read_text().splitlines(keepends=True)[:count])


def long_tailed() -> Path:
    """Words from a Zipf distribution over 200,000."""

    def lines() -> Iterable[str]:
        chance, words = random.Random(41), [f"word-{rank:x}" for rank in range(200_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        for _ in range(300_000):
            yield (" ".join(dict.fromkeys(chance.choices(words, cum_weights=weights, k=chance.randint(2, 14)))) + "\n")

    return written("zipf.dat", lines)


def with_first_field(path: Path, name: str, field: Callable[[int, random.Random], object]) -> Path:
    """`field` is given each line's number."""
    chance = random.Random(name)
    return written(
        f"{path.stem}-{name}.dat",
        lambda: (f"{field(number, chance)} {line}" for number, line in enumerate(path.open())),
    )


def mostly_equal(usual_columns: int, chance_of_usual: float) -> Path:
    """40 columns, in which a value is rare unless it is the usual one. If not all have one, a row is of 12 kinds."""

    def lines() -> Iterable[str]:
        chance = random.Random(7)
        kinds = [[chance.randrange(3) for _ in range(usual_columns)] for _ in range(1 if usual_columns == 40 else 12)]
        for kind in chance.choices(kinds, [2**-place for place in range(len(kinds))], k=100_000):
            values = (
                kind[column]
                if column < usual_columns and chance.random() < chance_of_usual
                else chance.randrange(3, 5000)
                for column in range(40)
            )
            yield " ".join(str(10_000 * column + value) for column, value in enumerate(values)) + "\n"

    return written(f"columns-{usual_columns}.dat", lines)


@lru_cache(1)
def lines_of(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines()


@lru_cache(2)
def parsed(path: Path, count: int | None = None) -> list[list[int]]:
    """Transactions as the peer reads them fastest: lists of integers."""
    numbers: dict[str, int] = {}
    with path.open() as lines:
        return [[numbers.setdefault(item, len(numbers)) for item in line.split()] for line in islice(lines, count)]
