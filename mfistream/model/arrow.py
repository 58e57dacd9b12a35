"""Flat arrays of numbers, as the kernels have them and as Arrow does."""

import pyarrow


def as_array(values: memoryview) -> pyarrow.Array:
    kind = {"i": pyarrow.int32(), "q": pyarrow.int64(), "d": pyarrow.float64()}[values.format]
    return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(values)])


def integers(column: pyarrow.Array) -> memoryview:
    """A copy of a column of int32 or int64 that has no nulls."""
    width = column.type.byte_width
    content = memoryview(column.buffers()[1] or b"")[width * column.offset : width * (column.offset + len(column))]
    return memoryview(bytearray(content)).cast("i" if width == 4 else "q")
