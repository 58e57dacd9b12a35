import math
from itertools import pairwise

import oracle
import pytest
from helpers import baskets
from hypothesis import given, strategies as st

from mfistream import AdaptiveWindow, Query, reports
from mfistream.checkpoint import file
from mfistream.windows.adaptive import Controller


class Machine:
    """A host on which a report costs time in proportion to the window, plus a fixed cost for each transaction."""

    def __init__(self, cost_per_held):
        self.now = self.waited = self.backlog = 0.0
        self.total, self.cost_per_held = 0, cost_per_held
        self.controller = Controller(clock=lambda: self.now, waited=lambda: self.waited)

    def run(self, size, rate, reports):
        sizes = []
        for _ in range(reports):
            arrival, work = 1000 / rate, 0.001 + size * self.cost_per_held
            self.backlog += work - arrival
            self.now += work + max(0.0, -self.backlog)
            self.waited += max(0.0, -self.backlog)
            self.backlog, self.total = max(0.0, self.backlog), self.total + 1000
            size = min(100_000, max(1000, self.controller.next_size(size, self.total)))
            sizes.append(size)
        return sizes


def turns(sizes):
    steps = [after - before for before, after in pairwise(sizes) if abs(after - before) > 0.05 * before]
    return sum((before < 0) != (after < 0) for before, after in pairwise(steps))


def test_a_tenfold_burst_shrinks_the_window_which_keeps_up_and_grows_back():
    machine = Machine(cost_per_held=3e-6)
    assert set(machine.run(100_000, rate=1000, reports=30)) == {100_000}
    burst = machine.run(100_000, rate=10_000, reports=100)
    assert burst[-1] < 20_000
    assert machine.backlog == 0
    assert machine.controller.factor == pytest.approx(0.4, rel=0.2)
    assert turns(burst) <= 1
    assert len(set(burst[-30:])) == 1
    after = machine.run(burst[-1], rate=1000, reports=40)
    assert after == sorted(after)
    assert after[-1] == 100_000


def test_a_producer_that_is_always_faster_does_not_shrink_the_window_in_vain():
    sizes = Machine(cost_per_held=0).run(100_000, rate=10**9, reports=2000)
    assert set(sizes[-1000:]) == {100_000}


def test_the_factor_is_the_papers():
    controller = Controller(memory=lambda: 1 / 3)
    assert controller.next_size(1000, 100) < 1000
    assert controller.factor == pytest.approx(math.sin(math.radians(30)))


@given(
    st.lists(baskets, min_size=1, max_size=60),
    st.lists(st.sampled_from([0, 0.1, 0.9]), min_size=1),
    st.sampled_from([None, 3]),
)
def test_every_report_is_exact_for_the_window_that_it_names(transactions, pressures, every):
    controller = Controller(memory=lambda: pressures[window.total % len(pressures)])
    window = AdaptiveWindow(12, controller, min_size=4, max_size=20, basic_windows=4)
    found = list(reports(transactions, window, Query(0.3), every=every))
    assert found[-1].window.last == len(transactions)
    for report in found:
        first, last, size, *_, capacity, _ = report.window
        assert size == last - first + 1 <= capacity
        assert 4 <= capacity <= 20
        assert dict(report) == oracle.itemsets(transactions[first - 1 : last], 0.3)


def test_the_time_that_restoring_takes_is_not_load():
    saved, now = AdaptiveWindow(20), [0.0]
    saved.extend(["a"] * 20)
    saved.save("state")
    window = AdaptiveWindow(20, Controller(clock=lambda: now[0], waited=float))
    now[0] = 5.0
    window.restore(file.read("state"))
    window.add("a")
    assert len(window) == 20


def test_it_slides_by_one_basic_window():
    found = reports(["a"] * 135, AdaptiveWindow(100), Query(0.3))
    assert [report.window[:2] for report in found] == [(1, 100), (11, 110), (21, 120), (31, 130), (36, 135)]
