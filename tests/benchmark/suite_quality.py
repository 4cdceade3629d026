"""How good the chosen columns are, judged by scripts and tables kept outside the repository."""

import os
import re
import sys
from pathlib import Path

from bench import Bench
from markdown import Table, verdict
from process import once
from tables import ROOT

JUDGES = ROOT.parent / "shared" / "yardstick"
MIXED = [
    "credit_default",
    "bankruptcy_polish",
    "readmission",
    "insurance_caravan",
    "crash_injury",
    "digits_mfeat",
    "loan_interest",
    "home_value_acs",
    "birth_weight",
    "melting_point",
    "hotel_rates",
    "gas_sensors",
]

# The least figure in percent, and the most columns on average.
SKILL_GOALS = {
    "fsel forward -k 5": (93.5, 5),
    "fsel forward -k 10": (100.0, 10),
    "fsel forward": (100.5, 20),
    "fsel auto -k 5": (94.5, 5),
    "fsel auto -k 10": (101.0, 10),
    "fsel auto": (101.5, 20),
}
ACCURACY_GOALS = {
    "fsel forward -k 5": (85.0, 5),
    "fsel forward -k 15": (88.2, 15),
    "fsel forward": (88.0, 18),
    "fsel auto -k 5": (85.5, 5),
    "fsel auto -k 15": (88.7, 15),
    "fsel auto": (88.5, 18),
}


def judged(bench: Bench, out: Table, script: Path, *arguments: str) -> str | None:
    """What a judge prints. Its figures for each table go to stderr, so that stdout stays Markdown."""
    env = {"PATH": f"{bench.scratch}{os.pathsep}{os.environ['PATH']}"}
    outcome = once([sys.executable, script, *arguments], env=env)
    if not outcome.ok:
        out.failure(arguments[0], outcome.problem)
        return None
    print(outcome.stdout, file=sys.stderr)
    return outcome.stdout


def against_goals(bench: Bench, title: str, script: str, goals: dict[str, tuple[float, int]]) -> None:
    out = Table(title, "selector", "figure", "columns", "goal", "result")
    for selector in filter(bench.wants, goals):
        if text := judged(bench, out, JUDGES / script, selector):
            means = [word for line in text.splitlines() if line.startswith("mean") for word in line.split()[1:]]
            figure, columns = map(float, means[:2])
            least, most = goals[selector]
            met = figure >= least and columns <= most
            out.row(selector, f"{figure}%", str(columns), f"≥ {least}% with ≤ {most} columns", verdict(met))


def run(bench: Bench) -> None:
    if not JUDGES.exists():
        print(f"Quality was not measured: it needs {JUDGES} and its tables, which are not part of this repository.")
        return
    # The judges call `fsel` by name, whatever the binary under test is called.
    (bench.scratch / "fsel").symlink_to(bench.binary)
    against_goals(bench, "LightGBM's skill that is kept on mixed tables", "boosted.py", SKILL_GOALS)
    against_goals(bench, "Accuracy on classic tables", "quality.py", ACCURACY_GOALS)

    out = Table("Traps and nights", "job", "figure", "goal", "result")
    for selector in filter(bench.wants, ["fsel forward", "fsel auto"]):
        if text := judged(bench, out, JUDGES / "traps.py", selector):
            right = [int(count) for count in re.findall(r"(\d+) of 10 right", text)]
            out.row(
                f"traps, {selector}", f"{sum(right)} of {10 * len(right)}", "9 of 10 each", verdict(min(right) >= 9)
            )
    tables = [str(JUDGES.parent / "data" / "mixed" / f"{name}.parquet") for name in MIXED]
    if bench.wants("nights") and (text := judged(bench, out, Path(__file__).with_name("nights.py"), *tables)):
        overlap = float(text.split()[-1])
        out.row("overlap from night to night", str(overlap), "0.9", verdict(overlap >= 0.9))
