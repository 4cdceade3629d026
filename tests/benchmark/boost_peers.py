"""One fit of each boosting library: boost_peers.py TABLE OUT prints a JSON object of seconds and held-out D².

The table's last column is the target, and text makes it classes. Its rows are shuffled and written to OUT. The first
two thirds train, of which every fifth row stops the boosting. Reading the table is not charged to a peer.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from numpy.typing import NDArray

MOST_ROUNDS = 500
PATIENCE = 10
# Settings that people use, from the libraries' defaults to hasty ones: the learning rate, and the share of columns.
SETTINGS = ((0.1, 1.0), (0.15, 0.4), (0.3, 0.4))

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    x: pd.DataFrame
    y: Numbers
    n_classes: int
    learns: NDArray[np.bool_]
    stops: NDArray[np.bool_]
    tests: NDArray[np.bool_]

    def loss(self, predicted: Numbers) -> float:
        y = self.y[self.tests]
        if not self.n_classes:
            return float(np.mean((predicted - y) ** 2))
        chances = predicted if predicted.ndim == 2 else np.c_[1 - predicted, predicted]
        return float(-np.mean(np.log(chances[np.arange(len(y)), y.astype(int)].clip(1e-9))))

    def explained(self, predicted: Numbers) -> float:
        known = self.y[~self.tests]
        counts = np.bincount(known.astype(int), minlength=self.n_classes) + 0.5 if self.n_classes else None
        constant = known.mean() if counts is None else counts / counts.sum()
        return 1 - self.loss(predicted) / self.loss(np.array([constant] * int(self.tests.sum())))


def problem_of(table: pd.DataFrame) -> Problem:
    x, target = table.iloc[:, :-1], table.iloc[:, -1]
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    x = x.set_axis([f"c{column}" for column in range(x.shape[1])], axis=1)
    is_numeric = pd.api.types.is_numeric_dtype(target) and target.nunique() > 2
    y = target.to_numpy(float) if is_numeric else pd.factorize(target)[0].astype(float)
    rows = np.arange(len(table))
    tests = rows >= len(table) * 2 // 3
    stops = ~tests & (rows % 5 == 0)
    return Problem(x, y, 0 if is_numeric else target.nunique(), ~tests & ~stops, stops, tests)


def fit_lightgbm(problem: Problem, rate: float, share: float) -> Numbers:
    x, y, classes = problem.x, problem.y, problem.n_classes
    objective = {0: "l2", 2: "binary"}.get(classes, "multiclass")
    settings = {"objective": objective, "num_class": classes if classes > 2 else 1, "learning_rate": rate}
    settings |= {"feature_fraction": share, "max_bin": 63, "lambda_l2": 5, "num_threads": 1, "verbose": -1}
    training = lightgbm.Dataset(x[problem.learns], y[problem.learns])
    stopping = training.create_valid(x[problem.stops], y[problem.stops])
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    model = lightgbm.train(settings, training, MOST_ROUNDS, valid_sets=[stopping], callbacks=[stop])
    return np.asarray(model.predict(x[problem.tests], num_threads=1))


def fit_xgboost(problem: Problem, rate: float, share: float) -> Numbers:
    x, y, classes = problem.x, problem.y, problem.n_classes
    objective = {0: "reg:squarederror", 2: "binary:logistic"}.get(classes, "multi:softprob")
    settings = {"objective": objective, "num_class": classes if classes > 2 else 0, "eta": rate}
    settings |= {"colsample_bytree": share, "max_bin": 64, "max_depth": 5, "lambda": 5, "nthread": 1}
    training, stopping = (
        xgboost.DMatrix(x[rows], y[rows], enable_categorical=True, nthread=1)
        for rows in (problem.learns, problem.stops)
    )
    evals = [(stopping, "stopping")]
    model = xgboost.train(
        settings, training, MOST_ROUNDS, evals=evals, early_stopping_rounds=PATIENCE, verbose_eval=False
    )
    tested = xgboost.DMatrix(x[problem.tests], enable_categorical=True, nthread=1)
    return np.asarray(model.predict(tested, iteration_range=(0, model.best_iteration + 1)))


PEERS: dict[str, Callable[[Problem, float, float], Numbers]] = {"LightGBM": fit_lightgbm, "XGBoost": fit_xgboost}


def main() -> None:
    table = pd.read_parquet(sys.argv[1]).sample(frac=1, random_state=0)
    table.to_parquet(sys.argv[2], index=False)
    problem, fits = problem_of(table), []
    for name, fit in PEERS.items():
        for rate, share in SETTINGS:
            start = time.process_time()
            predicted = fit(problem, rate, share)
            seconds = time.process_time() - start
            fits.append({"peer": f"{name} at {rate}", "seconds": seconds, "explained": problem.explained(predicted)})
    task = "classification" if problem.n_classes else "regression"
    print(json.dumps({"training_rows": int((~problem.tests).sum()), "task": task, "fits": fits}))


if __name__ == "__main__":
    main()
