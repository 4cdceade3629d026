"""Times scikit-survival on a table of numbers with `time` and `event`, which it makes if the file is not there.

usage: survival_peers.py rank|lasso TABLE

It prints CPU seconds, without reading or encoding. The lasso's folds are fitted and not scored, to the peer's gain.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

ROWS, COLUMNS, CAUSES = 2000, 500, 10


def generate(path: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, COLUMNS)) + 0.5 * rng.normal(size=(ROWS, 1))
    deaths = rng.exponential(np.exp(-x[:, :CAUSES] @ np.linspace(-0.5, 0.5, CAUSES)))
    ends = rng.exponential(2, ROWS)
    table = pd.DataFrame(x).add_prefix("x").assign(time=np.ceil(100 * np.minimum(deaths, ends)), event=deaths < ends)
    table.to_parquet(path, index=False)


def main() -> None:
    job, path = sys.argv[1], Path(sys.argv[2])
    if not path.exists():
        generate(path)
    table = pd.read_parquet(path)
    outcome = Surv.from_arrays(table.pop("event").astype(bool), table.pop("time"))
    numbers = pd.get_dummies(table, drop_first=True).astype(float)
    x = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    start = time.process_time()
    if job == "rank":
        for column in range(x.shape[1]):
            CoxPHSurvivalAnalysis(alpha=1e-4).fit(x[:, [column]], outcome)
    else:
        alphas = CoxnetSurvivalAnalysis(l1_ratio=1, alpha_min_ratio=0.01).fit(x, outcome).alphas_
        for training, _ in KFold(5, shuffle=True, random_state=0).split(x):
            CoxnetSurvivalAnalysis(l1_ratio=1, alphas=alphas).fit(x[training], outcome[training])
    print(time.process_time() - start)


if __name__ == "__main__":
    main()
