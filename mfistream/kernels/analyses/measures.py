"""The measures of a rule, from the counts of the whole, its antecedent, its consequent and the window.

Each is one division of exact products, so it is correctly rounded: a rule exactly on a bound is kept.
"""

from __future__ import annotations

import math

from cython import double
from cython import declare

INFINITY = declare(double, math.inf)


def support(count: double, total: double) -> double:
    return count / total if total else 0.0


def confidence(count: double, antecedent: double) -> double:
    return count / antecedent


def lift(count: double, antecedent: double, consequent: double, total: double) -> double:
    return count * total / (antecedent * consequent)


def leverage(count: double, antecedent: double, consequent: double, total: double) -> double:
    return (count * total - antecedent * consequent) / (total * total)


def conviction(count: double, antecedent: double, consequent: double, total: double) -> double:
    if count == antecedent:
        return INFINITY
    return (total - consequent) * antecedent / (total * (antecedent - count))
