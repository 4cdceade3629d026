"""The CPU seconds of `fsel explain` beside those of the `fsel forward` that it explains: explain_times.py TABLE..."""

import subprocess
import sys
import tempfile
from pathlib import Path

from markdown import Table, duration, verdict
from suite_boost import cpu_of_children


def seconds(*arguments: str) -> float:
    before = cpu_of_children()
    subprocess.run(["fsel", *arguments, "-q", "--threads", "1"], check=True, stdout=subprocess.DEVNULL)
    return cpu_of_children() - before


if __name__ == "__main__":
    out = Table("Explaining a selection", "table", "forward", "explain", "share", "result")
    with tempfile.TemporaryDirectory() as folder:
        for table in sys.argv[1:]:
            selecting = seconds("forward", table, "-o", f"{folder}/pick.json")
            explaining = seconds("explain", f"{folder}/pick.json", table)
            share = f"{explaining / selecting:.2f}"
            out.row(
                Path(table).name, duration(selecting), duration(explaining), share, verdict(explaining <= selecting)
            )
