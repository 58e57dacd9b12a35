"""Flat typed memory for the kernels."""

import mmap
from array import array
from contextlib import suppress
from typing import Any, Literal

_ITEM_BYTES = {"B": 1, "i": 4, "q": 8, "Q": 8}
_CACHE_LINE = 64
_WORTH_ALIGNING = 2048
_ONE_OF = {kind: array(kind, [0]) for kind in _ITEM_BYTES}
_SMALL_PAGES_BYTES = 1 << 16  # so that a large buffer which is hardly used does not cost the clearing of a huge page
_large_bytes = 4 << 20
_bound: int | None = None


def zeros(kind: Literal["B", "i", "q", "Q"], count: int) -> memoryview:
    """`count` zeros. A large buffer costs memory only where it is written, and gives it all back when freed."""
    size = count * _ITEM_BYTES[kind]
    if size < _WORTH_ALIGNING:
        return memoryview(_ONE_OF[kind] * count)
    if size < _large_bytes:
        block = _ONE_OF["B"] * (size + _CACHE_LINE)
        start = -block.buffer_info()[0] % _CACHE_LINE  # or every vector load would straddle two lines
        return memoryview(block)[start : start + size].cast(kind)
    try:
        pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_NOHUGEPAGE, 0, _SMALL_PAGES_BYTES)
        pages.madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES_BYTES)
    return memoryview(pages).cast(kind)


def grown(buffer: Any, count: int) -> memoryview:
    """A copy of `buffer` with room for at least `count` values. Whoever holds the old one keeps it."""
    old: Any = memoryview(buffer)
    new = zeros(old.format, max(count, 2 * len(old)))
    new[: len(old)] = old
    return new


def keep_freed_memory() -> None:
    """Have small buffers reused rather than faulted in anew for every report.

    glibc hands memory back to the system once twice the largest block that it has freed lies unused.
    """
    bytes(2 * _large_bytes)


def spare_memory(bound: int) -> None:
    """From now on give back all but the smallest buffers when they are freed: slower, but the heap has no holes."""
    global _large_bytes, _bound
    _large_bytes, _bound = 1 << 17, bound


def is_memory_short() -> bool:
    return _bound is not None


def within_bound(values: int, one_for_every: int) -> int:
    """So many values or, under a bound on memory, at most one for every so many of its bytes."""
    return min(values, _bound // one_for_every) if _bound else values
