"""Brute force, from the definitions alone. It shares no code with mfistream."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations


def item_order(item):
    text = str(item)
    return (0, int(text), text) if text.isascii() and text.isdigit() else (1, 0, text)


def itemset_order(itemset):
    return [item_order(item) for item in itemset]


def subsets(items):
    ordered = sorted(set(items), key=item_order)
    return (subset for size in range(1, len(ordered) + 1) for subset in combinations(ordered, size))


def counts(transactions):
    return Counter(subset for transaction in transactions for subset in subsets(transaction))


def threshold(size, support=None, min_count=None):
    if support is None:
        return min_count or 1
    return max(min_count or 1, next(count for count in range(size + 2) if count >= Fraction(str(support)) * size))


def itemsets(
    transactions, support=None, min_count=None, target="all", min_size=1, max_size=None, containing=(), top=None
):
    least = threshold(len(transactions), support, min_count)
    frequent = {itemset: count for itemset, count in counts(transactions).items() if count >= least}
    counts_above = defaultdict(list)
    for larger, count in frequent.items():
        for smaller in set(subsets(larger)) - {larger}:
            counts_above[smaller].append(count)

    def is_wanted(itemset, count):
        supersets = counts_above[itemset]
        return (
            {"all": True, "closed": count not in supersets, "maximal": not supersets}[target]
            and min_size <= len(itemset) <= (max_size or len(itemset))
            and set(containing) <= set(itemset)
        )

    kept = [(itemset, count) for itemset, count in frequent.items() if is_wanted(itemset, count)]
    kept.sort(key=lambda pair: (-pair[1], len(pair[0]), itemset_order(pair[0])))
    return dict(kept[:top])


def rules(transactions, of_itemsets, min_confidence, min_lift=0, consequent=()):
    """{(antecedent, consequent): (count, support, confidence, lift, leverage, conviction)}"""
    count, size, found = counts(transactions), len(transactions), {}
    for itemset in of_itemsets:
        for right in subsets(itemset):
            left = tuple(item for item in itemset if item not in right)
            if not left or not set(consequent) <= set(right):
                continue
            support, right_support = Fraction(count[itemset], size), Fraction(count[right], size)
            confidence = Fraction(count[itemset], count[left])
            lift = confidence / right_support
            if confidence >= Fraction(str(min_confidence)) and lift >= Fraction(str(min_lift)):
                leverage = support - Fraction(count[left], size) * right_support
                conviction = (1 - right_support) / (1 - confidence) if confidence < 1 else float("inf")
                found[left, right] = (count[itemset], *map(float, (support, confidence, lift, leverage, conviction)))
    return found
