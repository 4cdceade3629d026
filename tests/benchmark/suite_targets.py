"""Weights, counts, survival and several targets: the chosen columns and the time, beside each field's usual tool."""

import json
import sys
from pathlib import Path

from bench import Bench
from markdown import Table, duration, times, verdict
from process import once
from suite_boost import MIXED, ONE_THREAD, cpu_of_children
from tables import HERE

NAMES = ["diabetes_nhanes", "mine_injuries", "motor_claims", "survival_support", "survival_smart", "multilabel_yeast"]
SURVIVAL_GOALS = {"rank": 100, "rank -c anova": 100, "lasso": 4}


def quality(bench: Bench) -> None:
    out = Table("The chosen columns on unseen rows", "table", "columns", "fsel forward", "the usual tool", "result")
    for name in filter(bench.wants, NAMES):
        run = once([sys.executable, HERE / "target_peers.py", MIXED, name, bench.binary, "forward"], env=ONE_THREAD)
        if not run.ok:
            out.failure(name, run.problem)
            continue
        for size, found in json.loads(run.stdout).items():
            out.row(name, size, f"{found['fsel']:.3f}", f"{found['peer']:.3f}", verdict(found["fsel"] >= found["peer"]))


def speed(bench: Bench, out: Table, table: Path, command: str) -> None:
    peer = once([sys.executable, HERE / "survival_peers.py", command.split()[0], table], env=ONE_THREAD)
    before = cpu_of_children()
    own = once([bench.binary, *command.split(), table, "--target", "time", "--event", "event"], env=ONE_THREAD)
    seconds = cpu_of_children() - before
    if not (peer.ok and own.ok):
        out.failure(f"{command} on {table.stem}", peer.problem or own.problem)
        return
    ratio, goal = float(peer.stdout) / seconds, SURVIVAL_GOALS[command]
    cells = (duration(float(peer.stdout)), duration(seconds), times(ratio), f"{goal}×", verdict(ratio >= goal))
    out.row(f"{command} on {table.stem}", *cells)


def run(bench: Bench) -> None:
    tables = [bench.scratch / "generated.parquet"]
    if MIXED.exists():
        quality(bench)
        tables += sorted(MIXED.glob("survival_*.parquet"))
    else:
        print(f"The real tables were not measured: {MIXED} is not part of this repository.")
    out = Table("Survival, in CPU seconds on one thread", "job", "scikit-survival", "fsel", "ratio", "goal", "result")
    for table in tables:
        for command in SURVIVAL_GOALS:
            if bench.wants(f"{command} on {table.stem}"):
                speed(bench, out, table, command)
