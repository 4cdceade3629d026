"""Times fsel against other tools, against the cost of reading its input, and at scale.

  peers    each speed goal, as a ratio to the fastest tool for the same job (default)
  sweep    every command and criterion on many kinds of table, beside the time to read the file
  scale    peak memory, growth with rows and columns, and the gain from a second thread
  boost    one fit of boosted trees, beside XGBoost and LightGBM at the same held-out loss
  sparse   libsvm files beside scikit-learn, and the memory of a million columns
  python   a call on a frame beside the command, and a pipeline beside scikit-learn's selectors
  targets  weights, counts, survival and several targets, beside LightGBM and scikit-survival
  quality  accuracy of the chosen columns on held-out rows of public tables

Set FSEL to time a given binary and skip the build. Tables are cached in target/benchmark/tables.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import suite_boost
import suite_peers
import suite_python
import suite_quality
import suite_scale
import suite_sparse
import suite_sweep
import suite_targets
from bench import Bench

SUITES = {
    "peers": suite_peers.run,
    "sweep": suite_sweep.run,
    "scale": suite_scale.run,
    "boost": suite_boost.run,
    "sparse": suite_sparse.run,
    "python": suite_python.run,
    "targets": suite_targets.run,
    "quality": suite_quality.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/benchmark/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", nargs="?", default="peers", choices=SUITES)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose name matches")
    parser.add_argument("--seed", type=int, default=7, help="seed of the generated tables (default: 7)")
    parser.add_argument("--quick", action="store_true", help="peers: time only fsel where the peer is very slow")
    parser.add_argument("--huge", action="store_true", help="scale: add a run on 4 billion cells")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="limit on one fsel run (sweep: 20, else 600)")
    options = parser.parse_args()
    try:
        only = re.compile(options.only)
    except re.error as error:
        parser.error(f"--only: {error}")
    if "FSEL" not in os.environ:
        sys.exit("benchmark: start it with tests/benchmark/run")
    timeout = options.timeout or (20 if options.suite == "sweep" else 600)
    with tempfile.TemporaryDirectory(prefix="fsel-benchmark-") as scratch:
        bench = Bench(os.environ["FSEL"], options.seed, only, options.quick, options.huge, timeout, Path(scratch))
        SUITES[options.suite](bench)


if __name__ == "__main__":
    main()
