"""Each reader of lines gives what the same records do as clean JSON, however the input is cut."""

import json
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest
from helpers import cuts, parse
from hypothesis import given, strategies as st

from mfistream.errors import InputError, SettingError
from mfistream.inputs.settings import OWN_TIME

texts = st.text("ab =\"\\'%,{}[?#é€-", min_size=1, max_size=6).map(lambda text: f"x{text}x")
words = st.text("abc/._é", min_size=1, max_size=5)
moments = st.integers(1_700_000_000, 1_700_300_000)


def as_json(records, **options):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return parse(lines, input="jsonl", **{"columns": "*", **options})


def hex_escaped(text, also='"\\'):
    """As nginx and Zeek write it."""
    return "".join(f"\\x{byte:02X}" if byte > 126 or chr(byte) in also else chr(byte) for byte in text.encode())


def apache_escaped(text):
    return hex_escaped(text.replace("\\", "\\\\").replace('"', '\\"'), also="")


requests = st.fixed_dictionaries(
    {
        "client": st.sampled_from(["10.0.0.1", "::1", "host.example"]),
        "user": st.sampled_from([None, "ann", "ann lee"]),
        "time": moments,
        "method": st.sampled_from(["GET", "POST", "M-SEARCH"]),
        "path": words.map("/{}".format) | st.just('/a b"c'),
        "query": st.none() | texts,
        "status": st.sampled_from([200, 404, 503]),
        "bytes": st.none() | st.integers(0, 999),
        "referrer": st.none() | texts,
        "agent": st.none() | texts,
    }
)


def access_line(record, escaped, layout):
    def field(name):
        return "-" if record[name] is None else escaped(str(record[name]))

    time = datetime.fromtimestamp(record["time"], timezone(timedelta(hours=-7)))
    target = field("path") + (f"?{field('query')}" if record["query"] else "")
    line = (
        f"{field('client')} - {field('user')} [{time:%d/%b/%Y:%H:%M:%S %z}] "
        f'"{field("method")} {target} HTTP/1.1" {field("status")} {field("bytes")}'
    )
    combined = f'{line} "{field("referrer")}" "{field("agent")}"'
    return {"common": line, "combined": combined, "main": f'{combined} "-" 0.003', "vhost": f"a.example:80 {combined}"}[
        layout
    ]


@given(
    st.lists(requests, max_size=8),
    st.sampled_from([hex_escaped, apache_escaped]),
    st.sampled_from(["common", "combined", "main", "vhost"]),
    cuts,
)
def test_access(records, escaped, layout, cuts):
    text = "".join(access_line(record, escaped, layout) + "\n" for record in records)
    records = [record | {"referrer": None, "agent": None} if layout == "common" else record for record in records]
    assert parse(text, cuts, input="access", time_column=OWN_TIME) == as_json(records, time_column="time")
    options = {"columns": "path,status", "where": "status>=404"}
    assert parse(text, cuts, input="access", **options) == as_json(records, **options)


@pytest.mark.parametrize("request_line", ["-", "", "\\x16\\x03\\x01 \\x00", "quit"])
def test_what_is_no_request_is_still_a_record(request_line):
    line = f'1.2.3.4 - - [04/Mar/2024:09:00:00 +0000] "{request_line}" 400 0 "-" "-"\n'
    assert parse(line, input="access") == [["bytes=0", "client=1.2.3.4", "status=400"]]


@given(
    st.lists(
        st.fixed_dictionaries({"ts": moments, "a": texts}, optional={"b.c": words, "d": st.just(True)}), max_size=8
    ),
    cuts,
)
def test_logfmt(records, cuts):
    def pair(key, value):
        is_bare = key != "a" or not set(value) & set(' "=')
        return key if value is True else f"{key}={value if is_bare else json.dumps(value, ensure_ascii=len(value) % 2)}"

    text = "".join(" ".join(pair(*each) for each in record.items()) + "\n" for record in records)
    assert parse(text, cuts, input="logfmt", time_column=OWN_TIME) == as_json(records, time_column="ts")
    assert parse(text, cuts, input="logfmt", columns="A,b.c") == as_json(records, columns="A,b.c")


def test_logfmt_passes_over_what_a_collector_puts_first():
    line = '2024-03-04T09:00:00+00:00 heroku[router]: at=info path="/a b" dir=C:\\new empty= \n'
    assert parse(line, input="logfmt") == [["at=info", "dir=C:\\new", "path=/a b"]]


