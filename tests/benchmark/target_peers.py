"""What the chosen columns are worth on unseen rows, for weights, counts, amounts, survival and several targets.

usage: target_peers.py FOLDER NAME FSEL_COMMAND...

It prints JSON: for 5 and 10 columns, the score of fsel's columns and of the usual tool's, averaged over three folds.
That tool is LightGBM's gain under the matching objective, or for survival the order of Coxnet's path. The columns are
scored by the D² of LightGBM, or by the C-index of a Cox model.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import log_loss, mean_tweedie_deviance
from sklearn.model_selection import KFold
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

SIZES = [5, 10]
FOLDS = 3
TREES = {"learning_rate": 0.1, "num_leaves": 15, "num_threads": 1, "seed": 0, "deterministic": True, "verbose": -1}
remembered = Memory(Path(tempfile.gettempdir()) / "fsel-target-peers", verbose=0).cache


@dataclass(frozen=True)
class Job:
    target: str
    objective: str
    option: str = ""
    column: str = ""

    def arguments(self) -> list[str]:
        task = ["--task", "count"] if self.objective == "tweedie" else []
        return ["--target", self.target, *task, *([self.option, self.column] if self.option else [])]


JOBS = {
    "diabetes_nhanes": Job("Diabetes", "binary", "--weight", "WTMEC2YR"),
    "mine_injuries": Job("NUM_INJURIES", "poisson", "--exposure", "EMP_HRS_TOTAL"),
    "motor_claims": Job("claim_amount", "tweedie"),
    "survival_support": Job("time", "cox", "--event", "event"),
    "survival_smart": Job("time", "cox", "--event", "event"),
    "multilabel_yeast": Job("label_*", "binary"),
}


class Split:
    def __init__(self, path: Path, fold: int) -> None:
        self.job, self.table = JOBS[path.stem], pd.read_parquet(path)
        self.targets = [name for name in map(str, self.table) if Path(name).match(self.job.target)]
        x = self.table.drop(columns=[*self.targets, self.job.column], errors="ignore")
        self.x = x.astype({name: "category" for name in x.select_dtypes(exclude="number")})
        self.training, self.test = list(KFold(FOLDS, shuffle=True, random_state=0).split(x))[fold]

    def given(self, option: str) -> Any:
        return self.table[self.job.column].to_numpy(float) if self.job.option == option else np.ones(len(self.table))

    def boost(self, columns: list[str], target: str) -> tuple[Any, float, float]:
        """Each column's gain, and the test rows' loss with the columns and with none."""
        x, objective = self.x[columns].set_axis(range(len(columns)), axis=1), self.job.objective
        y: Any = (
            pd.factorize(self.table[target], sort=True)[0]
            if objective == "binary"
            else self.table[target].to_numpy(float)
        )
        # A rate weighted by its exposure has the deviance of a count with an offset.
        weights, y = self.given("--weight") * self.given("--exposure"), y / self.given("--exposure")
        weights, stops = weights / weights.mean(), np.arange(len(self.training)) % 5 == 0
        fitted, stopping = (
            lightgbm.Dataset(x.iloc[rows], y[rows], weight=weights[rows])
            for rows in (self.training[~stops], self.training[stops])
        )
        patience = lightgbm.early_stopping(20, verbose=False)
        model = lightgbm.train(TREES | {"objective": objective}, fitted, 500, [stopping], callbacks=[patience])

        def loss(predicted: Any) -> float:
            truth, weight = y[self.test], weights[self.test]
            if objective == "binary":
                return float(log_loss(truth, predicted, sample_weight=weight, labels=[0, 1]))
            power = 1 if objective == "poisson" else 1.5
            return float(mean_tweedie_deviance(truth, predicted, sample_weight=weight, power=power))

        constant = np.full(len(self.test), np.average(y[self.training], weights=weights[self.training]))
        return model.feature_importance("gain"), loss(model.predict(x.iloc[self.test], num_threads=1)), loss(constant)

    def cox(self, columns: list[str]) -> tuple[Any, list[str], Any]:
        """Standardised numbers with gaps filled, the column that each comes from, and the outcomes."""
        blocks = [pd.get_dummies(self.x[[name]], drop_first=True).astype(float) for name in columns]
        x = pd.concat(blocks, axis=1)
        x = ((x - x.iloc[self.training].mean()) / x.iloc[self.training].std()).fillna(0).to_numpy()
        sources = [name for name, block in zip(columns, blocks, strict=True) for _ in block]
        return x, sources, Surv.from_arrays(self.table.event.astype(bool), self.table.time)


@remembered  # type: ignore[untyped-decorator]
def peer_order(path: Path, fold: int) -> list[str]:
    split = Split(path, fold)
    columns = list(map(str, split.x))
    if split.job.objective != "cox":
        gains = sum(split.boost(columns, target)[0] for target in split.targets)
        return [columns[at] for at in np.argsort(-np.asarray(gains), kind="stable")]
    x, sources, outcome = split.cox(columns)
    model = CoxnetSurvivalAnalysis(l1_ratio=1, alpha_min_ratio=0.01).fit(x[split.training], outcome[split.training])
    entries = np.where(model.coef_.any(axis=1), (model.coef_ != 0).argmax(axis=1), len(model.alphas_))
    return list(dict.fromkeys(sources[at] for at in np.argsort(entries, kind="stable")))


@remembered  # type: ignore[untyped-decorator]
def score(path: Path, fold: int, columns: list[str]) -> float:
    split = Split(path, fold)
    if not columns:
        return 0.5 if split.job.objective == "cox" else 0.0
    if split.job.objective != "cox":
        _, losses, constants = zip(*(split.boost(columns, target) for target in split.targets), strict=True)
        return float(1 - sum(losses) / sum(constants))
    x, _, outcome = split.cox(columns)
    model = CoxPHSurvivalAnalysis(alpha=1).fit(x[split.training], outcome[split.training])
    return float(model.score(x[split.test], outcome[split.test]))


def own_order(path: Path, fold: int, command: list[str]) -> list[str]:
    split = Split(path, fold)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "training.parquet"
        split.table.iloc[split.training].to_parquet(file, index=False)
        run = [*command, str(file), *split.job.arguments(), "-k", str(max(SIZES)), "--format", "names", "--quiet"]
        return subprocess.run(run, capture_output=True, text=True, check=True).stdout.splitlines()


def main() -> None:
    path, command = Path(sys.argv[1]) / f"{sys.argv[2]}.parquet", sys.argv[3:]
    orders = {
        "fsel": [own_order(path, fold, command) for fold in range(FOLDS)],
        "peer": [peer_order(path, fold) for fold in range(FOLDS)],
    }

    def mean_score(tool: str, size: int) -> float:
        return round(sum(score(path, fold, sorted(orders[tool][fold][:size])) for fold in range(FOLDS)) / FOLDS, 4)

    print(json.dumps({size: {tool: mean_score(tool, size) for tool in orders} for size in SIZES}))


if __name__ == "__main__":
    main()
