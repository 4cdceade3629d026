"""The `fsel` command that the wheel installs."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version

import fsel
from conftest import CHURN, CHURN_CAUSES, FSEL, command_result, run_fsel


def test_it_runs_the_main_job():
    assert set(command_result("forward", "--criterion", "cmim", CHURN)["selected"]) == CHURN_CAUSES


def test_it_has_the_version_of_the_package():
    assert run_fsel("--version").stdout.split() == ["fsel", version("fsel")] == ["fsel", fsel.__version__]


def test_it_keeps_its_exit_statuses():
    assert run_fsel("rank", "absent.csv").returncode == 1
    assert run_fsel("rank", CHURN, "--target", "absent").returncode == 2
    assert run_fsel("rank", CHURN, "--absent").returncode == 2


def test_it_reads_standard_input_and_any_file_name(tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9.csv")
    odd.write_bytes(CHURN.read_bytes())
    piped = run_fsel("rank", "-", "-k", 3, "--format", "names", input=CHURN.read_text())
    assert piped.stdout.split() == command_result("rank", odd, "-k", 3)["selected"]


def test_ctrl_c_ends_it_while_it_waits_for_input():
    with subprocess.Popen([FSEL, "report", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        # More than a pipe holds, so that the command is reading by the time this is written.
        child.stdin.write(b" " * 1_000_000)
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait(10) == -signal.SIGINT
        assert b"Traceback" not in child.stderr.read()


def test_neither_it_nor_a_call_imports_an_optional_library():
    script = f"""
import sys, fsel.__main__
assert "numpy" not in sys.modules
fsel.select({str(CHURN)!r}, k=1)
print([name for name in ("pandas", "polars", "pyarrow", "scipy", "sklearn") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_only_the_selector_needs_scikit_learn_and_says_so():
    script = "import sys; sys.modules['sklearn'] = None; from fsel import *; select; from fsel import Selector"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "ImportError: fsel.Selector needs scikit-learn" in run.stderr
