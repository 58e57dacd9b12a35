"""Logs, Parquet, spreadsheets and zip files through the command."""

import csv
import io
import json
import re
import signal
import sys
import time
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from helpers import ROOT, append, error_of, final, mined, next_report, run, running, shared

from mfistream import Job, run as run_job
from mfistream.errors import SettingError

EVENTS = [json.loads(line) for line in (ROOT / "data" / "events.jsonl").read_text().splitlines()]
SALES = list(csv.DictReader((ROOT / "data" / "sales.csv").open()))
GROUPED = "--id-column Invoice --item-column Product"


def log_in(name):
    times = [datetime.fromisoformat(event["ts"]) for event in EVENTS]
    layouts = {
        "access": '{host} - - [{time:%d/%b/%Y:%H:%M:%S %z}] "GET {route} HTTP/1.1" {status} 5 "-" "a b"\n',
        "logfmt": 'time={ts} client={host} path={route} status={status} msg="a b"\n',
        "w3c": "{time:%F %T} {host} {route} {status}\n",
        "arff": "'{ts}',{host},{route},{status}\n",
        "jsonl": '{{"time":"{ts}","client":"{host}","path":"{route}","status":{status}}}\n',
    }
    headers = {
        "w3c": "#Software: IIS\n#Fields: date time client path status\n",
        "arff": "% web\n@relation r\n"
        + "".join(f"@attribute {each} string\n" for each in ("time", "client", "path", "status"))
        + "@data\n",
    }
    return headers.get(name, "") + "".join(
        layouts[name].format(time=time, **event) for time, event in zip(times, EVENTS, strict=True)
    )


LOGS = ["access", "logfmt", "w3c", "arff"]
SLIDING = "--columns client,path,status --window 10m --every 5m --support 10% --sort items"


def timed(name):
    return f"--input {name}" + " --time-column time" * (name in ("arff", "jsonl"))


@pytest.mark.parametrize("name", LOGS)
def test_a_log_gives_what_json_does_in_one_run_or_many(name):
    expected, text = mined(f"{timed('jsonl')} {SLIDING}", log_in("jsonl")), log_in(name)
    Path("whole").write_text(text)
    assert mined(f"whole {timed(name)} {SLIDING}") == expected
    found = []
    for start, stop in pairwise([0, 9, 40, 3000, 9001, len(text)]):
        append(text[start:stop])
        found += mined(f"log {timed(name)} {SLIDING} --state s")
    assert all(report["itemsets"] in [each["itemsets"] for each in found] for report in expected)
    assert found[-1] | {"report": 0} == expected[-1] | {"report": 0}


@pytest.mark.parametrize("name", ["access", "w3c"])
def test_a_followed_log_is_rotated(name):
    lines = log_in(name).splitlines(keepends=True)
    header, rows = lines[: -len(EVENTS)], lines[-len(EVENTS) :]
    append("".join(header + rows[:100]))
    with running(f"mine log --input {name} --columns status --every 100 --top 1 --follow --format jsonl") as process:
        assert next_report(process)["size"] == 100
        Path("log").rename("log.1")
        append("".join(header + rows[100:200]))
        assert next_report(process)["size"] == 200


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("options", ["", "--input csv", "--input jsonl --on-error skip", "--columns status"])
def test_a_log_that_is_read_as_something_else_names_its_format(name, options):
    Path("some.log").write_text(log_in(name))
    message = error_of(f"mine some.log --top 1 {options}", status=2 if "columns" in options else 1)
    assert message.endswith(f"--input {name}")


@pytest.mark.parametrize("name", [*LOGS, "jsonl"])
@pytest.mark.parametrize("source", ["some.log", "-"])
def test_explain_just_reads_it(name, source):
    Path("some.log").write_text(log_in(name))
    options = "--when status>=500 --window 20m" + " --time-column time" * (name in ("arff", "jsonl"))
    assert "\nclient=web2 path=/pay (15) " in run(f"explain {source} {options}", log_in(name)).stdout


def test_explain_remembers_what_it_took_a_log_for():
    text, printed = log_in("w3c"), ""
    for start, stop in pairwise([0, 20, 5000, len(text)]):
        append(text[start:stop])
        printed += run("explain log --when status>=500 --window 20m --every 1m --changes --state s").stdout
    assert re.findall(r"(?m)^[-+] .*(?= \()", printed) == ["+ client=web2 path=/pay"]


