"""`select`, `explain` and `inspect`."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from fsel import _native
from fsel._errors import FselWarning, blaming, check_keywords
from fsel._record import Record
from fsel._request import OPTIONS, request
from fsel._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from fsel._types import Inspection, Options

# What every call takes: how the table is read, and the limits of a run that has no best so far to stop with.
COMMON = [name for name, option in OPTIONS.items() if option.part != "selecting" and name != "time_limit"]
ARRAYS = [name for name, option in OPTIONS.items() if option.takes_array]


def select(table: Any, target: Any = None, *, search: str = "forward", **options: Unpack[Options]) -> Result:
    """Selects columns of `table`, as the command `fsel SEARCH` does.

    `table` is a pandas, polars or Arrow table, a NumPy or SciPy sparse array, or a path. `target` is a column's name or
    an array; by default it is the last column. The other keywords are the command's options, so `max_size=10` is
    `--max-size 10`.
    """
    check_keywords("select", options, OPTIONS)
    if not isinstance(search, str):
        raise TypeError(f"`search`: expected a string, not {type(search).__name__}")
    given: dict[str, Any] = {**options, "target": target}
    if hasattr(given.get("estimator"), "fit"):
        raise TypeError("`estimator`: here this is `corrected` or `plugin`; give a model to fsel.Selector")
    function = given.pop("exec") if callable(given.get("exec")) else None
    if function is not None:
        if given.get("criterion") not in (None, "exec"):
            raise ValueError("`criterion` cannot be used with `exec`, which is the criterion; give one of them")
        given["criterion"] = "exec"
    return Result(_warned(_native.select(request(table, given), search, function), given))


def explain(result: Result, table: Any, target: Any = None, **options: Any) -> Result:
    """`result` with an `explanation`: why each column of `table` was or was not selected, and what it is worth.

    Each array that `select` had in place of a name, such as `target` or `weight`, is needed here again.
    """
    check_keywords("explain", options, COMMON + ARRAYS)
    if not isinstance(result, Result):
        raise TypeError(f"`result`: expected a Result, not {type(result).__name__}; Result.load opens a file")
    arrays = {name: options.pop(name, target if name == "target" else None) for name in ARRAYS}
    made = request(table, options)
    for keyword, values in arrays.items():
        recorded = result.settings.get(keyword)
        if values is None or (isinstance(values, str) and values == recorded):
            continue
        with blaming(keyword):
            if recorded is None or isinstance(values, str):
                raise ValueError(f"the selection had {'none' if recorded is None else repr(recorded)}")
            several = result.to_dict().get("targets") if keyword == "target" else None
            made.table.add(keyword, values, several or [recorded])
    return Result(_warned(_native.explain(made, result.to_json()), options))


def inspect(table: Any, target: Any = None, **options: Any) -> Inspection:
    """Says how `table` is read: each column's type and role, and its distinct and missing cells."""
    check_keywords("inspect", options, [*COMMON, "task", "categorical"])
    text = _warned(_native.inspect(request(table, {**options, "target": target})), options)
    return cast("Inspection", Record("Inspection", json.loads(text)))


def _warned(answer: tuple[str, list[tuple[str, str]]], options: Mapping[str, Any]) -> str:
    text, found = answer
    if not options.get("quiet"):
        for kind, message in found:
            warnings.warn(FselWarning(message, kind), stacklevel=3)
    return text
