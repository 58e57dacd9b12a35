"""Tests of a 2x2 table, whose first row is `a` and `b` and whose second is `c` and `d`.

Both ask whether `a` is larger than the margins would lead one to expect.
"""

import cython
from cython import bint, double
from cython import cfunc, declare, exceptval, inline, nogil
from cython.cimports.libc.math import exp, log

HALF_LOG_TWO_PI = declare(cython.const[double], 0.9189385332046727)
STIRLING_FROM = declare(cython.const[double], 16)  # where three terms of the series are right to eleven places
NEGLIGIBLE = declare(cython.const[double], 1e-13)


def evidence(a: double, b: double, c: double, d: double) -> double:
    """Half of the G statistic, or 0 if `a` is not large. It is near the negative logarithm of p."""
    if a * d <= b * c:
        return 0
    total: double = a + b + c + d
    first_row: double = surprise(a, (a + b) * (a + c) / total) + surprise(b, (a + b) * (b + d) / total)
    return first_row + surprise(c, (c + d) * (a + c) / total) + surprise(d, (c + d) * (b + d) / total)


def fisher(a: double, b: double, c: double, d: double) -> double:
    """The one-sided p of Fisher's exact test."""
    if not (a and d):
        return 1
    if a * d < b * c:  # the terms would rise before they fell, so sum the other tail
        return 1 - fisher(b + 1, a - 1, d - 1, c + 1)
    return min(1, exp(log_chance(a, b, c, d) + log(tail(a, b, c, d))))


def is_significant(a: double, b: double, c: double, d: double, log_level: double) -> bint:
    """Whether Fisher's p is at most a level of 5% or less. Most tables are settled before the tail is summed."""
    excess: double = a * d - b * c
    if excess <= 0 or excess * excess * (a + b + c + d) < (a + b) * (c + d) * (a + c) * (b + d):
        return False  # within one standard deviation
    exactly: double = log_chance(a, b, c, d)
    if exactly > log_level:
        return False
    return exactly + log(b + 1) <= log_level or exactly + log(tail(a, b, c, d)) <= log_level


@cfunc
@inline
@nogil
@exceptval(check=False)
def surprise(seen: double, expected: double) -> double:
    return seen * log(seen / expected) if seen else 0


@cfunc
@nogil
@exceptval(check=False)
def tail(a: double, b: double, c: double, d: double) -> double:
    """The chance of this table or a more extreme one, as a multiple of this one's."""
    term: double = 1
    total: double = 1
    while term > NEGLIGIBLE * total:
        term *= b * c / ((a + 1) * (d + 1))
        total += term
        a, b, c, d = a + 1, b - 1, c - 1, d + 1
    return total


@cfunc
@nogil
@exceptval(check=False)
def log_chance(a: double, b: double, c: double, d: double) -> double:
    """Of just this table, given its margins."""
    return log_choose(a, b) + log_choose(c, d) - log_choose(a + c, b + d)


@cfunc
@inline
@nogil
@exceptval(check=False)
def log_choose(chosen: double, others: double) -> double:
    return log_factorial(chosen + others) - log_factorial(chosen) - log_factorial(others)


@cfunc
@inline
@nogil
@exceptval(check=False)
def log_factorial(n: double) -> double:
    """C's `lgamma` takes several times as long, and writes to a variable that threads share."""
    if n >= STIRLING_FROM:
        squared: double = n * n
        return (n + 0.5) * log(n) - n + HALF_LOG_TWO_PI + (1 - (1 - 2 / (7 * squared)) / (30 * squared)) / (12 * n)
    product: double = 1
    while n > 1:
        product *= n
        n -= 1
    return log(product)
