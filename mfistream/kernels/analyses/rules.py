"""Association rules from itemsets, with their subsets' counts looked up in a hash table."""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, support

from mfistream.kernels.buffers import grown, zeros

WORK_A_LOOK_UP = declare(cython.const[Index], 56)


@cfunc
@inline
@nogil
@exceptval(check=False)
def signature(member: Word) -> Word:
    """An itemset's key is the XOR of its members' signatures, so moving an item across a rule is one step."""
    mixed: Word = (((member >> 1) + 1) * cast(Word, 0x9E3779B97F4A7C15)) & cast(Word, 0xFFFFFFFFFFFFFFFF)
    mixed = ((mixed ^ mixed >> 32) * cast(Word, 0xD6E8FEB86659FD93)) & cast(Word, 0xFFFFFFFFFFFFFFFF)
    return mixed ^ mixed >> 32


@final
@cclass
class RuleMaker:
    """Makes rules of itemsets whose subsets it has learnt, under the same labels.

    Whenever the work exceeds `credit`, `settle_up` is given the maker, that work, and the new rules for that call.
    """

    known: Int[::1]
    slots: Int[::1]
    rule: Int[::1]
    consequent: Int[::1]
    output: Int[::1]
    settle_up: Callable[[RuleMaker, int, memoryview], None]
    credit: Index
    size: Index
    used: Index
    work: Index
    count: Index
    total: double
    min_confidence: double
    min_lift: double
    bar_lift: double
    bar_count: Index
    bar_size: Index
    rules = declare(Index, visibility="readonly")

    def __init__(self, total: double, settle_up: Callable[[RuleMaker, int, memoryview], None], credit: Index) -> None:
        self.total = total
        self.settle_up, self.credit = settle_up, credit
        self.bar_lift = self.bar_count = self.bar_size = self.used = self.rules = self.work = 0
        self.output = zeros("i", 1024)

    def learn(self, known: Int[::1], starts: Int[::1]) -> None:
        self.known = known
        self.slots = zeros("i", 2 << (len(starts) * 3 // 2).bit_length())  # a record's start + 1, or 0
        with nogil:
            for row in range(len(starts) - 1):
                key: Word = 0
                for member in range(starts[row] + 2, starts[row + 1]):
                    key ^= signature(known[member])
                slot: Index = key & (len(self.slots) - 1)
                while self.slots[slot]:
                    slot = (slot + 1) & (len(self.slots) - 1)
                self.slots[slot] = starts[row] + 1
                self.spend(WORK_A_LOOK_UP)

    def set_bar(self, rule: Int[::1], by_lift: bint) -> None:
        """From now on pass over the rules that rank below this one: by lift if asked, then by count, then by size."""
        self.bar_count, self.bar_size = rule[0], rule[1]
        self.bar_lift = lift(rule[0], rule[len(rule) - 2], rule[len(rule) - 1], 1) if by_lift else 0

    def derive(
        self, itemsets: Int[::1], sizes: range, consequent: Int[::1], min_confidence: double, min_lift: double
    ) -> None:
        """Make the rules of the itemsets of these `sizes` whose consequent holds the labels in `consequent`."""
        self.min_confidence, self.min_lift = min_confidence, min_lift
        self.consequent = consequent
        self.rule = zeros("i", sizes.stop)
        shortest: Index = sizes.start
        beyond: Index = sizes.stop
        at: Index = 0
        with nogil:
            while at < len(itemsets):
                self.count = itemsets[at]
                self.size = itemsets[at + 1]
                if shortest <= self.size < beyond and self.is_wanted(self.count, self.count):
                    for place in range(self.size):
                        self.rule[place] = itemsets[at + 2 + place]
                    if not (self.bar_lift or self.min_lift) or self.may_have_the_lift():
                        self.split()
                self.spend(4)
                at += 2 + self.size
        self.report()

    @cfunc
    @nogil
    @exceptval(check=False)
    def may_have_the_lift(self) -> bint:
        """Each member is missing from one side, which is so at least as frequent as all the other members."""
        whole: Word = 0
        for place in range(self.size):
            whole ^= signature(self.rule[place])
        for place in range(self.size):
            self.rule[place] += 1
            others = self.count_of(whole ^ signature(self.rule[place]), 0, self.size - 1)
            self.rule[place] -= 1
            if not self.is_wanted(others, self.count):
                return False
        return True

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def split(self) -> Int:
        left: Word = 0
        right: Word = 0
        moved: Index = 0
        for place in range(self.size):
            for wanted in range(len(self.consequent)):
                self.rule[place] |= self.rule[place] >> 1 == self.consequent[wanted]
            if self.rule[place] & 1:
                right ^= signature(self.rule[place])
                moved += 1
            else:
                left ^= signature(self.rule[place])
        self.work += 4 * self.size
        if moved == len(self.consequent) and moved < self.size:
            self.consider(0, left, right, moved)
        return 0

    def report(self) -> None:
        self.settle_up(self, self.work, memoryview(self.output)[: self.used])
        self.work = self.used = 0

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def spend(self, work: Index) -> Int:
        self.work += work
        if self.work > self.credit:
            with gil:
                self.report()
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_wanted(self, antecedent: Index, consequent: Index) -> bint:
        """Whether a rule with sides of these counts has the lift and the rank. Neither is rarer than the whole."""
        if self.min_lift and lift(self.count, antecedent, consequent, self.total) < self.min_lift:
            return False
        if self.bar_lift:
            strength = lift(self.count, antecedent, consequent, 1)
            if strength != self.bar_lift:
                return strength > self.bar_lift
        return self.count > self.bar_count or (self.count == self.bar_count and self.size <= self.bar_size)

    @cfunc
    @nogil
    @exceptval(-1)
    def consider(self, first: Index, left: Word, right: Word, moved: Index) -> Int:
        """Keep the rule as it stands if it is good, then try moving each member from `first` on."""
        if moved:
            antecedent = self.count_of(left, 0, self.size - moved)
            if confidence(self.count, antecedent) < self.min_confidence or not self.is_wanted(antecedent, self.count):
                return 0  # a larger consequent leaves a more frequent antecedent, which could only do worse
            consequent = self.count_of(right, 1, moved)
            if self.is_wanted(antecedent, consequent):
                self.keep(antecedent, consequent)
        self.spend(0)
        if moved + 1 < self.size:
            for place in range(first, self.size):
                if not self.rule[place] & 1:
                    step = signature(self.rule[place])
                    self.rule[place] += 1
                    self.consider(place + 1, left ^ step, right ^ step, moved + 1)
                    self.rule[place] -= 1
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def count_of(self, key: Word, side: Int, size: Index) -> Index:
        self.work += WORK_A_LOOK_UP
        slot: Index = key & (len(self.slots) - 1)
        while not self.is_side(self.slots[slot] - 1, side, size):
            slot = (slot + 1) & (len(self.slots) - 1)
        return self.known[self.slots[slot] - 1]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_side(self, record: Index, side: Int, size: Index) -> bint:
        if self.known[record + 1] != size:
            return False
        at: Index = record + 2
        for place in range(self.size):
            if self.rule[place] & 1 == side:
                if self.known[at] != self.rule[place] - side:
                    return False
                at += 1
        return True

    @cfunc
    @nogil
    @exceptval(-1)
    def keep(self, antecedent: Index, consequent: Index) -> Int:
        self.rules += 1
        end = self.used + 4 + self.size
        if end > len(self.output):
            with gil:
                self.output = grown(self.output, end)
        self.output[self.used] = self.count
        self.output[self.used + 1] = self.size
        for place in range(self.size):
            self.output[self.used + 2 + place] = self.rule[place]
        self.output[end - 2] = antecedent
        self.output[end - 1] = consequent
        self.used = end
        return 0


def lift_keys(rules: Int[::1], starts: Int[::1]) -> memoryview:
    """Sort keys for falling lift."""
    result = zeros("Q", len(starts) - 1)
    lifts: double[::1] = result.cast("B").cast("d")
    keys: Word[::1] = result
    for row in range(len(keys)):
        end: Index = starts[row + 1]
        lifts[row] = lift(rules[starts[row]], rules[end - 2], rules[end - 1], 1)
    for row in range(len(keys)):  # positive doubles sort as their bits do
        keys[row] = cast(Word, 0x7FFFFFFFFFFFFFFF) - keys[row]
    return result


def as_rules(rules: Int[::1], items: list, total: Index, make: Callable[[tuple], object]) -> list:
    """Each rule as `make((antecedent, consequent, count, support, confidence, lift, leverage, conviction))`."""
    made = []
    at: Index = 0
    while at < len(rules):
        end: Index = at + 2 + rules[at + 1]
        count, left, right = rules[at], rules[end], rules[end + 1]
        antecedent = tuple([items[rules[member] >> 1] for member in range(at + 2, end) if not rules[member] & 1])
        consequent = tuple([items[rules[member] >> 1] for member in range(at + 2, end) if rules[member] & 1])
        made.append(
            make(
                (
                    antecedent,
                    consequent,
                    count,
                    support(count, total),
                    confidence(count, left),
                    lift(count, left, right, total),
                    leverage(count, left, right, total),
                    conviction(count, left, right, total),
                )
            )
        )
        at = end + 2
    return made
