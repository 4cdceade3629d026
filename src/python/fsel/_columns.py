"""Hands the columns of frames and arrays to Rust. Arrow's memory and NumPy's are shared, not copied."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsel._kinds import column_names, is_a, is_sparse
from fsel._native import Column

Named = list[tuple[str, Column]]

# Up to this height, copying a pandas column costs less than the 20 µs of asking pandas for it.
SHORT_FRAME = 4000


class Sparse(NamedTuple):
    by_rows: bool
    n_rows: int
    names: list[str]
    starts: Column
    indices: Column
    values: Column


def of_sparse(matrix: Any) -> Sparse:
    check_shape(matrix)
    matrix = matrix if matrix.format == "csc" else matrix.tocsr()
    parts = (_of_numpy(part)[0] for part in (matrix.indptr, matrix.indices, matrix.data))
    return Sparse(matrix.format == "csr", matrix.shape[0], column_names(matrix), *parts)


def check_shape(table: Any) -> None:
    if len(table.shape) != 2:
        raise ValueError(f"this has the shape {table.shape}; give rows and columns")


def of_table(table: Any) -> tuple[Named, bool]:
    """The columns, and whether the names are their own."""
    if is_a(table, "pandas", "DataFrame"):
        return list(zip(column_names(table), _of_pandas(table), strict=True)), True
    if is_a(table, "polars", "LazyFrame"):
        table = table.collect()
    if isinstance(table, Mapping):
        return [(str(name), _single(name, cells)) for name, cells in table.items()], True
    if hasattr(table, "__arrow_c_stream__") and not is_a(table, "pandas", "Series"):
        columns, is_table = Column.from_arrow(table)
        if not is_table:
            raise ValueError("this is one column; give a table")
        return columns, True
    array = as_array(table)
    if array.dtype.names and array.ndim == 1:
        return of_table({name: array[name] for name in array.dtype.names})
    check_shape(array)
    return list(zip(column_names(array), _of_numpy(array), strict=True)), False


def of_array(values: Any) -> Named:
    """The one or more columns that stand in for a name. Those without a name of their own have an empty one."""
    if is_a(values, "pandas", "Series", "Index", "Categorical"):
        name = getattr(values, "name", None)
        return [("" if name is None else str(name), _of_series(values))]
    if is_a(values, "pyarrow", "Array"):
        import pyarrow

        values = pyarrow.chunked_array([values])
    if is_a(values, "pandas", "DataFrame") or isinstance(values, Mapping):
        return of_table(values)[0]
    if hasattr(values, "__arrow_c_stream__"):
        return Column.from_arrow(values)[0]
    array = as_array(values.toarray() if is_sparse(values) else values)
    if array.ndim > 2:
        raise ValueError(f"this has the shape {array.shape}; give a value for each row")
    return [("", column) for column in _of_numpy(array)]


def as_array(values: Any) -> NDArray[Any]:
    array = values if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.ndim == 0:
        raise TypeError(f"expected a frame or an array, not {type(values).__name__}")
    # NumPy would spell the numbers among a list's texts, NaN included.
    return np.asarray(values, object) if isinstance(values, list | tuple) and array.dtype.kind == "U" else array


def _single(name: object, cells: Any) -> Column:
    columns = of_array(cells)
    if len(columns) != 1:
        raise ValueError(f"`{name}` holds {len(columns)} columns, not one")
    return columns[0][1]


def _of_numpy(array: NDArray[Any]) -> list[Column]:
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if isinstance(array, np.ma.MaskedArray):
        gaps = np.ma.getmaskarray(array).T
        return [_with_gaps(*pair) for pair in zip(_of_numpy(np.asarray(array.data)), gaps, strict=True)]
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("complex numbers have no order; give their parts as columns")
    if kind not in "biufmM":
        return [Column.from_objects(cells.tolist()) for cells in array.T]
    dtype: Any = array.dtype.newbyteorder("=")
    if kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float64)
    if kind in "mM" and np.datetime_data(dtype) not in [("ns", 1), ("us", 1)]:
        dtype = np.dtype(f"{kind}8[ms]")
    return Column.from_numpy(array.astype(dtype, copy=False))


def _with_gaps(column: Column, is_missing: NDArray[np.bool_]) -> Column:
    if not is_missing.any():
        return column
    return column.take(*Column.from_numpy(np.where(is_missing, -1, np.arange(len(is_missing)))))


def _of_pandas(frame: Any) -> list[Column]:
    if len(frame) > SHORT_FRAME:
        return [_of_series(series) for _, series in frame.items()]
    by_type = defaultdict(list)
    for position, dtype in enumerate(frame.dtypes.tolist()):
        by_type[dtype if isinstance(dtype, np.dtype) else None].append(position)
    columns: dict[int, Column] = {}
    for dtype, positions in by_type.items():
        part = frame if len(by_type) == 1 else frame.take(positions, axis=1)
        found = [_of_series(series) for _, series in part.items()] if dtype is None else _of_numpy(part.to_numpy())
        columns.update(zip(positions, found, strict=True))
    return [columns[position] for position in range(len(columns))]


def _of_series(series: Any) -> Column:
    """pandas' own way to Arrow needs pyarrow, which its users may not have."""
    import pandas as pd

    dtype, array = series.dtype, getattr(series, "array", series)
    if isinstance(dtype, np.dtype):
        return _of_numpy(series.to_numpy())[0]
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _single(None, array.__arrow_array__())
    if isinstance(array, pd.Categorical):
        return _of_series(array.categories).take(*Column.from_numpy(array.codes))
    if isinstance(array, pd.arrays.DatetimeArray):
        return _of_numpy(array.tz_localize(None).to_numpy())[0]
    if isinstance(array, pd.arrays.PeriodArray):
        return _of_numpy(array.to_timestamp().to_numpy())[0]
    if hasattr(dtype, "numpy_dtype"):
        return _with_gaps(_of_numpy(array.to_numpy(dtype.numpy_dtype, na_value=0))[0], array.isna())
    return _of_numpy(np.asarray(array))[0]
