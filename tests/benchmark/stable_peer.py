"""`fsel stable` beside the lasso of the ipss package, with effects planted among real genes.

stable_peer.py rates FOLDER DRAWS   the realised false discovery rate and the true columns found, on the tables in FOLDER
stable_peer.py speed                CPU seconds on one thread at 500 x 5,000; fsel's include reading the CSV file

ipss takes seconds a draw, so its q-values are kept in target/benchmark/ipss. It has no survival target.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markdown import Table, duration, times
from suite_boost import cpu_of_children
from tables import ROOT

Floats = NDArray[np.float64]

RATES = (0.05, 0.1, 0.2)
CACHE = ROOT / "target" / "benchmark" / "ipss"
TRUE_COLUMNS = 4
# The variance of the signal over that of the noise.
STRENGTH = 4
FIRST_SEED = 1000


def plant(x: Floats, kind: str, n_true: int, random: np.random.Generator) -> tuple[dict[str, Floats], set[int]]:
    """The target's columns, and the true columns of `x`."""
    true = random.choice(x.shape[1], n_true, replace=False)
    signal = x[:, true] @ random.choice([-1, 1], n_true)
    signal *= STRENGTH**0.5 / signal.std()
    y = signal + random.normal(size=len(x))
    target = {"y": y}
    if kind == "classes":
        target = {"y": (y > np.median(y)).astype(float)}
    elif kind == "survival":
        death = random.exponential(np.exp(-signal))
        leaving = random.exponential(5, len(x))
        target = {"y": np.minimum(death, leaving), "event": (death < leaving).astype(float)}
    return target, set(true.tolist())


def own_q_values(x: Floats, target: dict[str, Floats]) -> tuple[Floats, float]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        pl.from_numpy(x.round(5), orient="row").with_columns(**target).write_csv(file.name)
        options = ["--event", "event"] if "event" in target else []
        before = cpu_of_children()
        result = subprocess.check_output(["fsel", "stable", file.name, "-t", "y", "-q", "--threads", "1", *options])
        seconds = cpu_of_children() - before
    q_values = np.ones(x.shape[1])
    for step in json.loads(result)["steps"]:
        q_values[int(step["feature"].removeprefix("column_"))] = step["q_value"]
    return q_values, seconds


def peer_q_values(x: Floats, y: Floats) -> Floats:
    from ipss import ipss

    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        found = ipss(x, y, selector="l1")["q_values"]
    return np.array([found[column] for column in range(x.shape[1])], dtype=float)


def summary(draws: list[tuple[Floats, set[int]]], rate: float) -> tuple[float, float]:
    """The mean share of false picks, and the mean number of true ones."""
    picks = [(set(np.flatnonzero(q_values <= rate).tolist()), true) for q_values, true in draws]
    false = np.mean([len(picked - true) / max(len(picked), 1) for picked, true in picks])
    return float(false), float(np.mean([len(picked & true) for picked, true in picks]))


def rates(folder: Path, n_draws: int) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    out = Table("False share / true columns found", "table", "columns", "target", "tool", *(f"Q = {q}" for q in RATES))
    for name, width in product(["prostate_ge", "leukemia"], [300, 2000]):
        genes = pl.read_csv(folder / f"{name}.csv.gz", infer_schema_length=None).to_numpy()[:, :-1].astype(float)
        genes = genes[:, genes.std(axis=0) > 0]
        for kind in ["numbers", "classes", "survival"]:
            draws: dict[str, list[tuple[Floats, set[int]]]] = {"fsel": [], "ipss": []}
            for seed in range(FIRST_SEED, FIRST_SEED + n_draws):
                random = np.random.default_rng(seed)
                x = genes[:, random.permutation(genes.shape[1])[:width]]
                x = (x - x.mean(axis=0)) / x.std(axis=0)
                target, true = plant(x, kind, TRUE_COLUMNS, random)
                draws["fsel"].append((own_q_values(x, target)[0], true))
                if kind != "survival":
                    if not (kept := CACHE / f"{name}-{width}-{kind}-{seed}.npy").exists():
                        np.save(kept, peer_q_values(x, target["y"]))
                    draws["ipss"].append((np.load(kept), true))
            for tool, found in draws.items():
                if found:
                    cells = [f"{false:.2f} / {true:.1f}" for false, true in (summary(found, rate) for rate in RATES)]
                    out.row(name, str(width), kind, tool, *cells)


def speed() -> None:
    out = Table("500 × 5,000, ten true columns", "target", "fsel", "found", "ipss", "found", "ratio")
    for kind in ["numbers", "classes"]:
        random = np.random.default_rng(FIRST_SEED)
        x = random.normal(size=(500, 5000))
        target, true = plant(x, kind, 10, random)
        own, seconds = own_q_values(x, target)
        peer_q_values(x[:50, :20], target["y"][:50])
        start = time.process_time()
        peer = peer_q_values(x, target["y"])
        peer_seconds = time.process_time() - start
        found = ["{:.2f} / {:.0f}".format(*summary([(q_values, true)], 0.1)) for q_values in (own, peer)]
        out.row(kind, duration(seconds), found[0], duration(peer_seconds), found[1], times(peer_seconds / seconds))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["rates", folder, draws]:
            rates(Path(folder), int(draws))
        case ["speed"]:
            speed()
        case _:
            sys.exit(__doc__)
