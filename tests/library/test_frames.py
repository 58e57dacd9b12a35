"""Frames in and out give what the same data gives as a file."""

import copy
import pickle
import random
import subprocess
import sys
from datetime import datetime, timedelta
from html.parser import HTMLParser

import duckdb
import pandas
import polars
import pyarrow
import pytest
from helpers import ROOT, compiled_only

import mfistream
from mfistream import Job, MfistreamError, Query, TimeWindow, TransactionWindow, read, reports, run
from mfistream.errors import InputError, SettingError, TooManyResultsError

GROUPED = {"id_column": "order", "item_column": "product"}


def sales(orders=130):
    """With missing values of every type, and times on both sides of a change of the clocks."""
    chance, rows = random.Random(15), []
    time = pandas.Timestamp("2024-03-28 09:00:00.25", tz="Europe/London")
    for order in range(orders):
        time += timedelta(minutes=chance.randint(0, 120))
        store, size = chance.choice(["Leeds", "York", None]), chance.choice([1, 2, 3, None])
        for product in chance.sample(["tea", "jam", "milk, whole", " bread", "crème", None], chance.randint(1, 4)):
            code, price = chance.choice([7, 8, 10, None]), chance.choice([0.5, 2.0, 12.25, None])
            rows.append((order, time, store, product, code, price, size, chance.random() < 0.8))
    frame = pandas.DataFrame(rows, columns=["order", "time", "store", "product", "code", "price", "size", "paid"])
    return frame.astype({"code": "Int64", "size": "Int64"})


def as_file(frame):
    text = frame.assign(price=frame["price"].map("{:g}".format, na_action="ignore"))
    text.assign(paid=frame["paid"].map({True: "true", False: "false"})).to_csv("sales.csv", index=False)
    return "sales.csv"


def in_pieces(frame):
    """Chunks that start in the middle of their buffers, and in the middle of an order."""
    table = pyarrow.Table.from_pandas(pandas.concat([frame[:3], frame]), preserve_index=False)
    return pyarrow.concat_tables(table.slice(start, 37) for start in range(3, len(table), 37))


KINDS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype({"product": object, "store": object, "code": object}),
    "floats": lambda frame: frame.astype({"code": float, "size": float, "order": float}),
    "categories": lambda frame: frame.astype(dict.fromkeys(["order", "product", "store", "code"], "category")),
    "indexed": lambda frame: frame.set_index(["order", "time"]),
    "polars": polars.from_pandas,
    "polars categories": lambda frame: polars.from_pandas(frame).cast({"product": polars.Categorical}),
    "pieces": in_pieces,
    "batches": lambda frame: iter(in_pieces(frame).to_batches()),
    "reader": lambda frame: in_pieces(frame).to_reader(),
    "frames": lambda frame: [frame[:50], frame[:0], frame[50:].iloc[:, ::-1]],
    "duckdb": lambda frame: duckdb.connect().from_df(frame),
}
JOBS = [
    GROUPED,
    {"id_column": "order", "item_column": "code", "columns": "store", "rules": True},
    {**GROUPED, "time_column": "time", "window": "2d", "every": "1d", "timezone": "Europe/London", "by": "store"},
    {**GROUPED, "where": ["price>1", "paid=True"], "fill_down": "0", "window": 30, "every": 20, "changes": True},
    {"columns": "product,@hour,paid", "bin": "price=1,10", "time_column": "time", "ignore_case": True},
    {"columns": "product,store,size", "when": "code=7", "against": "previous", "window": 100},
]


