"""Selection as a step of a scikit-learn pipeline."""

from __future__ import annotations

import re
from inspect import Parameter, Signature
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

try:
    from sklearn import get_config
    from sklearn.base import BaseEstimator, is_classifier
    from sklearn.feature_selection import SelectorMixin
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
    from sklearn.utils import _safe_indexing, get_tags
    from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("fsel.Selector needs scikit-learn 1.6 or later; pip install scikit-learn") from error

from fsel import _native
from fsel._calls import select
from fsel._columns import as_array
from fsel._errors import blaming, check_keywords
from fsel._kinds import column_names, is_frame, is_sparse
from fsel._request import OPTIONS
from fsel._scoring import Split, cross_validated
from fsel._transform import take

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from fsel._types import Options

# The target is `y`, and a selector's columns are a mask of its input, so it cannot make new ones.
LEFT_OUT = ["target", "products", "calendar"]
DEFAULTS = {
    name: False if option.arity == "flag" else None
    for name, option in OPTIONS.items()
    if name not in LEFT_OUT and not option.needs_file
} | {"scoring": None, "cv": None, "n_jobs": None}
DEFAULT_FOLDS = 5
# Repeating rows may make a table this many times as tall. Larger weights are rarely counts.
MOST_COPIES = 10


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn feature selector. Its keywords are those of `fsel.select`, and these:

    estimator: A scikit-learn model, whose mean score under cross-validation is then the criterion.
    scoring: That score, as for `cross_val_score`. By default it is the model's own.
    cv: The number of folds, a splitter, or pairs of training and test rows.
    n_jobs: How many folds of `estimator` are fitted at once.

    After `fit`, `result_` is the whole `fsel.Result`.
    """

    def __init__(
        self,
        search: str = "forward",
        *,
        scoring: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        check_keywords("Selector", options, DEFAULTS)
        self.search = search
        self.__dict__.update(DEFAULTS, **options)
        self.scoring = scoring
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Selects columns of `X`. Rows with the same value in `groups` are held out together."""
        X, y, weights = self._checked(X, y, sample_weight)
        options = {name: getattr(self, name) for name in DEFAULTS if name not in ("scoring", "cv", "n_jobs")}
        if isinstance(options["estimator"], str | None):
            derived = self._row_options(X, y, weights, groups)
        else:
            derived = {"exec": ("estimator", self._criterion(options.pop("estimator"), X, y, weights, groups))}
        # What fsel's messages call these, and what the caller does.
        spelling = {"table": "X", "target": "y"}
        for name, (keyword, value) in derived.items():
            if options.get(name) is not None:
                raise ValueError(f"`{name}` cannot be used with `{keyword}`; give one of them")
            options[name], spelling[name] = value, keyword
        options["target"] = _survival(y)[1]
        if "fold_column" in derived and "weight" in derived and _are_few_copies(weights):
            # Under a given `cv`, scikit-learn asks that whole weights give exactly what repeated rows do. fsel's scores
            # do, but its automatic size does not, since it takes standard errors from the effective number of rows.
            rows = np.repeat(np.arange(len(weights)), options.pop("weight").astype(int))
            X = _safe_indexing(X.tocsr() if is_sparse(X) else X, rows)
            for name in {"target", *derived} - {"weight"}:
                options[name] = _safe_indexing(options[name], rows)
        try:
            self.result_ = select(X, search=self.search, **options)
        except (TypeError, ValueError) as error:
            if error.args and isinstance(error.args[0], str):
                error.args = (re.sub(r"`(\w+)`", lambda name: f"`{spelling.get(name[1], name[1])}`", error.args[0]),)
            raise
        outputs, _ = _native.locate(self.result_.to_json(), column_names(X))
        self.support_ = np.isin(np.arange(X.shape[1]), [at for _, at in outputs if at is not None])
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns of `X`, in its order. Under `set_output`, a frame's columns keep their types."""
        check_is_fitted(self)
        if not is_frame(X) or not hasattr(X, "to_numpy") or not self.support_.any():
            return super().transform(X)
        # The whole frame is never made one array, which its dates and texts may not allow.
        validate_data(self, X, skip_check_array=True, reset=False)
        taken = take(X, self.get_support(indices=True).tolist())
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return taken.to_numpy() if output == "default" else taken

    def _checked(self, X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
        if y is None and self.search != "prune":
            raise ValueError("`y`: this selector requires y to be passed, but the target y is None")
        takes = get_tags(self).input_tags
        X = validate_data(
            self,
            X,
            skip_check_array=is_frame(X),
            accept_sparse=takes.sparse,
            dtype=None if takes.string else "numeric",
            ensure_all_finite=False,
            ensure_min_samples=2,
        )
        with blaming("y"):
            y = y if y is None or hasattr(y, "shape") else as_array(y)
            check_consistent_length(X, y)
        if weights is not None:
            with blaming("sample_weight"):
                weights = check_array(weights, ensure_2d=False, ensure_non_negative=True)
                if weights.shape != X.shape[:1] or not weights.any():
                    raise ValueError(f"give a weight for each of the {X.shape[0]} rows, and not zero for all")
        return X, y, weights

    def _row_options(self, X: Any, y: Any, weights: Any, groups: Any) -> dict[str, tuple[str, Any]]:
        """fsel's options for what `fit` and `cv` say about the rows, each with the keyword that it came from."""
        for keyword in ("scoring", "n_jobs"):
            if getattr(self, keyword) is not None:
                own = {"scoring": "metric", "n_jobs": "threads"}[keyword]
                raise ValueError(f"`{keyword}` applies only to a model in `estimator`; give one, or use `{own}`")
        found = {"weight": ("sample_weight", weights), "event": ("y", _survival(y)[0])}
        if isinstance(self.cv, Integral | None):
            found |= {"group": ("groups", groups), "folds": ("cv", self.cv)}
        else:
            with blaming("cv"):
                found["fold_column"] = ("cv", _fold_numbers(list(check_cv(self.cv).split(X, y, groups)), X.shape[0]))
        return {name: pair for name, pair in found.items() if pair[1] is not None}

    def _criterion(self, model: Any, X: Any, y: Any, weights: Any, groups: Any) -> Any:
        if not hasattr(model, "fit"):
            raise TypeError(f"`estimator`: expected a scikit-learn model, not {type(model).__name__}")
        for name in DEFAULTS:
            if name in OPTIONS and OPTIONS[name].takes_array and getattr(self, name) is not None:
                raise ValueError(f"`{name}` does not reach `estimator`; use `cv`, and give `fit` weights and groups")
        with blaming("cv"):
            cv = self.cv
            if groups is not None and isinstance(cv, Integral | None):
                cv = (StratifiedGroupKFold if is_classifier(model) else GroupKFold)(cv or DEFAULT_FOLDS)
            splits = list(check_cv(cv, y, classifier=is_classifier(model)).split(X, y, groups))
        return cross_validated(model, X, y, weights, splits, self.scoring, self.n_jobs)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        # The parameter `from_` would otherwise pass for something learnt.
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.search != "prune"
        model = getattr(self, "estimator", None)
        for name in ("sparse", "allow_nan", "string"):
            takes_it = not hasattr(model, "__sklearn_tags__") or getattr(get_tags(model).input_tags, name)
            setattr(tags.input_tags, name, takes_it)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


# scikit-learn finds an estimator's parameters in this signature.
Selector.__init__.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
        Parameter("search", Parameter.POSITIONAL_OR_KEYWORD, default="forward"),
        *(Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in DEFAULTS.items()),
    ]
)


def _are_few_copies(weights: NDArray[Any]) -> bool:
    return bool((weights % 1 == 0).all() and weights.mean() <= MOST_COPIES)


def _survival(y: Any) -> tuple[Any, Any]:
    """The events, if `y` has them beside its times as in scikit-survival, and the target."""
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or [])
    return (y[fields[0]], y[fields[1]]) if len(fields) == 2 else (None, y)


def _fold_numbers(splits: list[Split], n_rows: int) -> NDArray[np.int64]:
    tested = np.concatenate([np.asarray(test) for _, test in splits])
    if not np.array_equal(np.sort(tested), np.arange(n_rows)) or any(len(a) + len(b) != n_rows for a, b in splits):
        raise ValueError("each row must be tested once and train every other fold; for rows in order, use `time`")
    folds = np.empty(n_rows, np.int64)
    folds[tested] = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    return folds