def test_a_log_with_no_time_goes_by_the_clock_only_from_a_pipe():
    Path("a.logfmt").write_text("a=1 b=2\n")
    assert "--time-column" in error_of("mine a.logfmt --window 1h --top 1")
    assert final("--input logfmt --window 1h --top 1", "a=1 b=2\n") == {"a=1": 1}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_pattern_that_takes_for_ever_can_be_interrupted(number, status):
    with running(["mine", "--pattern", "^(?P<a>(a+)+)$", "--top", "1", "--every", "1", "--format", "jsonl"]) as process:
        process.stdin.write(b"a\n")
        next_report(process)
        process.stdin.write(b"a" * 60 + b"b\n")
        time.sleep(0.3)
        process.send_signal(number)
        assert process.wait(20) == status
        assert "line 2: stopped while --pattern" in process.stderr.read().decode()
    assert not mined(["--pattern", "^(?P<a>(a++)+)$", "--top", "1", "--on-error", "skip"], "a" * 60 + "b\n")[0]["size"]


def typed_sales():
    return [
        {
            "Invoice": int(row["Invoice"]),
            "Date": datetime.fromisoformat(row["Date"]),
            "Store": row["Store"],
            "Product": row["Product"],
            "Quantity": float(row["Quantity"]),
        }
        for row in SALES
    ]


