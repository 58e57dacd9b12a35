import csv
import io
import json
import pickle
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from helpers import as_lists, cuts, parse
from hypothesis import given, strategies as st

from mfistream import MfistreamError, read
from mfistream.errors import BadLineError, MisreadError, TooManyResultsError
from mfistream.mining.limits import TooCostlyError

words = st.text("abé7#@x", min_size=1, max_size=20).filter(lambda word: word != "#")
cells = st.text('ab ,;"\n', min_size=1, max_size=6).map(str.strip).filter(bool)
endings = st.sampled_from(["\n", "\r\n", "\r"])


def as_sets(rows):
    return [sorted(set(row)) for row in rows if row]


@given(
    st.lists(st.lists(words, max_size=5)),
    endings,
    st.booleans(),
    cuts,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_fimi_in_any_chunks(rows, ending, ends_line, places, encoding):
    text = ending.join(" \t ".join(row) for row in rows) + ending * ends_line
    assert parse(text.encode(encoding), places, encoding=encoding, input="fimi") == as_sets(rows)


@given(st.lists(st.lists(cells, max_size=4)), endings, st.sampled_from(",;\t|"), cuts)
def test_csv_in_any_chunks(rows, ending, separator, places):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL).writerows(rows)
    assert parse(text.getvalue(), places, input="csv", header=False, item_separator="none") == as_sets(rows)


