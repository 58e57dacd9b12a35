import csv
import io
import json
import re

import oracle
import pytest
from helpers import baskets
from hypothesis import given, strategies as st

from mfistream import Query, TransactionWindow
from mfistream.outputs.catalogue import writer_for

awkward = st.sampled_from(
    ["#", "+", "=>", "a b", 'q"', "\x1b[31m", "=1+1", "x;=1", "[b]", "\\", "日本", "\u2028", "y" * 300, "7"]
)


def rendered(report, name):
    writer, text = writer_for(name, Query(top=1)), io.BytesIO()
    text.write(writer.preamble(report))
    writer.render(report, text.write)
    return text.getvalue().decode()


def parse_fimi(text):
    for line in text.split("\n")[1:-2]:
        *items, count = re.findall(r'"(?:[^"\\]|\\.)*"|\S+', line)
        yield tuple(json.loads(item) if item[0] == '"' else item for item in items), int(count[1:-1])


PARSERS = {
    "fimi": parse_fimi,
    "jsonl": lambda text: ((tuple(row["items"]), row["count"]) for row in json.loads(text)["itemsets"]),
    "csv": lambda text: (
        (tuple(json.loads(row["items"])), int(row["count"])) for row in csv.DictReader(io.StringIO(text))
    ),
}


def mined(transactions, **query):
    window = TransactionWindow(None)
    window.extend(transactions)
    return window.mine(**query)


@given(st.lists(st.lists(awkward, max_size=7), max_size=5), st.sampled_from(list(PARSERS)))
def test_any_items_survive_each_format(transactions, name):
    text = rendered(mined(transactions, min_count=1), name)
    assert sorted(PARSERS[name](text)) == sorted(oracle.counts(transactions).items())
    assert not set(text) & set("\x1b\u2028")


@pytest.mark.parametrize("name", list(PARSERS))
def test_large_families_span_chunks(name):
    transactions = [[f"item{number:020}" for number in range(12)], ["item", "z"]]
    assert sorted(PARSERS[name](rendered(mined(transactions, min_count=1), name))) == sorted(
        oracle.counts(transactions).items()
    )


@given(st.lists(baskets, max_size=12))
def test_printed_measures_are_the_librarys(transactions):
    rules = mined(transactions, min_count=1, max_size=3).rules(0.3)
    for row, rule in zip(json.loads(rendered(rules, "jsonl"))["rules"], rules, strict=True):
        assert (tuple(row["antecedent"]), tuple(row["consequent"])) == rule[:2]
        expected = [None if value == float("inf") else value for value in rule[2:]]
        assert list(row.values())[2:] == pytest.approx(expected, abs=5.1e-7)


def test_rules_in_each_format():
    rules = mined(["ab", "ab", "ab", "a", "c"], min_count=3).rules(0.75, consequent="b")
    header = "# report=1 first=1 last=5 size=5 min_count=3\n"
    assert (
        rendered(rules, "fimi")
        == header + "a => b (3) support=0.6 confidence=0.75 lift=1.25 leverage=0.12 conviction=1.6\n\n"
    )
    assert rendered(rules, "spmf") == header + "a ==> b #SUP: 3 #CONF: 0.75 #LIFT: 1.25\n\n"
    assert rendered(rules, "csv").splitlines()[1] == '1,1,5,5,3,"[""a""]","[""b""]",3,0.6,0.75,1.25,0.12,1.6'


def test_no_csv_cell_starts_a_formula_whichever_separator_a_spreadsheet_uses():
    text = rendered(mined([["=1+1", "x;=2", "y,=3", "z\t=4"]], min_count=1), "csv")
    for separator in ",;\t":
        assert not [
            cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row if cell.startswith("=")
        ]