def save_sheets(sheets, path="sales.xlsx"):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "options",
    [
        f"{GROUPED} --support 5%",
        f"{GROUPED} --support 5% --where Quantity>0 --columns @weekday --time-column Date",
        f"{GROUPED} --support 10% --time-column Date --window 3d --every 1d",
        f"{GROUPED} --support 20% --window 50 --every 25 --where Product~b*",
        "--columns Product,Quantity --top 9",
        "--id-column 1 --item-column 4 --by Quantity --top 2",
    ],
)
@pytest.mark.parametrize("name", ["sales.parquet", "sales.xlsx", "sales.zip"])
def test_sales_give_what_the_csv_does(name, options):
    rows = typed_sales()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "sales.parquet", row_group_size=100)
    save_sheets({"Empty": [], "Sales": [["Sales report"], [], list(rows[0]), *(list(row.values()) for row in rows)]})
    with zipfile.ZipFile("sales.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ROOT / "data" / "sales.csv", "export/march.csv")
        archive.writestr("__MACOSX/export/._march.csv", "")
    assert mined(f"{name} {options} --sort items") == mined(f"{ROOT}/data/sales.csv {options} --sort items")


def test_every_type_of_parquet_is_spelled_as_json_would_have_it():
    columns = {
        "kind": (pyarrow.array(["a", None, "a"]).dictionary_encode(), ["a", None, "a"]),
        "big": (pyarrow.array(["x", "y", None], pyarrow.large_string()), ["x", "y", None]),
        "id": (pyarrow.array([17850.0, float("nan"), 1234567890123.0]), [17850, None, 1234567890123]),
        "small": (pyarrow.array([0.1, None, 2], pyarrow.float32()), [0.1, None, 2]),
        "price": (pyarrow.array([Decimal("2.55"), Decimal("3.00"), None]), [2.55, 3, None]),
        "paid": (pyarrow.array([True, False, None]), [True, False, None]),
        "day": (pyarrow.array([date(2024, 3, 4), None, None]), ["2024-03-04", None, None]),
        "raw": (pyarrow.array([b"caf\xc3\xa9", None, None]), ["café", None, None]),
        "nothing": (pyarrow.nulls(3), [None] * 3),
        "tags": (pyarrow.array([["p", None, "q"], None, []]), [["p", "q"], None, []]),
        "who": (
            pyarrow.array([{"n": 1, "l": [{"k": "z"}]}, None, {"n": 2}]),
            [{"n": 1, "l": {"k": "z"}}, None, {"n": 2}],
        ),
        "map": (
            pyarrow.array([[("k", 1)], None, []], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
            [{"k": 1}, None, {}],
        ),
    }
    pyarrow.parquet.write_table(pyarrow.table({name: typed for name, (typed, _) in columns.items()}), "a.parquet")
    lines = "".join(json.dumps({name: plain[row] for name, (_, plain) in columns.items()}) + "\n" for row in range(3))
    for options in ("--columns * --max-size 2", "--columns who.n,tags", "--item-column tags"):
        assert final(f"a.parquet {options} --min-count 1") == final(f"--input jsonl {options} --min-count 1", lines)


@pytest.mark.parametrize(
    "kind", [pyarrow.timestamp("ns", "Asia/Tokyo"), pyarrow.timestamp("ms", "UTC"), pyarrow.timestamp("s")], ids=str
)
def test_typed_times(kind):
    times = pyarrow.array([datetime(2024, 3, 4, 9, tzinfo=UTC)]).cast(kind)
    pyarrow.parquet.write_table(pyarrow.table({"at": times, "basket": [["tea", "jam"]]}), "a.parquet")
    (report,) = mined("a.parquet --time-column at --window 1s --top 3")
    assert (report["start"], len(report["itemsets"])) == ("2024-03-04T09:00:00+00:00", 3)


def test_parquet_is_read_ahead_to_settle_a_date_and_names_a_bad_row():
    days = ["04/03/2024"] * 40_000 + ["13/03/2024"]
    pyarrow.parquet.write_table(pyarrow.table({"day": days, "item": ["a"] * len(days)}), "a.parquet")
    (report,) = mined("a.parquet --item-column item --time-column day --window 10d --top 1")
    assert report["size"] == len(days)
    pyarrow.parquet.write_table(
        pyarrow.table({"day": ["2024-03-04"] * 699 + ["soon"], "item": ["a"] * 700}), "a.parquet"
    )
    assert "line 700" in error_of("mine a.parquet --item-column item --time-column day --top 1")


def test_parquet_reads_only_the_columns_in_use():
    table = pyarrow.table({"broken": ["x" * 50] * 100, "item": ["a"] * 100})
    pyarrow.parquet.write_table(table, "a.parquet")
    content = Path("a.parquet").read_bytes()
    Path("a.parquet").write_bytes(content[:5] + b"\xff" * 20 + content[25:])
    assert final("a.parquet --item-column item --top 1") == {"a": 100}
    assert "damaged or not Parquet" in error_of("mine a.parquet --columns * --top 1")


def test_a_table_needs_options_and_the_advice_works():
    pyarrow.parquet.write_table(pyarrow.table({"one": ["tea"], "two": ["jam"]}), "a.parquet")
    assert "--skip-columns 0" in error_of("mine a.parquet --top 1")
    assert final("a.parquet --skip-columns 0 --top 1 --min-size 2") == {"jam tea": 1}


def test_sheets():
    save_sheets({"Leeds": [["tea", "jam"]], "York": [["ice", "jam"]]})
    done = run("mine sales.xlsx --top 1 --min-size 2")
    assert ("jam tea (1)" in done.stdout, "--sheet" in done.stderr) == (True, True)
    assert (
        final("sales.xlsx --top 1 --min-size 2 --sheet york")
        == final("sales.xlsx --top 1 --min-size 2 --sheet 2")
        == {"ice jam": 1}
    )
    assert "the sheets are 'Leeds', 'York'" in error_of("mine sales.xlsx --top 1 --sheet Hull")


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.zip"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_file_that_is_cut_off(name, share):
    pyarrow.parquet.write_table(pyarrow.table({"a": [["tea"]]}), "a.parquet")
    save_sheets({"a": [["tea"]]}, "a.xlsx")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.dat", "tea\n")
    assert final(f"{name} --top 1") == {"tea": 1}
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: int(share * len(content))])
    assert "cut off" in error_of(f"mine {name} --top 1")


def test_what_inflates_beyond_reason_is_refused():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.dat", "w") as member:
        for _ in range(120):
            member.write(b"a\n" * 500_000)
    assert "beyond reason" in error_of("mine a.zip --top 1")
    book = save_sheets({"a": [["tea"]]})
    book["a"]["XFD1048576"] = "stray"
    book.save("sales.xlsx")
    assert "1,048,576 rows and 16,384 columns" in error_of("mine sales.xlsx --top 1")


def test_a_zip_of_several_files():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in "ab":
            archive.writestr(f"{name}.csv", "tea\n")
    assert "holds 2 files" in error_of("mine a.zip --top 1")