@given(st.lists(st.lists(cells, max_size=4)), endings, cuts)
def test_jsonl_in_any_chunks(rows, ending, places):
    assert parse(ending.join(map(json.dumps, rows)), places, input="jsonl") == as_sets(rows)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("# note\n#\n#python #data\n", {}, [["#data", "#python"]]),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=green apple\n1 2\n@me 1\n", {}, [["2", "green apple"], ["@me", "green apple"]]),
        ("a\n\n \nb\n", {"keep_empty": True}, [["a"], [], [], ["b"]]),
        ("a\xa0b \x01c\x7f\n\x1a", {}, [["a", "b", "c"]]),
        ("e\u0301 \x1b[31mred\x1b[0m\n", {}, [["red", "é"]]),
        ("e\u0301,é,a\xa0b,a b\n", {"input": "csv"}, [["a b", "é"]]),
        ('[NaN, "NaN x", 200.0, 200]', {"input": "jsonl"}, [["200", "NaN", "NaN x"]]),
        ("a,(1)\nb,1-\nc,1E+00\n", {"input": "csv", "item_column": "1", "where": ["2>0"]}, [["c"]]),
        ("\"['a', 'b, c']\"\n", {"input": "csv", "item_column": "1", "item_separator": ","}, [["a", "b, c"]]),
        ("a,2024-05-01 23:59\nb,2024-05-02\n", {"input": "csv", "item_column": "1", "where": "2=2024-05-01"}, [["a"]]),
        ('{"a":1}\n', {"input": "jsonl", "columns": "a,error.code"}, [["a=1"]]),
        ("te\0a,milk\0\0\n\0\0jam\n", {"input": "csv"}, [["milk", "tea"], ["jam"]]),
        ("% about\n%this\n@FILETYPE=Baskets\n@SOURCE=a shop\n1 2\n%more\n2\n", {}, [["1", "2"], ["2"]]),
        ("%20 a\n% note\n%41\n", {}, [["%20", "a"], ["%41"]]),
        ("a=1 b=2\n12:30:45 b=3 c\n", {}, [["a=1", "b=2"], ["12:30:45", "b=3", "c"]]),
        ("1 2\n1 3\n2 3\n2 4\n", {}, [["1", "2"], ["1", "3"], ["2", "3"], ["2", "4"]]),
        (
            "v\n['tea' 'jam']\n[]\n[1 2]\n[x]\n",
            {"input": "csv", "item_column": "v"},
            [["jam", "tea"], ["1", "2"], ["[x]"]],
        ),
        ('"[""caf\\u00e9"", ""a\\""b""]"\n', {"input": "csv", "item_column": 1}, [['a"b', "café"]]),
        (
            '"[np.str_(\'a\'), ""it\'s"", nan]"\n',
            {"input": "csv", "item_column": 1, "item_separator": ","},
            [["a", "it's"]],
        ),
        (
            'i\tv\n1\t"Heroes\n2\ttea\n3\tpizza 12"\n',
            {"input": "csv", "item_column": "v"},
            [['"Heroes'], ["tea"], ['pizza 12"']],
        ),
        ('a\t"b" c\t"d\ne"\t"f\tg"\n"h\ti\n', {"input": "csv"}, [['"b" c', "a", "d\ne", "f\tg"], ['"h', "i"]]),
        ("1,a,x\n2,b,y\n3,a,y\n", {"input": "csv", "columns": "2,3"}, [["2=a", "3=x"], ["2=b", "3=y"], ["2=a", "3=y"]]),
        ("n,A,B\n1,a,x\n2,a,y\n", {"input": "csv", "columns": "2,3"}, [["A=a", "B=x"], ["A=a", "B=y"]]),
        ("p,q\nr\n", {"input": "csv", "columns": "*", "header": False}, [["1=p", "2=q"], ["1=r"]]),
        ("tea,jam\n2,0\n0,0.5\n", {"input": "csv", "one_hot": True}, [["tea"], ["jam"]]),
        ('{"a":1,"note":"\\ud83d \\ud83d\\ude00"}', {"input": "jsonl", "columns": "a"}, [["a=1"]]),
        (
            "a;0,90 €\nb;$1,200.00\nc;-£3\nd;EUR 2,50\ne;$1,200\nf;1.234,50\xa0€\n",
            {"input": "csv", "separator": ";", "item_column": 1, "where": "2>2"},
            [["b"], ["d"], ["e"], ["f"]],
        ),
        ("a,04/03/2024\nb,13/03/2024\n", {"input": "csv", "item_column": 1, "where": "2<2024-03-05"}, [["a"]]),
        (
            "a,04/03/2024\nb,03/04/2024\n",
            {"input": "csv", "item_column": 1, "where": "2<2024-03-05", "time_format": "%m/%d/%Y"},
            [["b"]],
        ),
        ('[10-20),[2024-05-01],"[18,25)",(a)\n', {"input": "csv"}, [["(a)", "[10-20)", "[18,25)", "[2024-05-01]"]]),
        (
            '"{a,b}"\n"(1, 2)"\n"c(""x"", ""y"")"\nset()\n"(a) b,c (d)"\n',
            {"input": "csv", "item_column": 1, "item_separator": ","},
            [["a", "b"], ["1", "2"], ["x", "y"], ["(a) b", "c (d)"]],
        ),
        ("tags\n\"['a', 'b']\"\n", {"input": "csv", "columns": "tags"}, [["tags=a", "tags=b"]]),
        ("name,2023,2024\nb,2,5\nc,2,7\n", {"input": "csv", "columns": "2"}, [["2023=2"], ["2023=2"]]),
        ("a tmp1\ntmp2\n", {"exclude": ["tmp*"]}, [["a"], []]),
        ("Milk MILK Tea\n", {"ignore_case": True, "exclude": ["TEA"]}, [["milk"]]),
        ("1 1 2 5 9\n\n2 2 1 5\n", {"input": "ibm"}, [["5", "9"], ["5"]]),
        ("7 1 1 5\n", {"input": "ibm", "time_column": "1"}, [(7, ["5"])]),
        ("1 a\n\n2\n3 b\n", {"time_column": "1"}, [(1, ["a"]), (3, ["b"])]),
        ("1970-01-01 00:01 a\n", {"time_column": "1,2"}, [(60, ["a"])]),
        ("a,b,,\na,,,\n,,,\n", {"input": "csv"}, [["a", "b"], ["a"]]),
        ('milk\n"a, b" ; "c"\nmilk;c\n', {"input": "csv"}, [["milk"], ["a, b", "c"], ["c", "milk"]]),
        ("sep=;\na,b;c\n", {"input": "csv"}, [["a,b", "c"]]),
        ("Item 1,Item 2\na,b\n", {"input": "csv", "header": True}, [["a", "b"]]),
        ("1,a\n2,b\n3,c\n", {"input": "csv", "skip_columns": ["1"]}, [["a"], ["b"], ["c"]]),
        ('id,things\n1,"a, b"\n', {"input": "csv", "item_column": "things", "item_separator": ","}, [["a", "b"]]),
        ("A,B\na,b\nb,\n", {"input": "csv", "columns": ["*"]}, [["A=a", "B=b"], ["A=b"]]),
        (",tea,jam\n0,TRUE,0\n1,1,yes\n", {"input": "csv", "one_hot": True}, [["tea"], ["jam", "tea"]]),
        ('[1, 1.10, true, null, " a "]\n\n', {"input": "jsonl"}, [["1", "1.10", "a", "true"]]),
        ('{"Cart":{"items":[{"id":1},{"id":2}]}}', {"input": "jsonl", "item_column": "cart.items.id"}, [["1", "2"]]),
        (
            '{"a":{"b":1},"t":["x","y"]}\n{"t":[]}',
            {"input": "jsonl", "columns": ["a.b", "t"]},
            [["a.b=1", "t=x", "t=y"]],
        ),
        ('{"a":{"b":1},"ts":5}', {"input": "jsonl", "columns": ["*"], "time_column": "ts"}, [(5, ["a.b=1"])]),
        ('{"o":1,"p":"a"}\n{"o":1,"p":"b"}', {"input": "jsonl", "id_column": ["o"], "item_column": "p"}, [["a", "b"]]),
    ],
)
def test_forms(text, settings, expected):
    assert parse(text, **settings) == parse(text, range(len(text)), **settings) == expected


