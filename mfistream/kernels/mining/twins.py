"""Twins: items that are in exactly the same transactions, as most of those in a very long one are."""

from cython import Py_ssize_t as Index, int as Int
from cython import nogil

from mfistream.kernels.buffers import zeros
from mfistream.model.batch import Transactions


def kinds_of_items(transactions: Transactions) -> memoryview:
    """For each id, a number that only its twins share. Each transaction splits the kinds that it holds part of."""
    ids: Int[::1] = transactions.ids
    offsets: Int[::1] = transactions.offsets
    result = zeros("i", transactions.names.size)
    kind_of: Int[::1] = result
    sizes: Int[::1] = zeros("i", len(kind_of) + 1)
    held: Int[::1] = zeros("i", len(sizes))
    becomes: Int[::1] = zeros("i", len(sizes))
    sizes[0] = len(kind_of)
    kinds: Index = 1
    with nogil:
        for row in range(len(offsets) - 1):
            for at in range(offsets[row], offsets[row + 1]):
                held[kind_of[ids[at]]] += 1
            for at in range(offsets[row], offsets[row + 1]):
                kind = kind_of[ids[at]]
                if held[kind] == sizes[kind]:
                    becomes[kind] = kind
                elif held[kind]:
                    becomes[kind] = kinds
                    sizes[kinds] = held[kind]
                    sizes[kind] -= held[kind]
                    kinds += 1
                held[kind] = 0
                kind_of[ids[at]] = becomes[kind]
    return result


def next_twins(transactions: Transactions, ids: Int[::1]) -> memoryview:
    """For each place in `ids`, the next that holds a twin, or 0."""
    kind_of: Int[::1] = kinds_of_items(transactions)
    latest: Int[::1] = zeros("i", len(kind_of))
    result = zeros("i", len(ids))
    following: Int[::1] = result
    for place in range(len(ids) - 1, -1, -1):
        following[place] = latest[kind_of[ids[place]]]
        latest[kind_of[ids[place]]] = place
    return result


def first_twins(labels: Int[::1], following: Int[::1], most: Index) -> memoryview:
    """Those of `labels` that have fewer than `most` twins before them."""
    before: Int[::1] = zeros("i", len(following))
    for label in range(len(following)):
        if following[label]:
            before[following[label]] = before[label] + 1
    result = zeros("i", len(labels))
    kept: Int[::1] = result
    size: Index = 0
    for place in range(len(labels)):
        kept[size] = labels[place]
        size += before[labels[place]] < most
    return result[:size]
