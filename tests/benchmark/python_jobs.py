"""Times calls inside one process, and prints JSON: `python_jobs.py frames TABLE` or `python_jobs.py JOB TABLE`."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import fsel
import pandas as pd
import polars as pl
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFECV, SelectKBest, SequentialFeatureSelector, mutual_info_classif
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

MOST_REPEATS = 20
BUDGET_SECONDS = 3


def pairs() -> dict[str, tuple[Any, Any]]:
    """By job, fsel's selector and scikit-learn's."""
    lda = LinearDiscriminantAnalysis()
    sizing: dict[str, Any] = {"stop": "best", "model": "linear"}
    return {
        "filter": (fsel.Selector("rank", criterion="mi", k=10), SelectKBest(mutual_info_classif, k=10)),
        "elimination": (fsel.Selector("backward", criterion="r2", **sizing), RFECV(RidgeClassifier())),
        "weights": (fsel.Selector("backward", criterion="ridge", step=0.001, **sizing), RFECV(RidgeClassifier())),
        "sequential": (fsel.Selector(criterion="lda", k=10), SequentialFeatureSelector(lda, n_features_to_select=10)),
        "model": (fsel.Selector(estimator=lda, k=2), SequentialFeatureSelector(lda, n_features_to_select=2)),
    }


def fastest(work: Callable[[], object]) -> dict[str, float]:
    """The least wall time and the least CPU time of a few runs."""
    walls: list[float] = []
    cpus: list[float] = []
    while len(walls) < MOST_REPEATS and sum(walls) < BUDGET_SECONDS:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return {"seconds": min(walls), "cpu": min(cpus)}


def frames(path: str) -> dict[str, dict[str, float]]:
    frame = pl.read_parquet(path)
    kinds: dict[str, Callable[[], Any]] = {
        "pandas": frame.to_pandas,
        "polars": lambda: frame,
        "NumPy": lambda: frame.drop("y").with_columns(frame["y"].rank("dense")).to_numpy(order="c"),
    }
    return {kind: fastest(partial(fsel.select, make(), criterion="cmim", k=10)) for kind, make in kinds.items()}


def pipelines(job: str, path: str) -> list[dict[str, float]]:
    table = pd.read_parquet(path)
    x, x_test, y, y_test = train_test_split(table.drop(columns="y"), table["y"], test_size=0.2, random_state=0)
    found = []
    for selector in pairs()[job]:
        pipeline = make_pipeline(clone(selector), LinearDiscriminantAnalysis())
        timing = fastest(partial(pipeline.fit, x, y))
        size = int(pipeline[0].get_support().sum())
        found.append(timing | {"accuracy": pipeline.score(x_test, y_test), "size": size})
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", fsel.FselWarning)
    name, file = sys.argv[1:]
    print(json.dumps(frames(file) if name == "frames" else pipelines(name, file)))
