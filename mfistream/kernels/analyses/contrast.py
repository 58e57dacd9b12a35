"""How far a pattern stands out, and which of many does so most."""

import math
from enum import IntEnum
from typing import NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int
from cython import cast, ccall, cclass, cfunc, declare, exceptval, final, inline, nogil
from cython.cimports.libc.math import log
from cython.cimports.mfistream.kernels.analyses.significance import evidence, fisher, is_significant

from mfistream.kernels.buffers import zeros

INFINITY = declare(double, math.inf)
# Real traffic is uneven, so a pattern that covers little of the group counts only if its ratio is far beyond that.
STARK_RATIO = 15
PRICE_OF_AN_ITEM = 3  # in evidence: chance adds as much once in 140 times
TIE_BREAK = declare(cython.const[double], 1e-4)


class Contrast(IntEnum):
    """What is compared."""

    WITH_THE_REST = 0  # the rate of matches with the pattern, and without it
    RATE_OVER_TIME = 1  # the rate of matches with the pattern now, and before
    SHARE_OVER_TIME = 2  # the pattern's share of the window now, and before


WITH_THE_REST = declare(Index, Contrast.WITH_THE_REST)
RATE_OVER_TIME = declare(Index, Contrast.RATE_OVER_TIME)


class Tally(NamedTuple):
    """How many transactions of the group hold a pattern, and how many in all; and the same in the other window."""

    group: int
    held: int
    other_group: int
    other_held: int


class Demands(NamedTuple):
    """A pattern needs the `least` count, the ratio, and the `evidence` on top of what its items cost.

    Unless it has the `broad` count, it needs the stark ratio.
    """

    least: int
    ratio: float
    evidence: float
    broad: int


@final
@cclass
class Scales:
    """They weigh one pattern at a time: `hits` of so many `trials`, against `other_hits` of `other_trials`."""

    contrast: Index
    all_group: double
    all_held: double
    all_other_group: double
    all_other_held: double
    hits = declare(double, visibility="readonly")
    trials = declare(double, visibility="readonly")
    other_hits = declare(double, visibility="readonly")
    other_trials = declare(double, visibility="readonly")

    def __init__(self, contrast: Contrast, whole: Tally) -> None:
        self.contrast = contrast
        self.all_group, self.all_held, self.all_other_group, self.all_other_held = whole

    def weigh(self, tally: Tally) -> Scales:
        self.load(tally[0], tally[1], tally[2], tally[3])
        return self

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def load(self, group: double, held: double, other_group: double, other_held: double) -> cython.void:
        self.hits = group
        if self.contrast == WITH_THE_REST:
            self.trials, self.other_hits, self.other_trials = held, self.all_group - group, self.all_held - held
        elif self.contrast == RATE_OVER_TIME:
            self.trials, self.other_hits, self.other_trials = held, other_group, other_held
            if not other_held and self.has_raised_the_whole():
                # A version that has just been released has no past, so the whole window's stands in.
                self.other_hits, self.other_trials = self.all_other_group, self.all_other_held
        else:
            self.trials, self.other_hits, self.other_trials = self.all_held, other_held, self.all_other_held

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def has_raised_the_whole(self) -> bint:
        """By half of its own excess or more. Otherwise it may be an old trouble under a new name."""
        of_all: double = self.all_group * self.all_other_held - self.all_other_group * self.all_held
        return 2 * of_all >= self.hits * self.all_other_held - self.all_other_group * self.trials

    @ccall
    @nogil
    @exceptval(check=False)
    def ratio(self) -> double:
        """Of the two rates. It is 1 if they cannot be compared."""
        ours, theirs = self.hits * self.other_trials, self.other_hits * self.trials
        return ours / theirs if theirs else INFINITY if ours else 1

    @ccall
    @nogil
    @exceptval(check=False)
    def evidence(self) -> double:
        return evidence_of_rates(self.hits, self.trials, self.other_hits, self.other_trials)

    @ccall
    @nogil
    @exceptval(check=False)
    def score(self) -> double:
        """What a pattern is chosen by. Of two that mirror each other, the higher ratio wins."""
        score: double = self.evidence() + TIE_BREAK * log(min(max(1, self.ratio()), 1e9))
        if self.contrast != RATE_OVER_TIME:
            return score
        # A rise looks nearly the same when healthy transactions dilute it, so standing out more than before counts too.
        now = evidence_of_rates(self.hits, self.trials, self.all_group - self.hits, self.all_held - self.trials)
        rest_group, rest_held = self.all_other_group - self.other_hits, self.all_other_held - self.other_trials
        return score + max(0, now - evidence_of_rates(self.other_hits, self.other_trials, rest_group, rest_held))

    @cfunc
    @nogil
    @exceptval(check=False)
    def is_surely(self, evidence: double) -> bint:
        """Whether the exact test bears so much evidence out. In a table with empty cells, G overstates it."""
        misses, other_misses = self.trials - self.hits, self.other_trials - self.other_hits
        return evidence < 0 or is_significant(self.hits, misses, self.other_hits, other_misses, -evidence)

    def p(self) -> float:
        return fisher(self.hits, self.trials - self.hits, self.other_hits, self.other_trials - self.other_hits)


