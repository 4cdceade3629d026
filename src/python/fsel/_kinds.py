"""Tells whose table an object is, without importing a library that the program has not."""

import os
import sys
from typing import Any


def is_a(value: object, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in classes))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_frame(value: object) -> bool:
    """Whether `value` is a table with named columns, which it can hand over by position."""
    return (
        is_a(value, "pandas", "DataFrame")
        or is_a(value, "polars", "DataFrame")
        or is_a(value, "pyarrow", "Table", "RecordBatch")
    )


def positional_name(position: object) -> str:
    """What scikit-learn calls a column that has no name."""
    return f"x{position}"


def column_names(table: Any) -> list[str]:
    """Those of a frame, or of a dense or sparse array in two dimensions."""
    if not is_frame(table):
        return [positional_name(position) for position in range(table.shape[1])]
    names = table.column_names if hasattr(type(table), "column_names") else table.columns
    return [str(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
