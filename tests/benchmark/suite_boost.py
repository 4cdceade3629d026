"""One fit of boosted trees beside XGBoost and LightGBM, in CPU seconds on one thread."""

import json
import resource
import subprocess
import sys
from pathlib import Path

from bench import Bench
from markdown import Table, duration, times, verdict
from process import once
from tables import HERE, ROOT, Shape

MIXED = ROOT.parent / "shared" / "data" / "mixed"
MIXED_NAMES = """credit_default bankruptcy_polish readmission insurance_caravan crash_injury digits_mfeat loan_interest
home_value_acs birth_weight melting_point hotel_rates gas_sensors"""
# Two thirds of its rows train.
TALL = Shape(300_000, 50)
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
GOAL = 2
# A peer's loss counts as the same up to this factor, since another draw of the rows moves it by more.
SAME_LOSS = 1.005


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(out: Table, name: str, table: Path, shuffled: Path) -> None:
    peers = once([sys.executable, HERE / "boost_peers.py", table, shuffled], env=ONE_THREAD)
    if not peers.ok:
        out.failure(name, f"peer {peers.problem}")
        return
    found = json.loads(peers.stdout)
    program = ROOT / "target" / "release" / "examples" / "boost_fit"
    before = cpu_of_children()
    own = once([program, shuffled, str(found["training_rows"]), found["task"]], env=ONE_THREAD)
    seconds = cpu_of_children() - before
    if not own.ok:
        out.failure(name, own.problem)
        return
    explained = float(own.stdout)
    # The fastest peer that does as well, or else the one that comes nearest.
    as_good = [fit for fit in found["fits"] if 1 - fit["explained"] <= (1 - explained) * SAME_LOSS]
    peer = min(as_good, key=lambda fit: fit["seconds"]) if as_good else max(found["fits"], key=lambda f: f["explained"])
    ratio = peer["seconds"] / seconds
    theirs = (peer["peer"], f"{peer['explained']:.3f}", duration(peer["seconds"]))
    out.row(name, f"{explained:.3f}", duration(seconds), *theirs, times(ratio), verdict(ratio >= GOAL))


def run(bench: Bench) -> None:
    subprocess.run(["cargo", "build", "--release", "--example", "boost_fit"], cwd=ROOT, check=True)
    out = Table("One fit of boosted trees", "table", "D²", "time", "peer", "its D²", "its time", "ratio", "result")
    shuffled = bench.scratch / "shuffled.parquet"
    if bench.wants("tall"):
        compare(out, "tall", bench.table(TALL, "parquet"), shuffled)
    for name in filter(bench.wants, MIXED_NAMES.split()):
        if (table := MIXED / f"{name}.parquet").exists():
            compare(out, name, table, shuffled)
        else:
            out.failure(name, "not measured: the table is not part of this repository")
