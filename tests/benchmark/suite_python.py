"""The Python package: a call beside the command, and a pipeline beside scikit-learn's selectors."""

import json
import sys
from typing import Any

from bench import Bench
from markdown import Table, duration, times, verdict
from process import once
from suite_boost import ONE_THREAD
from tables import HERE, STANDARD, Shape

GOAL = 20
SMALL_GOAL_SECONDS = 0.010
# By job of python_jobs.py: the peer, fsel's options, and the table.
PIPELINES = {
    "filter": ("SelectKBest(mutual_info_classif)", "rank, mi", Shape(5_000, 200)),
    "elimination": ("RFECV(RidgeClassifier())", "backward, r2", Shape(5_000, 200)),
    "weights": ("RFECV(RidgeClassifier())", "backward, ridge, step=0.001", Shape(5_000, 200)),
    "sequential": ("SequentialFeatureSelector(LDA)", "forward, lda", Shape(2_000, 100)),
    "model": ("SequentialFeatureSelector(LDA)", "forward, estimator=LDA", Shape(2_000, 100)),
}


def timed(bench: Bench, out: Table, name: str, job: str, shape: Shape) -> Any:
    # On such small fits, BLAS's threads mostly wait for each other, which would slow the peers and flatter fsel.
    env = None if job == "frames" else ONE_THREAD
    command = [sys.executable, str(HERE / "python_jobs.py"), job, str(bench.table(shape, "parquet"))]
    run = once(command, env=env, timeout=bench.timeout)
    if not run.ok:
        out.failure(name, run.problem)
        return None
    return json.loads(run.stdout)


def calls(bench: Bench) -> None:
    out = Table("A call beside the command on Parquet", "table", "command", "pandas", "polars", "NumPy", "result")
    for name in filter(bench.wants, ["small", "tall", "square", "wide"]):
        command = bench.fsel(["forward", bench.table(STANDARD[name], "parquet"), "-c", "cmim", "-k", "10"])
        if not command.ok:
            out.failure(name, command.problem)
        elif found := timed(bench, out, name, "frames", STANDARD[name]):
            goal = min(command.seconds, SMALL_GOAL_SECONDS) if name == "small" else command.seconds
            cells = [f"{duration(call['seconds'])} (CPU {duration(call['cpu'])})" for call in found.values()]
            is_met = all(call["seconds"] <= goal for call in found.values())
            out.row(name, f"{duration(command.seconds)} (CPU {duration(command.cpu)})", *cells, verdict(is_met))


def pipelines(bench: Bench) -> None:
    headings = ("peer", "fsel", "table", "its time", "fsel's", "ratio", "accuracy (columns), peer / fsel", "result")
    out = Table("Fitting a pipeline, in CPU time on one thread", *headings)
    for job in filter(bench.wants, PIPELINES):
        name, options, shape = PIPELINES[job]
        if found := timed(bench, out, name, job, shape):
            own, peer = found
            ratio = peer["cpu"] / own["cpu"]
            quality = " / ".join(f"{fit['accuracy']:.3f} ({fit['size']})" for fit in (peer, own))
            # With the user's own model, the time is that model's.
            result = "no goal" if job == "model" else verdict(ratio >= GOAL)
            out.row(
                name, options, shape.size, duration(peer["cpu"]), duration(own["cpu"]), times(ratio), quality, result
            )


def run(bench: Bench) -> None:
    calls(bench)
    pipelines(bench)
