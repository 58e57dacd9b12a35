"""A pandas frame as an Arrow table. Its own export takes every column, and fails on many that are usual in pandas."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import pandas
import pyarrow

from mfistream.inputs.formats.typed import as_plain
from mfistream.inputs.shaping.naming import plain

_ROWS_TO_SHOW_A_TYPE = 1000


def as_table(
    frame: pandas.DataFrame, named: Iterable[str], wanted: Callable[[pyarrow.Schema], list[str]]
) -> pyarrow.Table:
    """The columns that are `wanted`. A level of the index is a further column if it is among those `named`."""
    columns = [(str(name), cells) for name, cells in frame.items()]
    missing = set(map(plain, named)) - {plain(name) for name, _ in columns}
    levels = [name for name in frame.index.names if name is not None and plain(str(name)) in missing]
    columns += [(str(name), frame.index.get_level_values(name).to_series()) for name in levels]
    in_use = set(wanted(pyarrow.schema([(name, _likely_type(cells)) for name, cells in columns])))
    return pyarrow.table({name: _as_array(cells) for name, cells in columns if name in in_use})


def _likely_type(cells: pandas.Series) -> pyarrow.DataType:
    """Only whether it holds lists matters before it is read."""
    if cells.dtype == object or isinstance(cells.dtype, pandas.ArrowDtype):
        with suppress(pyarrow.ArrowException):
            return _as_array(cells.iloc[:_ROWS_TO_SHOW_A_TYPE]).type
    return pyarrow.null()


def _as_array(cells: pandas.Series) -> pyarrow.Array:
    if isinstance(cells.dtype, pandas.CategoricalDtype):
        codes, categories = cells.cat.codes.to_numpy(), _as_array(cells.cat.categories.to_series())
        whole = categories.combine_chunks() if isinstance(categories, pyarrow.ChunkedArray) else categories
        return pyarrow.DictionaryArray.from_arrays(pyarrow.array(codes, mask=codes < 0), whole)
    if isinstance(cells.dtype, pandas.SparseDtype):
        cells = cells.sparse.to_dense()
    if not isinstance(cells.dtype, pandas.PeriodDtype | pandas.IntervalDtype):
        with suppress(pyarrow.ArrowException, OverflowError):  # as where a spreadsheet mixed numbers with texts
            return pyarrow.array(cells, from_pandas=True)
    return pyarrow.array(list(map(_spelled, cells)))


def _spelled(cell: Any) -> Any:
    if pandas.api.types.is_list_like(cell):
        return list(map(_spelled, cell))
    return None if pandas.isna(cell) else as_plain(cell.item() if hasattr(cell, "item") else cell)
