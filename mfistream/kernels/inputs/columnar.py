"""Columns as records. Equal cells share one Python object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cython
from cython import Py_ssize_t as Index, int as Int, uchar as Byte

from mfistream.kernels.buffers import zeros


def cells_of(values: list, codes: cython.const[Int][::1]) -> list:
    return [values[codes[row]] for row in range(len(codes))]


def lists_of(members: list, offsets: cython.const[Int][::1]) -> list:
    return [members[offsets[row] : offsets[row + 1]] for row in range(len(offsets) - 1)]


def run_starts(columns: list[memoryview], size: Index) -> memoryview:
    """The rows at which the codes of any column change, and then `size`."""
    is_start: Byte[::1] = zeros("B", size + 1)
    codes: cython.const[Int][::1]
    for codes in columns:
        for row in range(1, size):
            is_start[row] |= codes[row] != codes[row - 1]
    is_start[0] = is_start[size] = True
    result = zeros("i", size + 2)
    starts: Int[::1] = result
    found: Index = 0
    for row in range(size + 1):
        starts[found] = row
        found += is_start[row]
    return result[:found]


def records_of(names: list[str], columns: list[list], rows: Iterator[int]) -> Iterator[dict[str, Any]]:
    column: list
    row: Index
    for row in rows:
        record: dict = {}
        for place in range(len(names)):
            column = columns[place]
            record[names[place]] = column[row]
        yield record
