"""Takes a result's columns from a table, and leaves them in that table's own kind and types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsel import _columns, _native
from fsel._kinds import column_names, is_a, is_frame, is_path, is_sparse


def take(table: Any, positions: Sequence[int]) -> Any:
    if is_a(table, "pandas", "DataFrame"):
        return table.take(positions, axis=1)
    if is_a(table, "pyarrow", "Table", "RecordBatch"):
        return table.select(positions)
    if is_sparse(table) and table.format not in ("csr", "csc"):
        table = table.tocsr()
    return table[:, list(positions)]


def transform(result: str, table: Any) -> Any:
    if is_path(table):
        raise TypeError("expected a frame or an array, not a path; the command `fsel apply` writes a file from a file")
    if not is_frame(table) and not is_sparse(table):
        table = _columns.as_array(table)
    _columns.check_shape(table)
    names = column_names(table)
    outputs, inputs = _native.locate(result, names)
    copies = take(table, [position for _, position in outputs if position is not None])
    if not inputs:
        return copies
    factors = take(table, inputs)
    columns, _ = _columns.of_table(factors.toarray() if is_sparse(factors) else factors)
    named = [(names[position], column) for position, (_, column) in zip(inputs, columns, strict=True)]
    places = [place for place, (_, position) in enumerate(outputs) if position is None]
    derived = [np.frombuffer(cells) for cells in _native.derive(result, places, named)]
    joined = _beside(copies, {outputs[place][0]: cells for place, cells in zip(places, derived, strict=True)})
    return take(joined, np.argsort(np.argsort([position is None for _, position in outputs], kind="stable")).tolist())


def _beside(table: Any, columns: dict[str, NDArray[np.float64]]) -> Any:
    """`table`, and after it `columns`, in which NaN is a missing cell."""
    if is_a(table, "pandas", "DataFrame"):
        return table.assign(**columns)
    if is_a(table, "polars", "DataFrame"):
        import polars

        return table.with_columns(polars.Series(name, cells, nan_to_null=True) for name, cells in columns.items())
    if is_frame(table):
        import pyarrow

        for name, cells in columns.items():
            table = table.append_column(name, pyarrow.array(cells, mask=np.isnan(cells)))
        return table
    more = np.column_stack(list(columns.values()))
    if is_sparse(table):
        import scipy.sparse

        return scipy.sparse.hstack([table, type(table)(more)], format=table.format)
    return np.hstack([table, more])
