"""The measures of a rule, from the counts of the whole, its antecedent, its consequent and the window.

Each is one division of exact products, so it is correctly rounded: a rule exactly on a bound is kept.
A rule that has left may have counts of 0.
"""

import math

from cython import double
from cython import declare
from cython.cimports.mfistream.kernels.analyses.significance import fisher

INFINITY = declare(double, math.inf)


def support(count: double, total: double) -> double:
    return count / total if total else 0.0


def confidence(count: double, antecedent: double) -> double:
    return count / antecedent if count else 0.0


def lift(count: double, antecedent: double, consequent: double, total: double) -> double:
    return count * total / (antecedent * consequent) if count else 0.0


def leverage(count: double, antecedent: double, consequent: double, total: double) -> double:
    return (count * total - antecedent * consequent) / (total * total) if total else 0.0


def conviction(count: double, antecedent: double, consequent: double, total: double) -> double:
    if count == antecedent:
        return INFINITY
    return (total - consequent) * antecedent / (total * (antecedent - count))


def p_value(count: double, antecedent: double, consequent: double, total: double) -> double:
    return fisher(count, antecedent - count, consequent - count, total - antecedent - consequent + count)
