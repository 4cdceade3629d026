"""Sparse tables from libsvm: `rank -c chi2` beside scikit-learn, and the memory of a million columns."""

import sys
from pathlib import Path

from bench import Bench
from markdown import Table, duration, times, verdict
from process import once
from suite_boost import cpu_of_children
from tables import HERE

PEER = HERE / "sparse_peer.py"
ROWS = 100_000
CAUSES = {f"column_{number}" for number in range(1, 21)}
RATIO_GOAL = 5
MEGABYTES_GOAL = 1000
COMMANDS = ["forward", "forward -c cmim", "forward -c jmi -k 20", "lasso", "rank -k 20", "rank -c anova -k 20"]


def written(bench: Bench, n_columns: int, spread: str) -> Path:
    path = bench.scratch / f"{n_columns}-{spread}.libsvm"
    if not path.exists():
        made = once([sys.executable, PEER, "write", path, str(ROWS), str(n_columns), str(bench.seed), spread])
        if not made.ok:
            sys.exit(f"benchmark: {made.problem}")
    return path


def compare(bench: Bench, out: Table, name: str, table: Path) -> None:
    peer, before = once([sys.executable, PEER, "rank", table]), cpu_of_children()
    own = bench.fsel(["rank", table, "-c", "chi2", "-k", "20", "--format", "names"], repeats=1)
    if not (peer.ok and own.ok):
        out.failure(name, peer.problem or own.problem)
        return
    wall, cpu = map(float, peer.stdout.split())
    ratios = (times(wall / own.seconds), times(cpu / (cpu_of_children() - before)))
    out.row(name, duration(wall), duration(own.seconds), *ratios, verdict(wall / own.seconds >= RATIO_GOAL))


def measure(bench: Bench, out: Table, name: str, arguments: list[str | Path]) -> None:
    before = cpu_of_children()
    own = bench.fsel([*arguments, "--format", "names"], repeats=1)
    if not own.ok:
        out.failure(name, own.problem)
        return
    selected = set(own.stdout.split())
    counts = (str(len(selected)), str(len(selected & CAUSES)))
    cost = (duration(cpu_of_children() - before), f"{own.megabytes:.0f}")
    out.row(name, *cost, *counts, verdict(own.megabytes < MEGABYTES_GOAL))


def run(bench: Bench) -> None:
    out = Table("rank -c chi2", "columns", "scikit-learn", "fsel", "ratio", "by CPU time", "result")
    for n_columns, spread in [(10_000, "words"), (100_000, "words"), (1_000_000, "words"), (1_000_000, "even")]:
        if bench.wants(name := f"chi2 {n_columns:,} {spread}"):
            compare(bench, out, name, written(bench, n_columns, spread))
    out = Table("A million columns", "job", "CPU time", "peak MB", "selected", "causes among them", "result")
    for spread in ["words", "even"]:
        for command in COMMANDS:
            if bench.wants(name := f"{command}, {spread}"):
                measure(bench, out, name, [*command.split(), written(bench, 1_000_000, spread)])