def summary(job):
    return [(report.number, report.window, report.min_count, sorted(report)) for report in run(job)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_what_its_file_does(kind):
    frame = sales()
    path = as_file(frame)
    for options in JOBS:
        expected = summary(Job.of(path, min_count=4, **options))
        assert expected
        assert summary(Job.of(KINDS[kind](frame), min_count=4, **options)) == expected


def test_reports_and_read_take_frames():
    frame, options = sales(), {**GROUPED, "time_column": "time"}
    expected = summary(Job.of(as_file(frame), top=3, window="2d", every="1d", by="store", **options))
    for source in (frame, iter(in_pieces(frame).to_batches())):
        found = reports(source, TimeWindow("2d"), Query(top=3), every="1d", by="store", **options)
        assert [(each.number, each.window, each.min_count, sorted(each)) for each in found] == expected
    window = TransactionWindow(None)
    for batch in read(frame, **GROUPED):
        window.feed(batch)
    assert dict(window.mine(top=3)) == dict(mfistream.mine("sales.csv", top=3, **GROUPED))


def test_a_report_comes_before_the_next_batch_is_asked_for():
    def batches():
        yield pyarrow.record_batch({"items": [["tea"], ["tea", "jam"]]})
        raise AssertionError("it waited for more")

    job = Job.of(batches(), item_column="items", every=2, top=1)
    assert list(next(run(job))) == [(("tea",), 2)]
    assert len(next(reports(batches(), TransactionWindow(2), job.query, every=2, item_column="items"))) == 1


BASKETS = [["tea", "jam"], [], ["tea", None, "milk"], None, ["jam", "tea"]] * 90
COUNTS = {("tea",): 270, ("jam",): 180, ("jam", "tea"): 180}
FLAGS = pandas.DataFrame([{name: name in (row or ()) for name in ("tea", "jam", "milk")} for row in BASKETS])


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (pandas.DataFrame({"basket": BASKETS}), {}),
        (pandas.DataFrame({"basket": [row and frozenset(row) for row in BASKETS], "n": 1}), {"item_column": "basket"}),
        (polars.DataFrame({"basket": [["x"], *BASKETS]})[1:], {}),
        (pyarrow.chunked_array([BASKETS[:7], BASKETS[7:]]), {}),
        (pyarrow.table({"b": pyarrow.array([["x"], *BASKETS]).slice(1), "n": range(450)}), {"item_column": "b"}),
        (
            pandas.DataFrame({"b": ["|".join(filter(None, row or ())) for row in BASKETS]}),
            {"item_column": "b", "item_separator": "|"},
        ),
        (pandas.DataFrame([dict(enumerate(row or [])) for row in BASKETS]), {"skip_columns": 0}),
        (FLAGS, {"one_hot": True}),
        (FLAGS.astype(pandas.SparseDtype(bool, False)), {"one_hot": True}),
        ((3.0 * FLAGS).rename_axis("order"), {"one_hot": True}),
        (polars.from_pandas(FLAGS.astype(int).assign(shop="x")), {"one_hot": True, "skip_columns": "shop"}),
        ([{"basket": row} for row in BASKETS], {"item_column": "basket"}),
        ([row for row in BASKETS if row], {}),
    ],
)
def test_every_layout_of_baskets(frame, options):
    report = mfistream.mine(frame, min_count=100, **options)
    assert (dict(report), report.window.size) == (COUNTS, 270)


def test_columns_that_arrow_has_no_type_for_are_spelled_as_in_a_file():
    frame = pandas.DataFrame({"code": [85123, "85123A", 85123.0, None], "unused": [object(), 1, "a", 2**70]})
    frame["quarter"] = pandas.period_range("2024-01", periods=4, freq="M").asfreq("Q")
    frame["price"] = pandas.cut([1, 2, 3, 30], [0, 10, 100])
    found = dict(mfistream.mine(frame, columns="code,quarter,price", min_count=2, max_size=1))
    assert found == {("code=85123",): 2, ("quarter=2024Q1",): 3, ("price=(0, 10]",): 3}


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_a_time_with_no_zone_is_in_the_timezone(unit, zone):
    times = pandas.Series([datetime(1969, 12, 31, 23, 59, 59, 0 if unit == "s" else 900_000)]).dt.as_unit(unit)
    frame = pandas.DataFrame({"time": times.dt.tz_localize(zone), "item": "tea"})
    report = mfistream.mine(frame, item_column="item", time_column="time", window="1h", top=1, timezone="Asia/Kolkata")
    assert report.window.end.isoformat() == "1970-01-01T00:00:00+05:30"


def test_typed_times_that_need_a_closer_look_are_read_as_their_text_is():
    def ends(times, **options):
        frame = pandas.DataFrame({"time": times, "item": "tea"})
        job = Job.of(frame, item_column="item", time_column="time", window="1h", every="1h", top=1, **options)
        return [(report.window.end, report.window.size) for report in run(job)]

    repeated_hour = [f"2024-10-27 {clock}" for clock in ("00:30", "01:10", "01:50", "01:20", "02:30")]
    assert ends(pandas.to_datetime(repeated_hour), timezone="Europe/London") == ends(
        repeated_hour, timezone="Europe/London"
    )
    for bad, cause in ((None, "missing"), ("2200-01-01", "ahead of the clock")):
        with pytest.raises(InputError, match=f"line 2: .*{cause}"):
            ends(pandas.to_datetime(["2024-01-01", bad]))


@compiled_only
def test_a_later_batch_settles_a_date():
    days = ["01/02/2024"] * 900 + ["13/02/2024"]
    frames = [pyarrow.table({"day": [day] * 10, "item": ["tea"] * 10}) for day in days]
    report = mfistream.mine(frames, item_column="item", time_column="day", window="20d", top=1)
    assert list(report) == [(("tea",), 9010)]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (FLAGS, {}, "give `item_column`"),
        (FLAGS, {"item_column": "product"}, "there is no column 'product'; the columns are 'tea'"),
        (
            FLAGS.assign(jam=[*[False] * 400, "perhaps", *[True] * 49]),
            {"one_hot": True},
            "line 401: 'jam' is 'perhaps'",
        ),
        (FLAGS, {"one_hot": True, "window": "1h"}, "needs `time_column`"),
        (FLAGS, {"one_hot": True, "state": "s"}, "use `window.save`"),
        (FLAGS, {"one_hot": True, "by": "tea"}, r"run\(Job.of"),
        (FLAGS.set_axis(["a", "a", "b"], axis=1), {"one_hot": True}, "called 'a'"),
        (pandas.DataFrame({"order": [1, None], "product": "tea"}), GROUPED, "the frame, line 2: its id is empty"),
        ([FLAGS, FLAGS[["tea"]]], {"one_hot": True}, "a later frame has no column 'jam'"),
        (polars.LazyFrame({"a": [1]}), {}, r"collect\(\)"),
        ([["tea"]], {"exclude": "t*"}, "`exclude` is for files, frames and dicts"),
    ],
)
def test_what_cannot_be_read_says_why(source, options, cause):
    with pytest.raises(MfistreamError, match=cause):
        mfistream.mine(source, top=1, **options)