SALES = [
    ["Order", "Item", "Qty", "When"],
    ["1", "tea, green", "2", "2024-05-13 10:00"],
    ["1", "jam", "1", "2024-05-13 10:01"],
]
SALES += [["2", "jam", "-1", "2024-05-14 09:00"], ["2", "bun", "1.5", "2024-05-14 09:00"]]
SALES_SETTINGS = {
    "input": "csv",
    "id_column": ["order"],
    "item_column": "ITEM",
    "time_column": "When",
    "where": ["Qty>0"],
}


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        saved(SALES),
        "\ufeff" + saved(SALES, delimiter=";").replace("1.5", "1,5"),
        saved(SALES, delimiter="\t", quoting=csv.QUOTE_ALL),
        saved([["Sales, May"], [], ["Exported", "today"], *SALES]),
        saved([[*row, "", ""] for row in [["Sales", "", "", ""], *SALES[:2], [""] * 4, *SALES[2:]]]),
        saved([[f" {cell}\xa0" for cell in row] for row in SALES]),
        saved([*SALES[:3], *SALES[:1], *SALES[3:]]) + "\x1a",
        saved(SALES).replace("jam", "jam\x1f").replace('"tea', '\x01"tea'),
        saved([SALES[0], SALES[1], SALES[3], SALES[4], SALES[2]]),
        saved(SALES).replace("2024-05-13", "13/05/2024").replace("2024-05-14", "14/5/2024"),
    ],
)
def test_a_sales_export_however_it_was_saved(text):
    moments = [int(datetime(2024, 5, *at, tzinfo=UTC).timestamp()) for at in ((13, 10), (14, 9))]
    expected = list(zip(moments, [["jam", "tea, green"], ["bun"]], strict=True))
    assert parse(text, **SALES_SETTINGS) == parse(text, range(len(text)), **SALES_SETTINGS) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-05-13T14:30:00Z", "2024-05-13 16:30:00.25+02:00", "2024/05/13 14:30", "2024-05-13 14:30:00 UTC"),
        *("1715610600", "1715610600999", "1715610600.5", "13.05.2024 14:30", "5/13/24 2:30 PM", "13-May-2024 14:30"),
        *("[13/May/2024:14:30:00 +0000]", "Mon, 13 May 2024 14:30:00 GMT", "May 13th, 2024 2:30 pm"),
        *("Mon May 13 14:30:00 2024", "2024-05-13 14:30:00,123", "2024-5-13 14:30"),
        *("2024-05-13 14.30", "13.05.2024 14.30.00", "2024-05-13t14:30:00z", "2024-05-13T14:30:00.5z"),
    ],
)
def test_spellings_of_a_time(spelling):
    assert parse(json.dumps([spelling, "a"]), input="jsonl", time_column="1", item_column="2") == [(1715610600, ["a"])]


