"""A scikit-learn model as a criterion."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from fsel import _native
from fsel._errors import blaming
from fsel._kinds import column_names, is_a, is_sparse
from fsel._transform import take

Split = tuple[Any, Any]


def cross_validated(
    model: Any, X: Any, y: Any, weights: Any, splits: Sequence[Split], scoring: Any, n_jobs: int | None
) -> Callable[[list[str]], float]:
    """A function from the names of some columns to the model's mean held-out score on them."""
    with blaming("scoring"):
        scorer = check_scoring(model, scoring)
    positions = {name: position for position, name in enumerate(_native.distinct(column_names(X)))}
    if is_sparse(X):
        X = X.tocsr()
    elif _needs_no_frame(model, X):
        X, y = X.to_numpy(), np.asarray(y)

    def score(names: list[str]) -> float:
        part = take(X, [positions[name] for name in names])
        folds = (delayed(_fold_score)(clone(model), scorer, part, y, weights, split) for split in splits)
        return float(np.mean(Parallel(n_jobs)(folds)))

    return score


def _needs_no_frame(model: Any, X: Any) -> bool:
    """On an array, a quick fit takes two thirds of the time. A model made of others may choose columns by name."""
    if not is_a(X, "pandas", "DataFrame") or any("__" in name for name in model.get_params()):
        return False
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in X.dtypes)


def _fold_score(model: Any, scorer: Any, X: Any, y: Any, weights: Any, split: Split) -> float:
    def call(function: Callable[..., Any], *first: Any, rows: Any) -> Any:
        # A model that takes no weights is fine until there are some.
        extra = {} if weights is None else {"sample_weight": _safe_indexing(weights, rows)}
        return function(*first, _safe_indexing(X, rows), _safe_indexing(y, rows), **extra)

    training, test = split
    call(model.fit, rows=training)
    return float(call(scorer, model, rows=test))