@cfunc
@inline
@nogil
@exceptval(check=False)
def evidence_of_rates(hits: double, trials: double, other_hits: double, other_trials: double) -> double:
    return evidence(hits, trials - hits, other_hits, other_trials - other_hits)


@final
@cclass
class Candidates:
    """Patterns, as the `records` that begin at `starts`, with their counts up to each of some edges.

    The first is the empty pattern, and each item of any is one itself. `group` and `held` have a row of counts for each
    edge, so a window's are a difference of two rows.
    """

    records: Int[::1]
    starts: Int[::1]
    group: Int[::1]
    held: Int[::1]
    singles: Int[::1]
    size: Index

    def __init__(self, records: Int[::1], starts: Int[::1], labels: Index, group: Int[::1], held: Int[::1]) -> None:
        self.records, self.starts, self.group, self.held = records, starts, group, held
        self.size = len(starts) - 1
        self.singles = zeros("i", labels)  # the row of each label's own pattern
        for row in range(self.size):
            if records[starts[row] + 1] == 1:
                self.singles[records[starts[row] + 2] >> 1] = row

    def strongest(
        self, scales: Scales, demands: Demands, required: Int[::1], edges: tuple, occurrences: double
    ) -> tuple[list[int], float, float] | None:
        """The labels, score and cost of the best pattern that meets the demands, if there is one.

        If labels are `required`, which rise, it holds those and more.
        `edges` are those of the window and of the other. A pattern's cost is the evidence that chance is allowed for:
        each item costs the logarithm of how small a part it is of all `occurrences`. That is Bonferroni's correction
        with weights, and a million ids together weigh no more than any other column.
        """
        start: Index = edges[0] * self.size
        stop: Index = edges[1] * self.size
        other_start: Index = edges[2] * self.size
        other_stop: Index = edges[3] * self.size
        least: Index = demands.least
        broad: Index = demands.broad
        least_ratio: double = demands.ratio
        stark_ratio: double = max(demands.ratio, STARK_RATIO)
        least_evidence: double = demands.evidence
        price: double = PRICE_OF_AN_ITEM
        best: Index = -1
        best_score: double = -INFINITY
        best_cost: double = 0
        with nogil:
            for row in range(self.size):
                count: Int = self.group[stop + row] - self.group[start + row]
                if count < least:
                    continue
                scales.load(
                    count,
                    self.held[stop + row] - self.held[start + row],
                    self.group[other_stop + row] - self.group[other_start + row],
                    self.held[other_stop + row] - self.held[other_start + row],
                )
                if scales.ratio() < (least_ratio if count >= broad else stark_ratio):
                    continue
                spare: double = scales.evidence() - least_evidence
                record: Index = self.starts[row]
                if len(required) and self.records[record + 1] <= len(required):
                    continue
                if spare < 0 or (score := scales.score() - price * self.records[record + 1]) <= best_score:
                    continue
                cost: double = 0
                found: Index = 0
                for member in range(record + 2, self.starts[row + 1]):
                    found += found < len(required) and self.records[member] >> 1 == required[found]
                    single: Index = self.singles[self.records[member] >> 1]
                    held: Int = self.held[stop + single] - self.held[start + single]
                    held += self.held[other_stop + single] - self.held[other_start + single]
                    cost += log(occurrences / cast(double, held))
                if found == len(required) and spare >= cost and scales.is_surely(least_evidence + cost):
                    best, best_score, best_cost = row, score, cost
        if best < 0:
            return None
        labels = [self.records[at] >> 1 for at in range(self.starts[best] + 2, self.starts[best + 1])]
        return labels, best_score, best_cost