@pytest.mark.parametrize(
    ("text", "time_format"), [("40513", "excel"), ("20101201", "%Y%m%d"), ("01/12/2010", "%d/%m/%Y")]
)
def test_a_time_with_two_readings_needs_its_format(text, time_format):
    with pytest.raises(MisreadError, match="--time-format"):
        parse(f"{text} a", time_column="1", on_error="skip")
    assert parse(f"{text} a", time_column="1", time_format=time_format) == [(1291161600, ["a"])]


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("2024-05-13 14:30:00 utc", "%F %T %Z", "2024-05-13 14:30:00"),
        ("2024-05-13 14:30:00 CEST", "%Y-%m-%d %H:%M:%S %Z", "2024-05-13 12:30:00"),
        ("2024-10-27 02:30 CET", "%F %R %Z", "2024-10-27 01:30:00"),
        ("May  3 2024", "%b %e %Y", "2024-05-02 22:00:00"),
        ("2016-12-31T23:59:60Z", None, "2016-12-31 23:59:59"),
        ("04.03.2024", None, "2024-03-03 23:00:00"),
        ("[04/03/2024, 10:00]", "%d/%m/%Y", "2024-03-04 09:00:00"),
        ("Jan  1 01:00:00", "%b %e %T", f"{datetime.now(UTC).year}-01-01 00:00:00"),
    ],
)
def test_times_in_berlin(text, time_format, expected):
    settings = {"input": "jsonl", "time_column": 1, "item_column": 2, "timezone": "Europe/Berlin"}
    ((moment, _),) = parse(json.dumps([text, "a"]), time_format=time_format, **settings)
    assert str(datetime.fromtimestamp(moment, UTC)) == f"{expected}+00:00"


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ("04/03/2024 05/03/2024 13/03/2024", "2024-03-04 2024-03-05 2024-03-13"),
        ("04/03/2024 04/13/2024", "2024-04-03 2024-04-13"),
        ("04.03.2024 04.13.2024", "2024-04-03 2024-04-13"),
        ("17/06/09 18/06/09 19/06/09", "2009-06-17 2009-06-18 2009-06-19"),
        ("31/12/09 31/12/10", "2009-12-31 2010-12-31"),
    ],
)
def test_later_dates_settle_the_first(dates, expected):
    text = "".join(f"{date} a\n" for date in dates.split())
    for places in ((), range(len(text))):
        found = parse(text, places, time_column=1)
        assert [str(datetime.fromtimestamp(moment, UTC).date()) for moment, _ in found] == expected.split()


ORDERS = {"input": "csv", "id_column": "Order", "item_column": "Item"}


@pytest.mark.parametrize(
    ("rows", "where", "expected"),
    [
        ("1,paid,,tea/1,,,milk/2,refunded,,tea/2,,,jam", ["Status=paid"], [["milk", "tea"]]),
        ("1,paid,,tea/1,,,milk/2,refunded,,tea/2,,,jam", ["Status!=refunded"], [["milk", "tea"]]),
        ("1,,2,tea/1,,,milk/2,,1,tea/2,,3,jam", ["Qty>0"], [["tea"], ["jam", "tea"]]),
        ("1,paid,0,tea/1,,1,milk/1,,,bun/2,,1,jam", ["Qty>0", "Status=paid"], [["milk"]]),
    ],
)
@pytest.mark.parametrize("merge", [True, False])
def test_a_column_that_only_first_rows_fill_describes_the_order(rows, where, expected, merge):
    text = f"Order,Status,Qty,Item/{rows}".replace("/", "\n")
    for places in ((), range(len(text))):
        assert parse(text, places, merge=merge, where=where, **ORDERS) == expected


def test_the_first_row_describes_its_order_wherever_the_others_lie():
    text = "Order,Status,Item\n1,paid,tea\n2,refunded,tea\n1,,milk\n2,,jam\n"
    assert (
        parse(text, where="Status=paid", **ORDERS)
        == parse(text, where="Status!=refunded", **ORDERS)
        == [["milk", "tea"]]
    )
    with pytest.raises(BadLineError, match="line 3: its id is empty"):
        parse("Order,Status,Item\n1,paid,tea\n,,milk\n", where="Status=paid", **ORDERS)


def test_stray_quotes_do_not_hide_a_tab():
    assert parse('"Heroes\tb\nc\tpizza 12"\n', input="csv") == [['"Heroes', "b"], ["c", 'pizza 12"']]


