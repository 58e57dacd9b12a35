"""Rules as itemsets: to be counted anew, or to be saved."""

from cython import Py_ssize_t as Index, int as Int

from mfistream.kernels.buffers import zeros


def itemsets_of(rules: Int[::1]) -> memoryview:
    """Three records for each rule: the whole, the antecedent and the consequent."""
    result = zeros("i", 2 * len(rules))
    records: Int[::1] = result
    used: Index = 0
    at: Index = 0
    while at < len(rules):
        end: Index = at + 2 + rules[at + 1]
        for left_out in range(2, -1, -1):  # neither side, the consequent, the antecedent
            for member in range(at + 2, end):
                if rules[member] & 1 != left_out:
                    records[used + 2 + records[used + 1]] = rules[member] & ~1
                    records[used + 1] += 1
            used += 2 + records[used + 1]
        at = end + 2
    return result[:used]


def mark_as_left(records: Int[::1], counts: Int[::1], trailing: Index) -> None:
    """`counts` has each itemset's count now or, for rules, those of their `itemsets_of`."""
    at: Index = 0
    for row in range(len(counts) // (1 + trailing)):
        end: Index = at + 2 + records[at + 1]
        records[at] = ~counts[row * (1 + trailing)]
        for side in range(trailing):
            records[end + side] = counts[row * (1 + trailing) + 1 + side]
        at = end + trailing


def as_itemsets(rules: Int[::1]) -> memoryview:
    """Each rule as an itemset, in which label `2n` is the antecedent's `n` and `2n + 1` the consequent's."""
    result = zeros("i", len(rules))
    records: Int[::1] = result
    used: Index = 0
    at: Index = 0
    while at < len(rules):
        size: Index = rules[at + 1]
        records[used + 1] = size
        for place in range(2, 2 + size):
            records[used + place] = 2 * rules[at + place]
        used, at = used + 2 + size, at + 4 + size
    return result[:used]


def as_bare_rules(itemsets: Int[::1]) -> memoryview:
    """The inverse of `as_itemsets`, with counts of 0."""
    result = zeros("i", 2 * len(itemsets))
    rules: Int[::1] = result
    used: Index = 0
    at: Index = 0
    while at < len(itemsets):
        size: Index = itemsets[at + 1]
        rules[used + 1] = size
        for place in range(2, 2 + size):
            rules[used + place] = itemsets[at + place] >> 1
        used, at = used + 4 + size, at + 2 + size
    return result[:used]
