"""From a data frame to a data frame, against rusket and mlxtend from the same one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

lazy import pandas
lazy import polars
lazy import rusket
lazy from mlxtend.frequent_patterns import fpgrowth
lazy from mlxtend.preprocessing import TransactionEncoder

import mfistream
from scripts.benchmarks import explaining
from scripts.benchmarks.datasets import parsed, public
from scripts.benchmarks.measure import Row, agree, fastest, mine
from scripts.benchmarks.peers import one_hot

_GROUPED = {"id_column": "order", "item_column": "product"}


def one_row_an_item(name: str) -> Any:
    rows = [(order, f"sku-{item}") for order, items in enumerate(parsed(public(name))) for item in items]
    return pandas.DataFrame(rows, columns=list(_GROUPED.values()))


def _rusket(frame: Any, least: int) -> Iterator[Callable[[], Any]]:
    def by(miner: Any) -> Any:
        table = rusket.from_transactions(frame, "order", "product", least)
        return miner(table, min_support=(least - 0.5) / len(table))

    return (partial(by, miner) for miner in (rusket.fpgrowth, rusket.eclat))


def _mlxtend(frame: Any, least: int, size: int) -> Any:
    baskets, encoder = frame.groupby("order", sort=False)["product"].agg(list).tolist(), TransactionEncoder()
    table = pandas.DataFrame.sparse.from_spmatrix(encoder.fit_transform(baskets, sparse=True), columns=encoder.columns_)
    return fpgrowth(table, (least - 0.5) / size, use_colnames=True)


def long_frames() -> Iterator[Row]:
    for name, least in (("retail", 88), ("T15I6D200K", 200)):
        frame = one_row_an_item(name)
        size, work = frame["order"].nunique(), f"{name} as one row an item, count {least}"
        mined = partial(mfistream.mine, min_count=least, **_GROUPED)
        ours, found = fastest(lambda: mined(frame).to_pandas())  # noqa: B023
        theirs, expected = min((fastest(call, 3) for call in _rusket(frame, least)), key=lambda run: run[0])
        agree(len(found), len(expected), work)
        yield Row(f"{work}, pandas to pandas", ours, "rusket", theirs, 5)
        slower, expected = fastest(partial(_mlxtend, frame, least, size), 1)
        agree(len(found), len(expected), work)
        yield Row(f"{work}, pandas to pandas", ours, "mlxtend", slower, 5)
        frame = polars.from_pandas(frame)
        ours = fastest(lambda: mined(frame).to_polars())[0]  # noqa: B023
        theirs = min(fastest(call, 3)[0] for call in _rusket(frame, least))
        yield Row(f"{work}, Polars to Polars", ours, "rusket", theirs, 5)


def to_arrow() -> Iterator[Row]:
    transactions, work = parsed(public("chess")), "chess, count 1,918"
    table = one_hot(transactions, 1918)
    runs = [fastest(partial(miner, table, 1917.5 / len(table)), 9) for miner in (rusket.fpgrowth, rusket.eclat)]
    theirs, expected = min(runs, key=lambda run: run[0])
    for name, source, options in (("lists", transactions, {}), ("the one-hot frame", table, {"one_hot": True})):
        ours, found = fastest(lambda: mfistream.mine(source, min_count=1918, **options).to_arrow(), 9)  # noqa: B023
        agree(len(found), len(expected), work)
        yield Row(f"{work}, {name} to `to_arrow()`", ours, "rusket", theirs, 2)


def other_frames() -> Iterator[Row]:
    path = explaining.log(24)
    requests = polars.read_ndjson(path).with_columns(polars.col("ts").str.to_datetime(time_zone="UTC"))
    ours = fastest(lambda: mfistream.explain(requests, when="status>=500", time_column="ts"))[0]
    theirs = fastest(lambda: mfistream.explain(path, when="status>=500", time_column="ts"), 2)[0]
    yield Row("`explain` on a million rows of ten columns", ours, "ours on the JSON file", theirs, 1)
    lists = polars.DataFrame({"items": parsed(public("T5I4D1000K"))})
    ours = fastest(lambda: mfistream.mine(lists, min_count=1000).to_polars())[0]
    theirs = mine(public("T5I4D1000K"), "--min-count 1000").seconds
    yield Row("T5I4D1000K as a column of lists, count 1,000", ours, "our command on its file", theirs, 0.5)
