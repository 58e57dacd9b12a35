"""Association rules from itemsets, with their subsets' counts looked up in a hash table."""

from collections.abc import Callable
from typing import NamedTuple

import cython
from cython import Py_ssize_t as Index, bint, double, int as Int, uchar as Byte, ulonglong as Word
from cython import cast, cclass, cfunc, declare, exceptval, final, gil, inline, nogil
from cython.cimports.mfistream.kernels.analyses.measures import confidence, conviction, leverage, lift, p_value, support
from cython.cimports.mfistream.kernels.analyses.significance import is_significant

from mfistream.kernels.buffers import grown, zeros

WORK_A_LOOK_UP = declare(cython.const[Index], 56)
WORK_A_TEST = declare(cython.const[Index], 64)

RANKS = ("count", "lift", "confidence", "leverage")
BY_LIFT = declare(cython.const[Index], 1)
BY_CONFIDENCE = declare(cython.const[Index], 2)
BY_LEVERAGE = declare(cython.const[Index], 3)

# The sides, as bits. A member of the rule in hand is on side `1 << (member & 1)` or, if it is negative, on neither.
ANTECEDENT = declare(cython.const[Index], 1)
CONSEQUENT = declare(cython.const[Index], 2)


class Wanted(NamedTuple):
    """`sides` has, for each label, the bits of the sides that it may be on. Every rule has the `required` labels."""

    sides: memoryview
    required: memoryview
    min_confidence: float
    min_lift: float
    rank: str
    significant: bool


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

    Whenever the work exceeds `credit`, `check_in` is given the maker, that work, and the new rules for that call.
    """

    known: Int[::1]
    slots: Int[::1]
    rule: Int[::1]
    sides: Byte[::1]
    required: Int[::1]
    output: Int[::1]
    check_in: Callable[[RuleMaker, int, memoryview], None]
    credit: Index
    size: Index
    used: Index
    work: Index
    count: Index
    total: double
    min_confidence: double
    min_lift: double
    significant: bint
    log_level: double
    log_chance_level: double
    rank: Index
    bar_strength: double
    bar_count: Index
    bar_size: Index
    rules = declare(Index, visibility="readonly")

    def __init__(
        self, wanted: Wanted, total: double, check_in: Callable[[RuleMaker, int, memoryview], None], credit: Index
    ) -> None:
        self.sides, self.required, self.min_confidence, self.min_lift = wanted[:4]
        self.rank, self.significant, self.total = RANKS.index(wanted.rank), wanted.significant, total
        self.check_in, self.credit = check_in, credit
        self.bar_strength = self.bar_count = self.bar_size = self.used = self.rules = self.work = 0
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

    def set_bar(self, rule: Int[::1]) -> None:
        """From now on pass over the rules that rank below this one: by strength, then by count, then by size."""
        self.bar_count, self.bar_size = rule[0], rule[1]
        self.bar_strength = strength(self.rank, rule[0], rule[len(rule) - 2], rule[len(rule) - 1], self.total)

    def set_levels(self, log_level: double, log_chance_level: double) -> None:
        """The logarithms of the highest p against a simpler rule, and against chance."""
        self.log_level, self.log_chance_level = log_level, log_chance_level

    def count_tried(self, itemsets: Int[::1]) -> tuple[int, int]:
        """How many rules with a single consequent these give, and how many of them give any."""
        rules: Index = 0
        fruitful: Index = 0
        at: Index = 0
        while at < len(itemsets):
            size: Index = itemsets[at + 1]
            forced = self.count_forced(itemsets, at + 2, size)
            own: Index = forced == 1
            if forced == 0:
                for member in range(at + 2, at + 2 + size):
                    own += self.sides[itemsets[member] >> 1] >= CONSEQUENT
            rules += own * (size > 1)
            fruitful += own > 0 and size > 1
            at += 2 + size
        return rules, fruitful

    def derive(self, itemsets: Int[::1], sizes: range) -> None:
        """Make the rules of the itemsets of these `sizes`."""
        self.rule = zeros("i", sizes.stop)
        shortest: Index = sizes.start
        beyond: Index = sizes.stop
        goes_by_lift: bint = self.min_lift > 0 or self.rank in (BY_LIFT, BY_LEVERAGE)
        at: Index = 0
        with nogil:
            while at < len(itemsets):
                self.count = itemsets[at]
                self.size = itemsets[at + 1]
                if shortest <= self.size < beyond and self.is_wanted(self.count, self.count):
                    for place in range(self.size):
                        self.rule[place] = itemsets[at + 2 + place]
                    moved = self.count_forced(self.rule, 0, self.size)
                    is_hopeless: bint = moved < 0 or moved == self.size or (self.significant and moved > 1)
                    if not is_hopeless and (not goes_by_lift or self.may_have_the_lift()):
                        self.split(moved)
                self.spend(4)
                at += 2 + self.size
        self.report()

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def count_forced(self, members: Int[::1], start: Index, size: Index) -> Index:
        """How many of an itemset's members can only be consequents, or -1 if it can make no rule."""
        forced: Index = 0
        required: Index = 0
        for at in range(start, start + size):
            sides: Index = self.sides[members[at] >> 1]
            if not sides:
                return -1
            forced += sides == CONSEQUENT
            for place in range(len(self.required)):
                required += members[at] >> 1 == self.required[place]
        return forced if required == len(self.required) else -1

    @cfunc
    @nogil
    @exceptval(check=False)
    def may_have_the_lift(self) -> bint:
        """Each member is missing from one side, which is so at least as frequent as all the other members.

        Lift and leverage do not mind which side that is, but confidence does.
        """
        if not (self.bar_count or self.min_lift):
            return True
        whole: Word = 0
        for place in range(self.size):
            whole ^= signature(self.rule[place])
        for place in range(self.size):
            self.rule[place] += 1
            others = self.count_of(whole ^ signature(self.rule[place]), ANTECEDENT, self.size - 1)
            self.rule[place] -= 1
            if not self.is_wanted(self.count, others):
                return False
        return True

    @cfunc
    @inline
    @nogil
    @exceptval(-1)
    def split(self, moved: Index) -> Int:
        left: Word = 0
        right: Word = 0
        for place in range(self.size):
            if self.sides[self.rule[place] >> 1] == CONSEQUENT:
                self.rule[place] += 1
                right ^= signature(self.rule[place])
            else:
                left ^= signature(self.rule[place])
        self.work += 4 * self.size
        return self.consider(0, left, right, moved)

    def report(self) -> None:
        self.check_in(self, self.work, memoryview(self.output)[: self.used])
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
        if self.bar_count:
            own = strength(self.rank, self.count, antecedent, consequent, self.total)
            if own != self.bar_strength:
                return own > self.bar_strength
        return self.count > self.bar_count or (self.count == self.bar_count and self.size <= self.bar_size)

    @cfunc
    @nogil
    @exceptval(-1)
    def consider(self, first: Index, left: Word, right: Word, moved: Index) -> Int:
        """Keep the rule as it stands if it is good, then try moving each member from `first` on."""
        if moved:
            antecedent = self.count_of(left, ANTECEDENT, self.size - moved)
            if confidence(self.count, antecedent) < self.min_confidence or not self.is_wanted(antecedent, self.count):
                return 0  # a larger consequent leaves a more frequent antecedent, which could only do worse
            consequent = self.count_of(right, CONSEQUENT, moved)
            if self.is_wanted(antecedent, consequent) and (
                not self.significant or self.is_real(left, right, antecedent, consequent)
            ):
                self.keep(antecedent, consequent)
        self.spend(0)
        if moved + 1 < self.size and not (moved and self.significant):
            for place in range(first, self.size):
                if not self.rule[place] & 1 and self.sides[self.rule[place] >> 1] & CONSEQUENT:
                    step = signature(self.rule[place])
                    self.rule[place] += 1
                    self.consider(place + 1, left ^ step, right ^ step, moved + 1)
                    self.rule[place] -= 1
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def is_real(self, left: Word, right: Word, antecedent: Index, consequent: Index) -> bint:
        """Whether the rule beats each simpler one and chance. Most fail against those that lack just one item."""
        if self.size == 2 and self.is_outdone_by_its_mirror(antecedent, consequent):
            return False
        return (
            self.beats_simpler(0, left, right, self.size - 1, self.size - 2, antecedent)
            and self.beats(antecedent, consequent, self.total, self.log_chance_level)
            and (self.size < 4 or self.beats_simpler(0, left, right, self.size - 1, 1, antecedent))
        )

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_outdone_by_its_mirror(self, antecedent: Index, consequent: Index) -> bint:
        if_item: Int = self.rule[self.rule[0] & 1] >> 1
        then_item: Int = self.rule[~self.rule[0] & 1] >> 1
        has_mirror: bint = self.sides[if_item] & CONSEQUENT and self.sides[then_item] & ANTECEDENT
        return has_mirror and (consequent < antecedent or (consequent == antecedent and then_item < if_item))

    @cfunc
    @nogil
    @exceptval(check=False)
    def beats_simpler(
        self, first: Index, left: Word, right: Word, size: Index, shortest: Index, antecedent: Index
    ) -> bint:
        """Against each rule that lacks some of the members from `first` on, of the `size` that are still `left`."""
        wins: bint = True
        for place in range(first, self.size if size > max(1, shortest) else 0):
            member: Int = self.rule[place]
            if wins and not member & 1:
                self.rule[place] = ~member
                fewer: Word = left ^ signature(member)
                simpler: Index = self.count_of(fewer, ANTECEDENT, size - 1)
                wins = (
                    simpler > antecedent
                    and self.beats(
                        antecedent, self.count_of(fewer ^ right, ANTECEDENT | CONSEQUENT, size), simpler, self.log_level
                    )
                    and self.beats_simpler(place + 1, fewer, right, size - 1, shortest, antecedent)
                )
                self.rule[place] = member
        return wins

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def beats(self, antecedent: Index, hits: Index, among: double, log_level: double) -> bint:
        """Whether the rule does better than the rest of some transactions, `among` which the consequent has `hits`."""
        self.work += WORK_A_TEST
        others: double = hits - self.count
        return is_significant(self.count, antecedent - self.count, others, among - antecedent - others, log_level)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def count_of(self, key: Word, sides: Index, size: Index) -> Index:
        """The count of the so many members that are on these `sides`. No slot is tested for being free, so every
        subset of an itemset must have been learnt.
        """
        self.work += WORK_A_LOOK_UP
        slot: Index = key & (len(self.slots) - 1)
        while not self.has_members(self.slots[slot] - 1, sides, size):
            slot = (slot + 1) & (len(self.slots) - 1)
        return self.known[self.slots[slot] - 1]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def has_members(self, record: Index, sides: Index, size: Index) -> bint:
        if self.known[record + 1] != size:
            return False
        at: Index = record + 2
        for place in range(self.size):
            member: Int = self.rule[place]
            if sides >> (member & 1) & (member >= 0):
                if self.known[at] != member & ~1:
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


