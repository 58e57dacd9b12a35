"""Exactly the K most frequent itemsets, out of the families that a search kept."""

from mfistream.kernels.families import Splitter
from mfistream.kernels.harvest import Harvest
from mfistream.kernels.records import record_starts
from mfistream.mining.query import Query
from mfistream.mining.records import ANY_SIZE, Records, joined


def keep_top(found: Records, query: Query, top: int, min_count: int, window_size: int) -> tuple[Records, int]:
    """The `top` itemsets in order, and the count that they reach. Ties go to the shorter, then by item order."""
    families = joined(found.pages)
    scale = Harvest(min_count, query.sizes, top, window_size, query.limit)
    scale.weigh(families)
    kept = [Splitter(query.sizes, 0).split(families, lowest=scale.floor + 1)]
    missing = top - _rows(kept[0])
    tied = Splitter(ANY_SIZE, ANY_SIZE.stop).split(families, scale.floor, scale.floor)
    longest = max((tied[start + 1] for start in record_starts(tied, 0)[:-1]), default=0)
    for size in query.sizes:
        if missing <= 0 or size > longest:
            break
        kept.append(Splitter(range(size, size + 1), 0, quota=missing).split(tied))
        missing -= _rows(kept[-1])
    return Records(found.names, kept, 0).sorted("count", keep=top), scale.floor


def _rows(page: memoryview) -> int:
    return len(record_starts(page, 0)) - 1
