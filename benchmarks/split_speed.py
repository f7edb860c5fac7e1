"""Time five grouped, stratified folds beside scikit-learn's StratifiedGroupKFold. Needs Linux.

Both read the same stored manifest, of synthetic labels and subjects, and write the same table.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from peak_memory import peak_megabytes
from split_workloads import store, synthetic

_PEER = """
import sys, time
import numpy as np, pandas as pd
from sklearn.model_selection import StratifiedGroupKFold
start = time.perf_counter()
data = pd.read_parquet(f"{sys.argv[1]}/samples.parquet", columns=["id", "label", "subject"])
tests = [test for _, test in StratifiedGroupKFold(5).split(data, data.label, data.subject)]
print(time.perf_counter() - start)
folds = [pd.DataFrame({"sample_id": data.id, "fold": k, "subset": "train"}) for k in range(5)]
for fold, test in zip(folds, tests):
    fold.loc[test, "subset"] = "test"
pd.concat(folds).to_parquet(f"{sys.argv[1]}/peer.parquet", index=False)
"""
_OURS = """
import sys, time, pathlib, pandas
from hgdata.manifest.columns import Columns
from hgdata.report import Report
from hgdata.splitting.making import make_split
from hgdata.splitting.plan import plan_for
start = time.perf_counter()
make_split(Columns.stored_in(pathlib.Path(sys.argv[1])), plan_for(folds=5), Report())
print(time.perf_counter() - start)
"""
_API = "import hgdata, sys; hgdata.split(sys.argv[1], folds=5)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_100_000)
    parser.add_argument("--subjects", type=int, default=66_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    workload = synthetic(options.samples, options.subjects, 34, skew=1, habit=0.3, seed=1)
    with tempfile.TemporaryDirectory() as scratch:
        plain = store(workload, Path(scratch, "plain"))
        boxed = store(workload, Path(scratch, "boxed"), boxes=True)
        programs = {
            "Read and divide: hgdata": (["-c", _OURS, str(plain)], True),
            "Read and divide: scikit-learn": (["-c", _PEER, str(plain)], True),
            "Whole process: hgdata split": (
                ["-m", "hgdata", "split", str(plain), "--folds=5"],
                False,
            ),
            "Whole process: hgdata.split": (["-c", _API, str(plain)], False),
            "Whole process: scikit-learn": (["-c", _PEER, str(plain)], False),
            "With boxes: hgdata split": (["-m", "hgdata", "split", str(boxed), "--folds=5"], False),
        }
        results: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
        for _ in range(options.runs):
            for name, (arguments, times_itself) in programs.items():
                for folder in (plain, boxed):
                    shutil.rmtree(folder / "splits", ignore_errors=True)
                results[name].append(_run([sys.executable, *arguments], times_itself))
    print("| Job | Seconds | Slowest | Peak MB |\n|---|---|---|---|")
    for name, runs in results.items():
        seconds, peak = [each for each, _ in runs], max(each for _, each in runs)
        memory = f"{peak:,.0f}" if peak else ""
        print(f"| {name} | {median(seconds):.2f} | {max(seconds):.2f} | {memory} |")


def _run(command: list[str], times_itself: bool) -> tuple[float, float]:
    if times_itself:
        return float(subprocess.check_output(command)), 0
    start = time.perf_counter()
    peak = peak_megabytes(command)
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    main()
