"""Picking transactions and items out of flat arrays."""

import cython
from cython import Py_ssize_t as Index, int as Int, longlong as Long, uchar as Byte
from cython import declare, nogil
from cython.cimports.mfistream.kernels.windows.vocabulary import Vocabulary

from mfistream.kernels.buffers import zeros
from mfistream.kernels.windows.offsets import longest_span
from mfistream.kernels.windows.store import empty_store
from mfistream.model.batch import Names, Transactions

STRETCH = declare(cython.const[Index], 4096)


def ranges_holding(transactions: Transactions, items: Int[::1], least: Index) -> memoryview:
    """A (start, stop) pair for each transaction that holds at `least` so many of the distinct `items`."""
    ids: Int[::1] = transactions.ids
    offsets: Int[::1] = transactions.offsets
    is_wanted: Byte[::1] = zeros("B", transactions.names.size + 1)  # by id + 1, as an item may be missing
    for place in range(len(items)):
        is_wanted[items[place] + 1] = 1
    result = zeros("q", 2 * len(offsets))
    ranges: Long[::1] = result
    found: Index = 0
    # A stretch of rows is tallied without regard to where they end, which would be mispredicted once a row.
    held_before: Int[::1] = zeros("i", STRETCH + longest_span(offsets) + 1)
    row: Index = 0
    with nogil:
        while row < len(offsets) - 1:
            start: Index = offsets[row]
            stop: Index = min(offsets[len(offsets) - 1], start + len(held_before) - 1)
            held: Int = 0
            for at in range(start, stop):
                held += is_wanted[ids[at] + 1]
                held_before[at - start + 1] = held
            while row < len(offsets) - 1 and offsets[row + 1] <= stop:
                ranges[found], ranges[found + 1] = row, row + 1
                found += 2 * (held_before[offsets[row + 1] - start] - held_before[offsets[row] - start] >= least)
                row += 1
    return result[:found]


def gather(source: Transactions, ranges: Long[::1]) -> Transactions:
    """The transactions in `ranges`, side by side."""
    size, occurrences = measure(source, ranges)
    store = empty_store(Vocabulary(), size, occurrences)
    store.copy(source, ranges)
    return store.transactions()._replace(names=source.names)


def merge_groups(source: Transactions, owners: Int[::1], groups: Index) -> Transactions:
    """One transaction for each of `groups`, made of all those of `source` that it owns."""
    ids: Int[::1] = source.ids
    offsets: Int[::1] = source.offsets
    merged = Transactions(source.names, zeros("i", source.occurrences), zeros("i", groups + 2))
    merged_ids: Int[::1] = merged.ids
    ends: Int[::1] = merged.offsets
    for row in range(len(owners)):
        ends[owners[row] + 2] += offsets[row + 1] - offsets[row]
    for group in range(groups):
        ends[group + 2] += ends[group + 1]
    for row in range(len(owners)):
        for at in range(offsets[row], offsets[row + 1]):
            merged_ids[ends[owners[row] + 1]] = ids[at]
            ends[owners[row] + 1] += 1
    return merged.between(0, groups)


def measure(source: Transactions, ranges: Long[::1]) -> tuple[int, int]:
    """How many transactions, and occurrences of items, lie in `ranges`."""
    offsets: Int[::1] = source.offsets
    size: Index = 0
    occurrences: Index = 0
    for pair in range(len(ranges) // 2):
        size += ranges[2 * pair + 1] - ranges[2 * pair]
        occurrences += offsets[ranges[2 * pair + 1]] - offsets[ranges[2 * pair]]
    return size, occurrences


def ranges_from(ranges: Long[::1], first: Long) -> memoryview:
    """The parts of `ranges` from row `first` on."""
    result = zeros("q", len(ranges))
    kept: Long[::1] = result
    used: Index = 0
    for pair in range(len(ranges) // 2):
        kept[used] = max(first, ranges[2 * pair])
        kept[used + 1] = ranges[2 * pair + 1]
        used += 2 * (kept[used] < kept[used + 1])
    return result[:used]


def ids_counted(counts: Int[::1], least: Long) -> memoryview:
    """The ids whose count is at least `least`."""
    result = zeros("i", len(counts))
    ids: Int[::1] = result
    found: Index = 0
    for item in range(len(counts)):
        ids[found] = item
        found += counts[item] >= least
    return result[:found]


def ids_without(size: Index, left_out: Int[::1]) -> memoryview:
    """All the ids below `size` but these, of which any may be -1."""
    is_kept: Int[::1] = zeros("i", size + 1)
    for place in range(len(left_out)):
        is_kept[left_out[place] + 1] = -1
    return ids_counted(is_kept[1:], 0)


def only_among(counts: Int[::1], ids: Int[::1]) -> memoryview:
    """The counts, with 0 for any id but these."""
    result = zeros("i", len(counts))
    kept: Int[::1] = result
    for place in range(len(ids)):
        kept[ids[place]] = counts[ids[place]]
    return result


def spell_out(names: Names, ids: Int[::1]) -> list[bytes]:
    starts: Int[::1] = names.starts
    text: bytes = bytes(names.text[: starts[len(starts) - 1]])
    return [text[starts[ids[at]] : starts[ids[at] + 1]] for at in range(len(ids))]


def find_ids(names: Names, wanted: list[bytes]) -> memoryview:
    """The id among `names` of each of the distinct `wanted`, or -1."""
    vocabulary: Vocabulary = Vocabulary()
    vocabulary.intern_spans(*Names.of(wanted), 1)
    vocabulary.source = names.text
    starts: Int[::1] = names.starts
    result = zeros("i", len(wanted))
    ids: Int[::1] = result
    for place in range(len(ids)):
        ids[place] = -1
    for item in range(len(starts) - 1):
        place = vocabulary.look_up(starts[item], starts[item + 1])
        if place != -1:
            ids[place] = item
    return result
