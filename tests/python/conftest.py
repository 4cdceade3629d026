import json
import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

# Without this, scikit-learn skips one of its estimator checks.
os.environ["SCIPY_ARRAY_API"] = "1"

ROOT = Path(__file__).resolve().parents[2]
CHURN = ROOT / "fixtures" / "churn.csv"
HOUSES = ROOT / "fixtures" / "houses.csv"
# fixtures/make.py draws the target from exactly these.
CHURN_CAUSES = {"contract", "support_calls", "tenure_months", "monthly_fee", "autopay"}
FSEL = Path(sysconfig.get_path("scripts")) / "fsel"


def run_fsel(*arguments, **more):
    return subprocess.run([FSEL, *map(str, arguments)], capture_output=True, text=True, check=False, **more)


def command_result(*arguments):
    run = run_fsel(*arguments)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def without_source(result):
    """A result's fields, but for those that name its file."""
    fields = result if isinstance(result, dict) else result.to_dict()
    return {**fields, "command": None, "settings": {**fields["settings"], "table": None}}


@pytest.fixture
def planted():
    """Eight columns and a number, on which column 5 has the largest effect, then column 2, and no other any."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 8))
    return x, 3 * x[:, 5] + 2 * x[:, 2] + rng.normal(scale=0.3, size=400)
