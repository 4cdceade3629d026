"""How much a selection changes from one night to the next, as a table gains 1% of its rows each night."""

import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import mean

import polars as pl

NIGHTS = 4
MOST_ROWS = 20_000


def overlap(path: Path) -> float:
    """The mean share of two consecutive selections' columns that both have (Dice's coefficient)."""
    table = pl.read_parquet(path)
    table = table.sample(min(table.height, MOST_ROWS), shuffle=True, seed=0)
    selections: list[set[str]] = []
    with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
        for night in range(NIGHTS):
            table.head(round(table.height / 1.01 ** (NIGHTS - 1 - night))).write_parquet(file.name)
            selections.append(
                set(json.loads(subprocess.check_output(["fsel", "forward", "-q", file.name]))["selected"])
            )
    print(path.stem, [len(selection) for selection in selections], file=sys.stderr)
    return mean(2 * len(old & new) / (len(old) + len(new)) if old or new else 1.0 for old, new in pairwise(selections))


if __name__ == "__main__":
    overlaps = {Path(name).stem: overlap(Path(name)) for name in sys.argv[1:]}
    for name, value in [*overlaps.items(), ("mean", mean(overlaps.values()))]:
        print(f"{name} {value:.2f}")