def test_an_order_has_the_time_of_its_first_row_even_if_that_is_dropped():
    text = "Order,When,Qty,Item\n1,5,0,tea\n1,,1,milk\n"
    assert parse(text, where="Qty>0", time_column="When", **ORDERS) == [(5, ["milk"])]


def test_a_null_among_groups_is_a_bad_line():
    text, settings = (
        '{"id":1,"i":"a"}\nnull\n{"id":2,"i":"b"}\n',
        {"input": "jsonl", "id_column": "id", "item_column": "i"},
    )
    with pytest.raises(BadLineError, match="line 2"):
        parse(text, **settings)
    assert parse(text, on_error="skip", **settings) == [["a"], ["b"]]


def test_read_says_how_many_lines_it_skipped():
    Path("data").write_bytes(b"1 a\nx b\n\xff\n2 c\n")
    with pytest.warns(UserWarning, match="skipped 2 bad lines; the first was data, line 2"):
        assert as_lists(read("data", time_column=1, on_error="skip")) == [(1, ["a"]), (2, ["c"])]


def test_errors_can_be_pickled():
    for error in (
        BadLineError("data", 3, "it is bad"),
        TooManyResultsError(5),
        TooCostlyError(5, "rules", "work"),
        MisreadError("no"),
    ):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_the_hour_that_a_clock_change_repeats():
    text = "".join(f"2024-10-27T{time} a\n" for time in ("00:50", "01:10", "01:50", "01:10", "01:50", "02:10"))
    moments = [moment for moment, _ in parse(text, time_column="1", timezone="Europe/London")]
    assert [(moment - moments[0]) // 60 for moment in moments] == [0, 20, 60, 80, 120, 140]


@pytest.mark.parametrize(
    ("text", "settings", "advice"),
    [
        ("milk\nmilk,tea\n", {}, "line 2.*--input csv"),
        ("whole milk\ttea\n", {}, "--input csv"),
        ('{"a": 1}\n', {}, "--input jsonl"),
        ("1 1 2 5 9\n2 2 1 5\n", {}, "--input ibm"),
        (saved(SALES), {"input": "csv"}, "--id-column"),
        ("Item 1,Item 2\na,b\nb\n", {"input": "csv"}, "--header"),
        ("Sales report\na,b\nb\n", {"input": "csv"}, "title"),
        ("T1,a,b\nT2,b\nT3,a\n", {"input": "csv"}, "--skip-columns"),
        ("1,a\n1,b\n2,a\n", {"input": "csv"}, "--id-column"),
        ("1,0,1\n0,0,1\n0,1,1\n", {"input": "csv"}, "--one-hot"),
        ("a b\nb c\na c\n", {"input": "csv"}, "--input fimi"),
        ("n,v\n1,a|b\n", {"input": "csv", "item_column": "v"}, "--item-separator"),
        ("24/05/13 a\n", {"time_column": "1"}, "%y/%m/%d"),
        ("Age,tea\n34,1\n51,0\n34,1\n", {"input": "csv", "one_hot": True}, "'Age'.*--skip-columns"),
        ("24-05-13 a\n", {"time_column": "1"}, "--time-format"),
        ("a, b\nc;d\ne;f\n", {"input": "csv"}, "--separator"),
        (saved(SALES), {"input": "csv", "item_column": "Product"}, "no column 'Product'.*'Item'"),
        ('{"a": 1}\n', {"input": "jsonl"}, "--columns"),
        ('{"a": 1}\n', {"input": "jsonl", "columns": ["b"]}, "'b'.*'a'"),
        ("[\n[1]\n]\n", {"input": "jsonl"}, "jq"),
    ],
)
def test_a_probable_misreading_names_the_option(text, settings, advice):
    for places in ((), range(len(text))):
        with pytest.raises(MisreadError, match=advice):
            parse(text, places, on_error="skip", **settings)


@pytest.mark.parametrize(
    ("good", "bad", "settings", "cause"),
    [
        (b"a", b"b \xe9", {}, "--encoding"),
        (b"a", b"b\0c\0d", {}, "NUL"),
        (b"a", b"x" * 4097, {}, "4 KiB"),
        (b"a", b"x" * 4097, {"input": "csv"}, "4 KiB"),
        (b"a", b'"b', {"input": "csv"}, "never closes"),
        (b"a", b'"b"c', {"input": "csv"}, "quote"),
        (b"a", b"['a' ... 'z']", {"input": "csv"}, "shortened"),
        (b"a,1", "b,1.200 €".encode(), {"input": "csv", "item_column": "1", "where": ["2>0"]}, "1.200"),
        (b'["a"]', b'["b"', {"input": "jsonl"}, "JSON"),
        (b'["a"]', b'[["b"]]', {"input": "jsonl"}, "array or an object"),
        (b'["a"]', b"[" * 100_000, {"input": "jsonl"}, "JSON"),
        (b"1 1 1 a", b"2 2 3 b", {"input": "ibm"}, "count"),
        (b"5 a", b"soon b", {"time_column": "1"}, "'soon'"),
        (b"1715610600 a", b"9715610600 b", {"time_column": "1"}, "ahead of the clock"),
        (b"a,1", b'b,"1,234"', {"input": "csv", "item_column": "1", "where": ["2>0"]}, "'1,234'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named_or_skipped(good, bad, settings, cause):
    text = b"\n".join([good, bad, good])
    for places in ((), (len(good), len(good) + 3, len(text) - 2)):
        with pytest.raises(BadLineError, match=f"stdin, line 2: .*{cause}"):
            parse(text, places, **settings)
        assert parse(text, places, on_error="skip", **settings) == parse(good, **settings) * 2


def test_an_id_that_returns_is_merged_or_refused():
    settings = {"input": "csv", "id_column": ["id"], "item_column": "item"}
    assert parse("id,item\n1,a\n2,b\n3,\n1,c\n", **settings) == [["a", "c"], ["b"]]
    with pytest.raises(BadLineError, match=r"line 4.*sort"):
        parse("id,item\n1,a\n2,b\n1,c\n", merge=False, **settings)


def test_notices_come_once():
    notices = []
    parse("NULL Milk\nNA milk\nTea tea\n", range(30), notices=notices)
    assert len(notices) == 2
    assert "--exclude NULL" in notices[0]
    assert "'Milk' and 'milk'" in notices[1]


FUZZED = [
    (b"# c\n@ITEM=1=a\n1 2 3\n", {}),
    (b"1 1 2 5 9\n2 2 1 5\n", {"input": "ibm", "time_column": "2"}),
    (b"2024-05-13 10:00 a b\n13/05/2024 11:00 c\n", {"time_column": "1,2", "keep_empty": True}),
    (b'a,"b c"\nd,e\n', {"input": "csv", "keep_empty": True}),
    (b"a\nb c\n".decode().encode("utf-16"), {"encoding": "utf-16"}),
    (saved(SALES).encode(), SALES_SETTINGS),
    (b"A,B\n1,0\nyes,no\n", {"input": "csv", "one_hot": True}),
    (b"5,a,b\n6,c\n", {"input": "csv", "time_column": "1", "time_format": "excel"}),
    (
        b'{"a":{"b":[1]},"t":5}\n{"a":2,"t":"May 1 2020"}\n',
        {"input": "jsonl", "columns": ["a.b", "*"], "time_column": "t"},
    ),
]


@pytest.mark.parametrize(("seed_text", "settings"), FUZZED, ids=range(len(FUZZED)))
def test_fuzzing_gives_a_result_or_a_clear_error_whatever_the_chunks(seed_text, settings):
    def outcome(text, places, on_error):
        try:
            return parse(text, places, on_error=on_error, **settings)
        except MfistreamError:
            return "refused"

    chance = random.Random(seed_text)
    pieces = [
        b"",
        b'"',
        b"\n",
        b"\r",
        b",",
        b";",
        b" ",
        b"\0",
        b"\xff",
        b"9" * 30,
        b"-",
        b"[",
        b"{",
        b"#",
        b"@",
        b"e9",
        b"\x1a",
    ]
    outcomes = []
    for _ in range(150):
        text = bytearray(seed_text * chance.randint(1, 2))
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(text) + 1)
            text[at : at + chance.randint(0, 3)] = chance.choice(pieces)
        on_error = chance.choice(["stop", "skip"])
        outcomes.append(outcome(bytes(text), (), on_error))
        assert outcomes[-1] == outcome(bytes(text), range(len(text)), on_error), bytes(text)
    assert 0 < outcomes.count("refused") < 125
    assert len(set(map(str, outcomes))) > 5
    assert outcome(seed_text, (), "stop") not in ("refused", [])
