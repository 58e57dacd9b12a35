import hashlib

import pytest
from helpers import compiled_only

from mfistream import TransactionWindow, generate
from mfistream.quest import Quest


def test_a_seed_fixes_the_bytes_on_every_build():
    text = b"".join(chunk for chunk, _ in Quest.named("T5.I4.D300").chunks())
    assert hashlib.sha256(text).hexdigest()[:16] == "3281f93855da9b97"
    assert text == b"".join(chunk for chunk, _ in Quest.named("T5I4D300").chunks(most_lines=7))
    assert list(generate("D300", seed=2)) != list(generate("D300"))


@compiled_only
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "length", "items", "itemsets"), [("T5.I4", 5.9, 840, 19_200), ("T15.I6", 15.0, 880, 186_000)]
)
def test_the_shape_is_ibms(name, length, items, itemsets, seed):
    transactions = list(generate(f"{name}.D20K", seed=seed))
    window = TransactionWindow(None)
    window.extend(transactions)
    assert all(row and row == sorted(set(row)) for row in transactions)
    assert sum(map(len, transactions)) / 20_000 == pytest.approx(length, abs=0.1)
    assert len(window.items()) == pytest.approx(items, rel=0.05)
    assert len(window.mine(min_count=20)) == pytest.approx(itemsets, rel=0.12)


def test_units_and_drift():
    assert [row[0] for row in generate(units=[2, 0, 1], patterns=10)] == [1, 1, 3]
    steady, drifting = list(generate("D40.L10")), list(generate("D40.L10", drift=20))
    assert steady[:20] == drifting[:20]
    assert steady[20:] != drifting[20:]