@given(st.lists(st.tuples(moments, st.none() | words, st.none() | texts), min_size=2, max_size=8), st.booleans(), cuts)
def test_iis_whose_fields_change(rows, has_tabs, cuts):
    text, records = "", []
    for number, (moment, path, note) in enumerate(rows):
        time, names = (
            datetime.fromtimestamp(moment, UTC),
            ["date", "time", "cs-uri-stem", "x-note"][:: 1 if number < 2 else -1],
        )
        if number in (0, 2):
            text += "#Software: Microsoft Internet Information Services 10.0\r\n"
            text += f"#Date: {time:%F %T}\r\n#Fields: {' '.join(names)}\r\n"
        quoted = '"{}"'.format(note.replace('"', '""')) if note else "-"
        cells = {"date": f"{time:%F}", "time": f"{time:%T}", "cs-uri-stem": path or "-", "x-note": quoted}
        text += " \t"[has_tabs].join(map(cells.get, names)) + "\r\n"
        records.append({"t": moment, "cs-uri-stem": path, "x-note": note})
    found = parse(text, cuts, input="w3c", time_column=OWN_TIME, timezone="Asia/Tokyo")
    assert found == as_json(records, time_column="t")


@given(st.lists(st.tuples(moments, st.none() | texts, st.lists(texts, max_size=3)), max_size=8), cuts)
def test_zeek(rows, cuts):
    text = "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n#path\tdns\n"
    text += "#fields\tts\tid.orig_h\tanswers\n#types\ttime\tstring\tvector[string]\n"
    for moment, host, answers in rows:
        members = ",".join(hex_escaped(answer, also=",\\") for answer in answers) or "(empty)"
        text += "\t".join([f"{moment}.250000", hex_escaped(host or "-", also="\\"), members]) + "\n"
    records = [{"ts": moment, "id.orig_h": host, "answers": answers} for moment, host, answers in rows]
    found = parse(text + "#close\t2024-03-04-10-00-00\n", cuts, input="w3c", time_column=OWN_TIME)
    assert found == as_json(records, time_column="ts")


ARFF = """% A comment
@RELATION 'my shop'

@attribute 'the note' string
@ATTRIBUTE size {small, 'very big'}
@attribute n NUMERIC % how many
@data
"""


@given(
    st.lists(
        st.tuples(
            texts, st.sampled_from([None, "small", "very big"]), st.sampled_from([None, 0, 2.0, 2.5]), st.booleans()
        ),
        max_size=8,
    ),
    cuts,
)
def test_arff_dense_and_sparse(rows, cuts):
    def cell(value):
        escaped = str(value).replace("\\", "\\\\").replace("'", "\\'")
        return "?" if value is None else f"'{escaped}'" if isinstance(value, str) else escaped

    text = ARFF
    for *values, is_sparse in rows:
        listed = [f"{place} {cell(value)}" for place, value in enumerate(values) if value not in ("small", 0)]
        text += "{" + ", ".join(listed) + "}\n" if is_sparse else ", ".join(map(cell, values)) + "\n%\n"
    assert parse(text, cuts, input="arff") == as_json(
        [dict(zip(("the note", "size", "n"), row, strict=False)) for row in rows]
    )


def test_arff_baskets_are_one_hot():
    text = "@relation r\n@attribute tea {f,t}\n@attribute jam {f,t}\n@data\nt,?\n{1 t}\nt,t,{1}\n"
    assert parse(text, input="arff", one_hot=True) == [["tea"], ["jam"], ["jam", "tea"]]


@pytest.mark.parametrize("opening", ["(?P<", "(?<"])
def test_pattern(opening):
    pattern = r"^@time>\S+ \S+) \[@level>\w+)\](?<!x)(?: user @user>\w+))?".replace("@", opening)
    text = "2024-03-04 09:00:00 [INFO] user ann\n\n2024-03-04 09:00:01 [WARN] disk\n"
    expected = [(1709542800, ["level=INFO", "user=ann"]), (1709542801, ["level=WARN"])]
    assert parse(text, pattern=pattern, time_column=OWN_TIME) == expected


@pytest.mark.parametrize(
    ("pattern", "message"), [("(?P<a>", "not a regular expression"), (r"(\d+)", "names no column")]
)
def test_a_pattern_that_cannot_work(pattern, message):
    with pytest.raises(SettingError, match=message):
        parse("1\n", pattern=pattern)


