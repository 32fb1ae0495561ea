"""Run the benchmark, and print a Markdown table of medians."""

import argparse
import compileall
import os
import sys
import tempfile
from pathlib import Path

import ngramdb
from benchmarks.building import has_kenlm
from benchmarks.inputs import Inputs
from benchmarks.measuring import Table
from benchmarks.suites import ON_REQUEST, SUITES

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "suites", nargs="*", help=f"{', '.join(SUITES)}; by default all but the last two"
)
parser.add_argument(
    "--data", type=Path, help="the texts' folder; by default $NGRAMDB_TEST_DATA/bench"
)
parser.add_argument(
    "--corpus", default="mixed", help="reads NAME.train.txt and NAME.test.txt, or .xz"
)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--work", type=Path, help="a folder in which to keep made inputs between runs")
options = parser.parse_args()

if options.data is None and "NGRAMDB_TEST_DATA" not in os.environ:
    parser.error("give --data, or set NGRAMDB_TEST_DATA")
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()}")
if not has_kenlm():
    print("KenLM's lmplz, query and build_binary are not on PATH, so only ngramdb is measured.\n")

# pip compiles what it installs, but a checkout may be read afresh by every process.
compileall.compile_dir(Path(ngramdb.__file__).parent, quiet=1)

with tempfile.TemporaryDirectory() as scratch:
    work = options.work or Path(scratch)
    work.mkdir(parents=True, exist_ok=True)
    data = options.data or Path(os.environ["NGRAMDB_TEST_DATA"], "bench")
    inputs, table = Inputs(data, options.corpus, work), Table()
    (work / "main.duckdb").unlink(missing_ok=True)
    for name in options.suites or [name for name in SUITES if name not in ON_REQUEST]:
        for number in range(1, options.rounds + 1):
            print(f"{name}, round {number}", file=sys.stderr, flush=True)
            SUITES[name](inputs, table)
    table.print()
