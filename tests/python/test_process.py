"""A call shares its process: with threads, signals and forks, and after a failure."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import fsel
from conftest import CHURN, CHURN_CAUSES, ROOT


def output_of(script):
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout.split()


def test_the_interpreter_lock_is_released(tmp_path):
    # The call cannot end until this thread has written all of its input.
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        result = pool.submit(fsel.select, tmp_path / "pipe", criterion="cmim")
        (tmp_path / "pipe").write_bytes(CHURN.read_bytes())
        assert set(result.result(60).selected) == CHURN_CAUSES


def test_calls_on_several_threads_agree(planted):
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda threads: fsel.select(*planted, k=3, threads=threads).to_json(), [1, 2, 3, 4] * 2))
    assert len(found) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_ctrl_c_stops_the_work():
    # Left alone, this search takes hours.
    script = """
import os, signal, threading, time, numpy as np, fsel
count = lambda: len(os.listdir("/proc/self/task"))
x, before = np.random.default_rng(0).normal(size=(2000, 60)), count()
def interrupt():
    while count() < before + 3:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    fsel.select(x, search="anneal", criterion="knn", k=20, evaluations=100_000_000, threads=2)
except KeyboardInterrupt:
    while count() > before:
        time.sleep(0.01)
    print("stopped", fsel.select(x, k=2).stop.size)
"""
    assert output_of(script) == ["stopped", "2"]


def test_ctrl_c_leaves_a_read_that_cannot_stop(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = threading.Event()

    def interrupt():
        with (tmp_path / "pipe").open("w"):
            signal.raise_signal(signal.SIGINT)
            done.wait(60)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        fsel.select(tmp_path / "pipe")
    done.set()


def test_a_function_runs_on_the_callers_thread_and_its_error_is_the_calls(planted):
    def fail(_):
        raise LookupError(threading.get_ident())

    with pytest.raises(LookupError, match=str(threading.get_ident())):
        fsel.select(*planted, exec=fail)


def test_a_forked_process_can_select_too():
    script = f"""
import os, fsel
select = lambda: fsel.inspect({str(ROOT / "fixtures" / "arrow" / "types.parquet")!r}, quiet=True).rows + fsel.select({str(CHURN)!r}, k=2, quiet=True).stop.size
expected = select()
if os.fork() == 0:
    os._exit(select() != expected)
print(os.wait()[1])
"""
    assert output_of(script) == ["0"]


def test_damaged_files_are_errors_and_print_nothing(tmp_path, capfd):
    whole, rng = (ROOT / "fixtures" / "arrow" / "types.parquet").read_bytes(), np.random.default_rng(0)
    n_refused = 0
    for _ in range(300):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(4, len(whole) - 4, 3)] = rng.integers(0, 256, 3)
        damaged.tofile(tmp_path / "damaged.parquet")
        try:
            fsel.inspect(tmp_path / "damaged.parquet", quiet=True, max_memory="200M")
        except (ValueError, MemoryError):
            n_refused += 1
    assert n_refused > 30
    assert capfd.readouterr().err == ""


def test_a_column_that_polars_cannot_hold_is_left_out(planted, capfd):
    x, y = planted
    union = pa.UnionArray.from_sparse(pa.array(np.zeros(400, np.int8)), [pa.array(x[:, 0])])
    result = fsel.select(pa.table({"odd": pa.StructArray.from_arrays([union], ["inner"]), "x": x[:, 5]}), y, k=1)
    assert (result.selected, result.input.excluded[0].feature) == (["x"], "odd")
    assert capfd.readouterr().err == ""