ACCESS = '1.2.3.4 - - [04/Mar/2024:09:00:00 +0000] "GET /a?b HTTP/1.1" 200 5 "-" "a \\"b\\""\n'
SAMPLES = {
    "access": ACCESS,
    "logfmt": 'time=2024-03-04T09:00:00Z a=1 b="c \\"d\\" \\u00e9" e\n',
    "w3c": '#Fields: date time a b\n2024-03-04 09:00:00 1 "c ""d"""\n',
    "arff": ARFF + "'a', small, 1\n{0 b, 2 3}\n",
}


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("access", ACCESS[:-6], "does not close"),
        ("access", ACCESS[:30], "it is not like"),
        ("access", ACCESS[:60], "it is not like"),
        ("logfmt", "  at Main.java:12", "no key=value"),
        ("logfmt", 'a="b', "does not close"),
        ("w3c", "2024-03-04 09:00:00 1", "3 fields, but #Fields names 4"),
        ("arff", "a, small", "2 values, but there are 3"),
        ("arff", "{7 a}", "places from 0 to 2"),
        ("arff", "a, small, 1, {5}", "weight 5"),
    ],
)
def test_a_bad_line_is_named_and_can_be_skipped(name, bad, cause):
    good = SAMPLES[name]
    text = good + bad + "\n" + good.splitlines(keepends=True)[-1]
    with pytest.raises(InputError, match=f"line {good.count(chr(10)) + 1}: .*{cause}"):
        parse(text, input=name)
    assert parse(text, input=name, on_error="skip") == [*parse(good, input=name), parse(good, input=name)[-1]]


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_items_or_an_error_and_the_same_however_it_is_cut(name):
    def outcome(text, cuts):
        try:
            return parse(text, cuts, input=name, on_error="skip")
        except InputError as error:
            return str(error)

    chance, outcomes = random.Random(name), set()
    for _ in range(400):
        text = bytearray(SAMPLES[name].encode() * 2)
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text))
            text[at : at + chance.randint(0, 3)] = chance.choices(b" \t\n\"\\[]=?#{},'-x\xc3", k=chance.randint(0, 2))
        whole = outcome(bytes(text), ())
        assert whole == outcome(bytes(text), [chance.randrange(300) for _ in range(9)])
        outcomes.add(str(whole))
    assert len(outcomes) > 30


@pytest.mark.parametrize("name", ["access", "w3c", "arff"])
def test_a_column_that_is_not_there_is_an_error_that_lists_them(name):
    with pytest.raises(InputError, match="no column 'colour'; the columns are"):
        parse(SAMPLES[name], input=name, columns="colour", on_error="skip")


SALES = """Invoice,Date,Item,Country,Price
C1,2024-03-02 23:30,tea,France,5
2,2024-03-04 09:00,jam,Spain,150
2,,tea,,
3,2024-03-04 10:00,tea,UK,1
"""


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": "Invoice!~C*"}, [["jam", "tea"], ["tea"]]),
        ({"where": "Country~{France, Sp*}"}, [["tea"], ["jam", "tea"]]),
        ({"where": "country~fr?nce", "ignore_case": True}, [["tea"]]),
        ({"where": "@weekday=Saturday"}, [["tea"]]),
        ({"where": "@hour<10"}, [["jam", "tea"]]),
        ({"columns": "Country"}, [["Country=France", "tea"], ["Country=Spain", "jam", "tea"], ["Country=UK", "tea"]]),
        ({"bin": "Price=5,100"}, [["5<=Price<100", "tea"], ["Price>=100", "jam", "tea"], ["Price<5", "tea"]]),
        ({"max_basket": 1}, [["tea"], ["tea"]]),
        (
            {"columns": "@weekday,@hour", "where": "Invoice=C1", "time_format": "%Y-%m-%d %H:%M"},
            [["@hour=23", "@weekday=Sat", "tea"]],
        ),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["csv", "jsonl"])
def test_column_options(name, options, expected):
    header, *rows = (line.split(",") for line in SALES.splitlines())
    text = SALES if name == "csv" else "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    found = parse(text, input=name, id_column="Invoice", item_column="Item", time_column="Date", **options)
    assert [items for _, items in found] == expected


def test_derived_columns_are_in_the_time_zone():
    found = parse(ACCESS, input="access", columns="@hour,@weekday", time_column=OWN_TIME, timezone="Pacific/Honolulu")
    assert found == [(1709542800, ["@hour=23", "@weekday=Sun"])]


@given(st.lists(st.lists(st.sampled_from("abcdA"), min_size=1, max_size=6), max_size=20), st.integers(1, 3), cuts)
def test_max_basket_goes_by_distinct_items(rows, most, cuts):
    text = "".join(f"{100 + number} {' '.join(row)}\n" for number, row in enumerate(rows))
    options = {"input": "fimi", "time_column": 1, "ignore_case": True}
    expected = [(time, items) for time, items in parse(text, **options) if len(items) <= most]
    assert parse(text, cuts, max_basket=most, **options) == expected


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("/api/orders/123/pay", "/api/orders/{id}/pay"),
        ("/u/550e8400-e29b-41d4-a716-446655440000/7", "/u/{id}/{id}"),
        ("/invoice/INV-2024-17/", "/invoice/{id}/"),
        ("/v2/iphone-15/app.3f9a1c22.js", None),
    ],
)
def test_a_route_is_a_path_without_its_ids(path, route):
    line = f'1.2.3.4 - - [04/Mar/2024:09:00:00 +0000] "GET {path}?page=2 HTTP/1.1" 200 5\n'
    assert parse(line, input="access", columns="route") == [[f"route={route or path}"]]
    by_default = [item for item in parse(line, input="access")[0] if item.startswith("route=")]
    assert by_default == [f"route={route}"] * bool(route)