def test_frames_are_never_taken_for_baskets():
    with pytest.raises(InputError, match=r"mfistream\.read\(frame"):
        TransactionWindow(None).extend(FLAGS)
    with pytest.raises(InputError, match="say where their items are"):
        list(reports(iter([FLAGS]), TransactionWindow(None), Query(top=1)))
    with pytest.raises(SettingError, match="give `one_hot` to `read`"):
        reports(read(FLAGS), TransactionWindow(None), Query(top=1), one_hot=True)


def test_nothing_needs_arrow_but_frames():
    program = (
        "import sys, pandas, mfistream; sys.modules['pyarrow'] = None\n"
        "print(len(mfistream.mine([['a']], top=1).to_pandas()))\n"
        "mfistream.mine(pandas.DataFrame(), top=1)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert done.stderr.endswith("pip install pyarrow\n")


def every_kind_of_report():
    requests = {"when": "status>=500", "time_column": "ts", "window": "10m", "every": "10m"}
    baskets = {"id_column": "Invoice", "item_column": "Product", "window": 60, "every": 25, "min_count": 6}
    for changes in (False, True):
        yield from run(Job.of(ROOT / "data" / "requests.jsonl", changes=changes, **requests))
        for more in ({}, {"rules": True}, {"rules": True, "significant": True}):
            yield from run(Job.of(ROOT / "data" / "sales.csv", changes=changes, **baskets, **more))


def flat(row):
    """A report's row as it is iterated, in the order of the table's columns."""
    if row[0] in ("+", "-"):
        return ["entered" if row[0] == "+" else "left", *flat(row[1:] if len(row) == 3 else row[1])]
    return [list(cell) if isinstance(cell, tuple) else cell for cell in row]


def test_every_kind_of_report_is_a_table_and_can_be_pickled():
    kinds = set()
    for report in every_kind_of_report():
        rows, table = list(map(flat, report)), report.to_arrow()
        assert table.column_names == report.columns.names
        assert [list(each.values())[: len(row)] for each, row in zip(table.to_pylist(), rows, strict=True)] == rows
        assert report.to_polars().to_dicts() == table.to_pylist()
        assert len(duckdb.sql("select * from report").fetchall()) == len(report.to_pandas()) == len(rows)
        for other in (pickle.loads(pickle.dumps(report)), copy.copy(report)):
            assert (type(other), other.window, list(map(flat, other))) == (type(report), report.window, rows)
        assert report._repr_html_().count("<tr>") == min(20, len(rows)) + bool(rows)
        kinds |= {type(report)} if rows else set()
    assert len(kinds) == 6


def test_reports_with_their_headers_make_one_table():
    found = list(run(Job.of(sales(), top=2, window="2d", every="1d", by="store", time_column="time", **GROUPED)))
    table = pyarrow.concat_tables(report.to_arrow(header=True) for report in found)
    assert [(row["store"], row["end"], tuple(row["items"]), row["count"]) for row in table.to_pylist()] == [
        (report.key["store"], report.window.end, *row) for report in found for row in report
    ]


def test_integers_come_back_as_they_went_in():
    assert mfistream.mine([[1, 2]], top=1, min_size=2).to_arrow()["items"].to_pylist() == [[1, 2]]
    assert mfistream.mine([[1, "a"]], top=1, min_size=2).to_arrow()["items"].to_pylist() == [["1", "a"]]


def test_a_pickle_holds_only_its_own_window_and_still_gives_rules():
    window = TransactionWindow(2)
    window.extend([["secret"], ["tea", "jam"], ["tea", "jam"]])
    report = window.mine(min_count=2, target="maximal")
    content = pickle.dumps(report)
    assert b"secret" not in content
    assert list(pickle.loads(content).rules()) == list(report.rules()) != []


def test_a_withheld_report_stays_so():
    (report,) = reports([list("abcdefgh")], TransactionWindow(None), Query(min_count=1, max_itemsets=9))
    assert "more than 9" in report._repr_html_()
    with pytest.raises(TooManyResultsError, match="more than 9"):
        pickle.loads(pickle.dumps(report)).to_arrow()


def test_a_notebook_shows_the_most_frequent_first_and_text_as_text():
    items = ["<script>x</script>", "$1 & $2", *map(str, range(30))]
    page, seen = mfistream.mine([items, items[:2]], min_count=1, max_size=1)._repr_html_(), []
    parser = HTMLParser()
    parser.handle_data = seen.append
    parser.feed(page)
    assert "itemscountsupport$1 & $221<script>x</script>21" in "".join(seen)
    assert seen[-1] == "12 more rows"
