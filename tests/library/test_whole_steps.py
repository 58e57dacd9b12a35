"""Whatever is raised, and whenever, a window holds whole transactions and has lost none."""

import pickle
import sys
from itertools import count

import numpy
import oracle
import pandas
import pytest

from mfistream import AdaptiveWindow, MfistreamError, Query, TimeWindow, TransactionWindow, load, reports
from mfistream.windows import time, transaction
from mfistream.windows.adaptive import Controller

BASKETS = [[f"a{number}", f"b{number}", "c"] for number in range(9)]


def interrupted(step, at_line):
    """Run `step`, with Ctrl-C before that many lines of the package have run. Return whether it came."""
    lines = count()

    def trace(frame, event, _):
        if event == "line" and "kernels" not in frame.f_code.co_filename and next(lines) == at_line:
            raise KeyboardInterrupt
        return trace if "mfistream" in frame.f_globals.get("__name__", "") else None

    sys.settrace(trace)
    try:
        step()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("kind", ["transaction", "adaptive", "time"])
def test_ctrl_c_at_any_line_of_extend(kind, monkeypatch):
    for module in (transaction, time):
        monkeypatch.setattr(module, "PENDING_ITEMS", 60)
    rows = list(enumerate(BASKETS)) if kind == "time" else BASKETS
    for at_line in count():
        window = {"transaction": TransactionWindow(5), "adaptive": AdaptiveWindow(5), "time": TimeWindow("5s")}[kind]
        taken = []
        source = (taken.append(row) or row for row in rows)
        if not interrupted(lambda: (window.extend(source), window.compact()), at_line):  # noqa: B023
            break
        added = window.total
        assert len(taken) - 1 <= added <= len(taken)
        window.extend(rows[added:])
        assert (window.total, dict(window.mine(min_count=1))) == (9, oracle.counts(BASKETS[-5:]))
    assert at_line > 100


@pytest.mark.parametrize("missing", [pandas.NaT, float("nan")])
def test_a_missing_time_adds_nothing(missing):
    window = TimeWindow("2s")
    with pytest.raises(MfistreamError, match="time is missing"):
        window.add("a", missing)
    with pytest.raises(TypeError):
        window.add([1.5], 1)
    window.extend([(5, "b"), (7, "c")])
    assert (window.total, window.items()) == (2, {"c": 1})


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("every", [None, 3])
def test_what_a_source_gave_before_it_failed_is_in_the_window(error, every):
    def source():
        yield from BASKETS[:7]
        raise error

    window, found = TransactionWindow(None), []
    with pytest.raises(error):
        found.extend(reports(source(), window, Query(top=1), every=every))
    assert (window.total, window.count("c"), len(found)) == (7, 7, 2 * bool(every))


def test_the_reports_before_a_bad_transaction_are_given():
    found = []
    with pytest.raises(TypeError):
        found.extend(reports([*BASKETS[:5], [1.5]], window := TransactionWindow(2), Query(top=1), every=2))
    assert ([report.window.last for report in found], window.total) == ([2, 4], 5)


@pytest.mark.parametrize("changes", [False, True])
def test_the_window_stands_where_the_last_report_ended(changes):
    window = TransactionWindow(2)
    sliding = reports(BASKETS, window, Query(min_count=1), every=1, changes=changes)
    for report in sliding:
        window.save("state")
        assert window.total == load("state").total == report.window.last
        if report.window.last == 4:
            break
    window.add(["z"])
    assert (window.total, window.items()) == (5, {"a3": 1, "b3": 1, "c": 1, "z": 1})
    with pytest.raises(RuntimeError, match="added to"):
        next(sliding)


def test_settings_survive_pickling_and_may_be_numpys():
    adaptive = pickle.loads(pickle.dumps(AdaptiveWindow(numpy.int64(20), Controller(0.7), min_size=numpy.int32(5))))
    assert (adaptive.controller.target, adaptive.min_size) == (0.7, 5)
    TransactionWindow(numpy.int64(3)).save("state")
    assert load("state").size == 3


def test_the_padding_of_short_rows_is_no_item():
    window = TransactionWindow(None)
    for padded in (pandas.DataFrame([["a", "nan"], ["a", None]], dtype=kind) for kind in (object, "string", None)):
        window.extend(padded.values.tolist())
    assert window.items() == {"a": 6, "nan": 3}


FRAME = pandas.DataFrame({"tea": [1, 1, 0], "milk": [1, 0, 1], "jam": [0, 0, 1]})


@pytest.mark.parametrize(
    ("given", "remedy", "followed"),
    [
        (
            FRAME.values,
            "[[name for name, cell in zip(names, row) if cell] for row in table]",
            {"names": FRAME.columns, "table": FRAME.values},
        ),
        (
            FRAME.values.tolist(),
            "[[name for name, cell in zip(names, row) if cell] for row in table]",
            {"names": FRAME.columns, "table": FRAME.values},
        ),
        (series := pandas.Series(["tea,milk", "tea", "milk,jam"]), ".str.split(',')", None),
        (list(series), "split it", None),
        ("baskets.csv", "mfistream.read", None),
    ],
)
def test_what_would_give_letters_or_columns_is_refused_with_the_remedy(given, remedy, followed):
    for use in (
        TransactionWindow(None).extend,
        lambda rows: list(reports(rows, TransactionWindow(None), Query(top=1))),
    ):
        with pytest.raises(MfistreamError) as caught:
            use(given)
        assert remedy in str(caught.value)
    window = TransactionWindow(None)
    window.extend(eval(remedy, followed) if followed else series.str.split(","))
    assert window.items() == {"jam": 1, "milk": 2, "tea": 2}
