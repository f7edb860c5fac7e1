"""Compare the class balance of grouped folds with that of scikit-learn's StratifiedGroupKFold.

The figure is the one that scikit-learn lowers: the standard deviation over the folds of a class's
share, averaged over the classes, in percentage points.
"""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold
from split_workloads import Workload, real, store, synthetic

import hgdata

FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real_data", type=Path, help="the folder that HGDATA_REAL_DATA names")
    parser.add_argument("--small", type=int, default=200, help="random small datasets to try")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's, of classes with fewer samples than folds
    logging.disable(logging.WARNING)
    workloads = real(options.real_data) | {
        "Synthetic, even": synthetic(100_000, 6_000, 34, skew=0, habit=0),
        "Synthetic, few people": synthetic(50_000, 40, 7, skew=0.5, habit=0.3),
        "Synthetic, full size": synthetic(1_100_000, 66_000, 34, skew=1, habit=0.3, seed=1),
    }
    print("| Data | Samples | Subjects | hgdata | scikit-learn |\n|" + "---|" * 5)
    for name, workload in workloads.items():
        ours, theirs = _spreads(workload)
        sizes = f"{len(workload.labels):,} | {len(set(workload.subjects)):,}"
        print(f"| {name} | {sizes} | {ours:.4f} | {theirs:.4f} |", flush=True)
    ours, theirs = np.transpose([_spreads(_small(seed)) for seed in range(options.small)])
    worse, better = ours > theirs + 1e-9, ours < theirs - 1e-9
    print(
        f"\nOf {options.small} small synthetic sets, hgdata is better on {better.sum()} and worse "
        f"on {worse.sum()}, by at most {(ours - theirs).max():.3f} points."
    )


def _small(seed: int) -> Workload:
    random = Random(seed)
    subjects, classes = random.choice([8, 12, 20, 40, 100, 400]), random.choice([2, 5, 10, 30])
    samples = subjects * random.choice([3, 10, 50]) + 200
    skew, habit = random.choice([0, 0.5, 1.2]), random.choice([0, 0.5, 1])
    return synthetic(samples, subjects, classes, skew=skew, habit=habit, seed=seed)


def _spreads(workload: Workload) -> tuple[float, float]:
    labels, subjects = map(pd.Series, workload)
    theirs = np.zeros(len(labels))
    for number, (_, test) in enumerate(StratifiedGroupKFold(FOLDS).split(labels, labels, subjects)):
        theirs[test] = number
    with tempfile.TemporaryDirectory() as scratch:
        folder = store(workload, Path(scratch, "set"))
        table = pd.read_parquet(str(hgdata.split(folder, folds=FOLDS).path))
        ids = pd.read_parquet(folder / "samples.parquet", columns=["id"]).id
    ours = table[table.subset == "test"].set_index("sample_id").fold[ids].to_numpy()
    return _spread(labels, ours), _spread(labels, theirs)


def _spread(labels: pd.Series[str], folds: np.ndarray) -> float:
    shares = pd.crosstab(folds, labels, normalize="columns").reindex(range(FOLDS), fill_value=0)
    return 100 * float(shares.std(ddof=0).mean())


if __name__ == "__main__":
    main()
