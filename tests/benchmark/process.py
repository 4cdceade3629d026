"""Wall time and peak memory of a child process.

Linux counts the parent's memory at the fork towards a child's peak. So the driver imports no numeric library and
leaves tables and peers to other processes, and peaks never read below its own size of about 20 MB.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

BAD_USAGE = 2
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    status: int
    timed_out: bool
    stdout: str
    stderr: str
    cpu: float

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def problem(self) -> str:
        """Why there is no time to report; empty after a success."""
        if self.ok:
            return ""
        if self.timed_out:
            return f"timed out after {self.seconds:.0f} s"
        kind = "refused" if self.status == BAD_USAGE else f"failed ({self.status})"
        lines = self.stderr.strip().splitlines() or ["no message"]
        # A Python traceback ends with its message; other errors start with theirs.
        message = lines[-1] if "Traceback" in self.stderr else lines[0]
        return f"{kind}: {message[:160]}"


def once(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    stdin: Path | None = None,
    timeout: float = 3600,
) -> Run:
    with ExitStack() as stack:
        out = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        err = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        # A real pipe, because a redirected file could still be mapped or read twice.
        feeder = stack.enter_context(subprocess.Popen(["cat", stdin], stdout=subprocess.PIPE)) if stdin else None
        source = feeder.stdout if feeder else subprocess.DEVNULL
        environment = {**os.environ, **(env or {})}
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=out, stderr=err, env=environment)
        watchdog = threading.Timer(timeout, child.kill)
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        megabytes = usage.ru_maxrss * RSS_UNIT / 1e6
        cpu = usage.ru_utime + usage.ru_stime
        return Run(seconds, megabytes, child.returncode, seconds >= timeout, out.read(), err.read(), cpu)


def best_of(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    stdin: Path | None = None,
    timeout: float = 3600,
    repeats: int = 5,
    budget: float = 5,
) -> Run:
    """The fastest of up to `repeats` runs, or the first failure. No run starts once `budget` seconds are spent."""
    runs: list[Run] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < budget:
        runs.append(once(command, env=env, stdin=stdin, timeout=timeout))
        if not runs[-1].ok:
            return runs[-1]
    return min(runs, key=lambda run: run.seconds)