@pytest.mark.parametrize("name", ["parquet", "xlsx"])
def test_whole_files_under_other_names_and_where_they_cannot_work(name):
    pyarrow.parquet.write_table(pyarrow.table({"a": [["tea"]]}), "parquet")
    save_sheets({"a": [["tea"]]}, "xlsx")
    assert error_of(f"mine {name} --top 1").endswith(f"--input {name}")
    assert final(f"{name} --input {name} --top 1") == {"tea": 1}
    assert "file on disk" in error_of(f"mine --input {name} --top 1", Path(name).read_bytes())
    assert "save it as CSV" in error_of(f"mine {name} --input {name} --top 1 --state s", status=2)


@pytest.mark.parametrize(("name", "module"), [("parquet", "pyarrow"), ("xlsx", "python_calamine")])
def test_a_missing_extra(name, module, monkeypatch):
    Path(f"a.{name}").touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SettingError, match=rf"mfistream\[{name}\].*pip install {module.replace('_', '-')}"):
        list(run_job(Job.of(f"a.{name}", top=1)))


def test_a_star_after_an_equals_sign_gets_a_notice_that_works():
    words = f"mine {ROOT}/data/sales.csv --columns Product --top 1 --where"
    glob = re.search("--where '(.*)'", run(f"{words} Product=bre*").stderr)[1]
    done = run(f"{words} {glob}")
    assert ("Product=bread (" in done.stdout, done.stderr) == (True, "")


def test_what_pandas_adds_to_a_table_is_no_item():
    table = pandas.DataFrame({"tea": [1, 1, 0], "jam": [0, 1, 1]}, index=[9, 3, 10])
    table.to_parquet("hidden.parquet")
    assert final("hidden.parquet --one-hot --min-count 1") == {"tea": 2, "jam": 2, "jam tea": 1}
    table.rename_axis("id").to_parquet("named.parquet")
    table.rename_axis("id").reset_index().to_json("named.jsonl", orient="records", lines=True)
    for name in ("named.parquet", "named.jsonl"):
        assert "'id' looks like ids" in error_of(f"mine {name} --one-hot --top 3")
        assert final(f"{name} --one-hot --min-count 2 --skip-columns id") == {"tea": 2, "jam": 2}


