"""Results as flat records, and the steps that reshape them.

A record is `count, size, member...`. A member is twice an item's label, and labels rise in item order.
In a family of itemsets an odd member is optional: the record stands for one itemset, with that count, for
each choice among them. In a rule an odd member is a consequent, and two more counts follow: the
antecedent's and the consequent's. In a list of changes, `~count` marks an itemset or a rule that left.
"""

from cython import Py_ssize_t as Index, int as Int
from cython import nogil
from cython.cimports.mfistream.kernels.mining.ordering import compare_itemsets

from mfistream.kernels.buffers import zeros
from mfistream.model.items import Item


def record_starts(records: Int[::1], trailing: Index) -> memoryview:
    """Where each record starts, and the last one ends. `trailing` counts the values after the members."""
    result = zeros("i", len(records) // 3 + 2)
    starts: Int[::1] = result
    rows: Index = 0
    with nogil:
        while starts[rows] < len(records):
            starts[rows + 1] = starts[rows] + 2 + records[starts[rows] + 1] + trailing
            rows += 1
    return result[: rows + 1]


def copy_records(records: Int[::1], starts: Int[::1], trailing: Index) -> memoryview:
    """The records that begin at `starts`, side by side."""
    values: Index = 0
    for row in range(len(starts)):
        values += 2 + records[starts[row] + 1] + trailing
    result = zeros("i", values)
    copied: Int[::1] = result
    used: Index = 0
    with nogil:
        for row in range(len(starts)):
            for at in range(starts[row], starts[row] + 2 + records[starts[row] + 1] + trailing):
                copied[used] = records[at]
                used += 1
    return result


def set_counts(records: Int[::1], counts: Int[::1]) -> None:
    at: Index = 0
    for row in range(len(counts)):
        records[at] = counts[row]
        at += 2 + records[at + 1]


def relabel(records: Int[::1], labels: Int[::1], trailing: Index = 0) -> None:
    """Give every member the label that `labels` holds at its present one, and put members back in order."""
    at: Index = 0
    with nogil:
        while at < len(records):
            stop: Index = at + 2 + records[at + 1]
            for member in range(at + 2, stop):
                moving: Int = 2 * labels[records[member] >> 1] + (records[member] & 1)
                place: Index = member
                while place > at + 2 and records[place - 1] > moving:
                    records[place] = records[place - 1]
                    place -= 1
                records[place] = moving
            at = stop + trailing


def lacking(records: Int[::1], others: Int[::1], trailing: Index) -> memoryview:
    """The `records` whose itemsets are not among `others`. Both are in item order."""
    result = zeros("i", len(records))
    kept: Int[::1] = result
    used: Index = 0
    at: Index = 0
    other: Index = 0
    with nogil:
        while at < len(records):
            verdict: Index = compare_itemsets(records, at, others, other) if other < len(others) else -1
            if verdict < 0:
                for place in range(at, at + 2 + records[at + 1] + trailing):
                    kept[used] = records[place]
                    used += 1
            if verdict <= 0:
                at += 2 + records[at + 1] + trailing
            if verdict >= 0:
                other += 2 + others[other + 1] + trailing
    return result[:used]


def labels_used(records: Int[::1], labels: Index, trailing: Index = 0) -> memoryview:
    """How often each label occurs."""
    result = zeros("i", labels)
    counts: Int[::1] = result
    at: Index = 0
    while at < len(records):
        for member in range(at + 2, at + 2 + records[at + 1]):
            counts[records[member] >> 1] += 1
        at += 2 + records[at + 1] + trailing
    return result


def as_tuples(records: Int[::1], items: list) -> list[tuple[tuple[Item, ...], int]]:
    """Records with no optional members as `(items, count)`."""
    rows = []
    scratch: list = []  # for each size, a list to build its tuples in
    at: Index = 0
    while at < len(records):
        size: Index = records[at + 1]
        while len(scratch) <= size:
            scratch.append(None)
        members: list = scratch[size] or [None] * size
        scratch[size] = members
        for place in range(size):
            members[place] = items[records[at + 2 + place] >> 1]
        rows.append((tuple(members), records[at]))
        at += 2 + size
    return rows
