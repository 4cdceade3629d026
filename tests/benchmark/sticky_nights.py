"""How often `--sticky` changes a selection when nothing drifts: sticky_nights.py NIGHTS TABLE...

Each night is a new random sample of the same table. A changed selection goes into production, as in the cron recipe.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

ROWS = 3000
CHANGED = 3


def count(path: Path, nights: int, scratch: Path) -> tuple[int, int]:
    """The nights with another selection, and those with an alarm."""
    table = pl.read_parquet(path)
    sample, production = scratch / "sample.parquet", scratch / "production.json"
    changes = alarms = 0
    for night in range(nights + 1):
        table.sample(min(ROWS, table.height // 2), seed=night).write_parquet(sample)
        against = ["--against", str(production), "--sticky"] if night else []
        run = subprocess.run(["fsel", "forward", "-q", str(sample), *against], capture_output=True, check=False)
        if run.returncode not in (0, CHANGED):
            sys.exit(run.stderr.decode())
        if night:
            changes += json.loads(run.stdout)["selected"] != json.loads(production.read_bytes())["selected"]
            alarms += run.returncode == CHANGED
            sys.stderr.write(run.stderr.decode())
        if not night or run.returncode == CHANGED:
            production.write_bytes(run.stdout)
    return changes, alarms


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:]:
            changes, alarms = count(Path(name), int(sys.argv[1]), Path(folder))
            print(f"{Path(name).stem}: {changes} changes and {alarms} alarms in {sys.argv[1]} nights", flush=True)