@cfunc
@inline
@nogil
@exceptval(check=False)
def strength(rank: Index, count: double, antecedent: double, consequent: double, total: double) -> double:
    """What rules are ranked by, before their counts. None of these rises as a side becomes more frequent."""
    if rank == BY_LIFT:
        return lift(count, antecedent, consequent, 1)
    if rank == BY_CONFIDENCE:
        return confidence(count, antecedent)
    return leverage(count, antecedent, consequent, total) if rank == BY_LEVERAGE else 0


def rank_keys(rules: Int[::1], starts: Int[::1], by: str, total: double) -> memoryview:
    """Sort keys for falling strength."""
    result = zeros("Q", len(starts) - 1)
    strengths: double[::1] = result.cast("B").cast("d")
    keys: Word[::1] = result
    rank: Index = RANKS.index(by)
    for row in range(len(keys)):
        end: Index = starts[row + 1]
        strengths[row] = strength(rank, rules[starts[row]], rules[end - 2], rules[end - 1], total)
    for row in range(len(keys)):  # positive doubles sort as their bits do, and negative ones the other way
        keys[row] = keys[row] if keys[row] >> 63 else cast(Word, 0x7FFFFFFFFFFFFFFF) - keys[row]
    return result


def as_rules(rules: Int[::1], items: list, total: Index, with_p: bint, make: Callable[[tuple], object]) -> list:
    """Each rule as `make((antecedent, consequent, count, support, confidence, lift, leverage, conviction))`."""
    made = []
    at: Index = 0
    while at < len(rules):
        end: Index = at + 2 + rules[at + 1]
        count, left, right = max(rules[at], ~rules[at]), rules[end], rules[end + 1]
        antecedent = tuple([items[rules[member] >> 1] for member in range(at + 2, end) if not rules[member] & 1])
        consequent = tuple([items[rules[member] >> 1] for member in range(at + 2, end) if rules[member] & 1])
        fields: tuple = (
            antecedent,
            consequent,
            count,
            support(count, total),
            confidence(count, left),
            lift(count, left, right, total),
            leverage(count, left, right, total),
            conviction(count, left, right, total),
        )
        made.append(make((*fields, p_value(count, left, right, total)) if with_p else fields))
        at = end + 2
    return made
