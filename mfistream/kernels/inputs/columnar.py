"""Columns as records. Equal cells share one Python object."""

from collections.abc import Iterator
from typing import Any

import cython
from cython import Py_ssize_t as Index, int as Int, uchar as Byte

from mfistream.kernels.buffers import zeros


class CodedColumn:
    """The distinct `values`, and each row's place among them. A collector keeps the `ids` that it has for them here."""

    def __init__(self, values: list, codes: cython.const[Int][::1]) -> None:
        self.values, self.codes = values, codes
        self.ids = self.looked_up_in = None

    def stretches(self, offsets: cython.const[Int][::1]) -> Iterator[Stretch]:
        for row in range(len(offsets) - 1):
            yield Stretch(self, offsets[row], offsets[row + 1])


class Stretch:
    """The items in some neighbouring rows of a column."""

    def __init__(self, column: CodedColumn, start: Index, stop: Index) -> None:
        self.column, self.start, self.stop = column, start, stop

    def __iter__(self) -> Iterator[Any]:
        return iter(cells_of(self.column.values, self.column.codes[self.start : self.stop]))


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


def records_of(names: list[str], columns: list[Iterator[Any]], rows: Iterator[int]) -> Iterator[dict[str, Any]]:
    blank: dict = dict.fromkeys(names)
    for _ in rows:
        record: dict = blank.copy()  # which has room for them all
        for place in range(len(names)):
            record[names[place]] = next(columns[place])
        yield record


def transposed(rows_of_columns: list[memoryview], size: Index) -> tuple[memoryview, memoryview]:
    """Given the rows that each column is in: the columns that each of `size` rows has, and their offsets."""
    result = zeros("i", sum(map(len, rows_of_columns))), zeros("i", size + 2)
    columns: Int[::1] = result[0]
    ends: Int[::1] = result[1]  # two places on, so that filling a row leaves its end one place on
    rows: cython.const[Int][::1]
    for rows in rows_of_columns:
        for at in range(len(rows)):
            ends[rows[at] + 2] += 1
    for row in range(size):
        ends[row + 2] += ends[row + 1]
    for column in range(len(rows_of_columns)):
        rows = rows_of_columns[column]
        for at in range(len(rows)):
            columns[ends[rows[at] + 1]] = column
            ends[rows[at] + 1] += 1
    return result[0], result[1][: size + 1]