@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet"])
def test_conditions_are_the_same_on_typed_cells(name):
    table = pandas.DataFrame({"item": ["tea", "tea", "jam"], "ok": [True, True, False]})
    {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[name](f"t.{name}", index=False)
    for spelling in ("true", "True", "TRUE"):
        assert final(f"t.{name} --columns item --where ok={spelling} --top 5") == {"item=tea": 2}
    assert "no record passed" in run(f"mine t.{name} --columns item --where item=Tea --top 5").stderr


def test_a_cell_that_is_merged_downwards_is_in_each_row():
    index = pandas.MultiIndex.from_tuples([(7, 1), (7, 2), (8, 1), (9, 1), (9, 2)], names=["id", "line"])
    pandas.DataFrame({"item": ["tea", "jam", "tea", "tea", "jam"]}, index).to_excel("m.xlsx", startrow=2, startcol=1)
    assert final("m.xlsx --id-column id --item-column item --top 3") == {"tea": 3, "jam": 2, "jam tea": 2}


def test_a_long_url_stops_only_a_run_that_names_its_column():
    line = f'h - - [04/Mar/2024:09:00:00 +0000] "GET /?{"q" * 5000} HTTP/1.1" 414 5\n'
    assert final("--input access --min-count 1 --max-size 1", line)["status=414"] == 1
    assert "the column 'query'" in error_of("mine --input access --columns query --top 1", line)


def test_a_bin_that_meets_no_number_says_so():
    assert "--bin made no ranges" in run("mine --input logfmt --bin took=1,9 --top 1", "took=2ms\n").stderr


def test_giant_invoices_are_named_and_leaving_them_out_works():
    path = shared("online-retail-2010-12.csv.gz")
    words = f"mine {path} --id-column InvoiceNo --item-column Description --support 1% --rules"
    assert re.search("44 transactions have more than 100 items.*--max-basket 100", run(words, status=3).stderr)
    done = run(f"{words} --max-basket 100")
    assert ("=>" in done.stdout, "left out 44 transactions" in done.stderr) == (True, True)


def test_a_basket_that_is_left_out_still_moves_time():
    found = mined("--input fimi --time-column 1 --window 10s --max-basket 1 --top 1", "100 a\n200 a b\n")
    assert [report["size"] for report in found] == [0]


def test_peek():
    Path("access.log").write_text(log_in("access"))
    lines = run("peek access.log -n 2 --columns path,status --by client").stdout.splitlines()
    assert lines == [
        "format   access (`mine` needs --input access)",
        "columns  client, user, time, method, path, query, status, bytes, referrer, agent, route",
        "time     time",
        "",
        "1  2024-03-04T09:00:07+00:00  [client=web2]  path=/ status=200",
        "2  2024-03-04T09:00:09+00:00  [client=web2]  path=/cart status=200",
    ]


def test_peek_shows_the_columns_before_an_error():
    done = run(f"peek {ROOT}/data/sales.csv --time-column Product", status=1)
    assert ("Invoice, Date, Store, Product, Quantity" in done.stdout, "line 2" in done.stderr) == (True, True)


@pytest.mark.parametrize(
    "options", ["--top 9", "--top 9 --rules --significant --support 5%", "--top 3 --changes", "--top 3 --by Quantity"]
)
def test_tsv_and_parquet_hold_what_csv_does(options):
    for name in ("out.csv", "out.tsv", "out.parquet"):
        run(f"mine {ROOT}/data/sales.csv {GROUPED} --time-column Date --window 9d {options} -o {name}")
    expected = list(csv.DictReader(io.StringIO(Path("out.csv").read_text())))
    assert expected == list(csv.DictReader(io.StringIO(Path("out.tsv").read_text()), delimiter="\t")) != []
    for typed, texts in zip(pyarrow.parquet.read_table("out.parquet").to_pylist(), expected, strict=True):
        assert list(typed) == list(texts)
        for name, value in typed.items():
            parse = {
                list: json.loads,
                datetime: datetime.fromisoformat,
                float: lambda text: pytest.approx(float(text), rel=1e-5),
            }
            assert value == parse.get(type(value), type(value))(texts[name])


def test_an_explanation_as_parquet():
    run(f"explain {ROOT}/data/events.jsonl --when status>=500 --time-column ts --changes -o out.parquet")
    (row,) = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert (row["change"], row["items"], row["count"], row["ratio"]) == (
        "entered",
        ["host=web2", "route=/pay"],
        15,
        float("inf"),
    )


def test_the_size_of_an_error_page_is_not_its_cause():
    def causes(options):
        report = json.loads(run(f"explain {ROOT}/data/access.log --when status>=500 --format jsonl {options}").stdout)
        return [row["items"] for row in report["patterns"]]

    assert causes("") == [["agent=ShopApp/4.2", "path=/checkout"]]
    assert causes("--columns *,bytes") == [["bytes=157"]]
    assert "bytes<200" in causes("--bin bytes=200")[0]


@pytest.mark.parametrize("name", ["ledger.csv", "ledger.xlsx"])
def test_any_notes_above_a_header_are_never_counted(name):
    rows = [
        ["Sales ledger, March"],
        ["As of Monday", "finance"],
        [],
        list(SALES[0]),
        *(list(row.values()) for row in SALES),
    ]
    save_sheets({"March": rows}, "ledger.xlsx")
    with open("ledger.csv", "w") as file:
        csv.writer(file).writerows([*row, *[""] * (5 - len(row))] for row in rows)
    assert "looks like a title" in error_of(f"mine {name} --top 3")
    assert "columns  Invoice, Date, Store, Product, Quantity" in run(f"peek {name}").stdout
    for options in (f"{GROUPED} --top 3", "--columns * --top 3"):
        assert mined(f"{name} {options}") == mined(f"{ROOT}/data/sales.csv {options}")


@pytest.mark.parametrize("options", ["", "--by Store", "--where Quantity>0 --time-column Date --window 3d --every 2d"])
@pytest.mark.parametrize("name", ["totalled.csv", "totalled.xlsx"])
def test_a_row_of_totals_is_passed_over(name, options):
    Path("totalled.csv").write_text((ROOT / "data" / "sales.csv").read_text() + ",TOTAL,,,912\n")
    save_sheets({"Sales": list(csv.reader(Path("totalled.csv").read_text().splitlines()))}, "totalled.xlsx")
    words = f"{GROUPED} --top 3 {options}"
    assert mined(f"{name} {words}") == mined(f"{ROOT}/data/sales.csv {words}")
