"""The statistics, against SciPy."""

import math

import pytest
from hypothesis import given, strategies as st

from mfistream.kernels.analyses.contrast import Contrast, Scales, Tally
from mfistream.kernels.outputs.digits import as_text

stats = pytest.importorskip("scipy.stats")

TABLES = [
    (240, 960, 30, 23_040),
    (0, 10, 5, 100),
    (10, 0, 0, 100),
    (10, 0, 5, 0),
    (0, 0, 3, 4),
    (0, 0, 0, 0),
    (1, 0, 0, 1),
    (2_003_000, 2_000_000, 3_000_000, 3_000_000),
    (2_030_000, 2_000_000, 3_000_000, 3_000_000),
    (1_999_000, 2_000_000, 3_000_000, 3_000_000),
    (5_000_000, 1, 3, 7_000_000),
    (12, 3, 40_000, 900_000_000),
]


def check(a, b, c, d):
    scales = Scales(Contrast.WITH_THE_REST, Tally(a + c, a + b + c + d, 0, 0)).weigh(Tally(a, a + b, 0, 0))
    p = stats.hypergeom.sf(a - 1, a + b + c + d, a + c, a + b) if a else 1
    assert scales.p() == pytest.approx(p, rel=1e-5 if d > 1e8 else 1e-6, abs=1e-300)
    if a * d > b * c:
        g = stats.chi2_contingency([[a, b], [c, d]], correction=False, lambda_="log-likelihood").statistic
        assert 2 * scales.evidence() == pytest.approx(g, rel=1e-6, abs=1e-9)
        assert scales.ratio() == (pytest.approx(a / (a + b) / (c / (c + d))) if c else math.inf)
    else:
        assert scales.evidence() == 0
        assert scales.ratio() <= 1


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_huge_counts_and_empty_cells(table):
    check(*table)


@given(st.tuples(*[st.integers(0, 20) | st.integers(0, 3000)] * 4))
def test_any_table(table):
    check(*table)


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (1, "1.0"),
        (0.0123456789, "0.0123457"),
        (1.5e-20, "1.5e-20"),
        (1e-80, "1.0e-80"),
        (9.99999999e-7, "1.0e-6"),
        (0, "0.0"),
    ],
)
def test_a_p_is_written_as_a_number_that_json_takes(p, text):
    assert as_text(p, True).decode() == text
