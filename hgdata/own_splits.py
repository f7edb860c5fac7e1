"""Carry the splits that a user made over to the copy that replaces a dataset."""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from hgdata.errors import DataError
from hgdata.manifest.header import read_header
from hgdata.manifest.model import OFFICIAL, Fold, Manifest
from hgdata.manifest.storage import read_split, split_files
from hgdata.report import Finding, Report

STALE_FOLDER = "stale-splits"

STALE = Finding(
    "warning",
    "splits-stale",
    f"splits made for other ids, subjects, groups or official subsets, moved to {STALE_FOLDER}/",
)
PARTIAL = Finding(
    "warning", "splits-partial", "your splits of the old copy, kept for the samples in both copies"
)


def with_own_splits(manifest: Manifest, old: Path, new: Path, report: Report) -> Manifest:
    """One made before the subjects or the test part were known would leak: it is set aside."""
    files = split_files(old)
    own = {name: p for name, p in files.items() if name != OFFICIAL and name not in manifest.splits}
    if (old / STALE_FOLDER).is_dir():
        shutil.copytree(old / STALE_FOLDER, new / STALE_FOLDER)
    splits: dict[str, list[Fold]] = {}
    steps = []
    with suppress(DataError, OSError):  # replacing a damaged dataset is its cure
        if own and _tells_the_same(manifest, old):
            steps = [step for step in read_header(old).history if step.get("step") == "split"]
            splits = {name: read_split(path) for name, path in own.items()}
    kept = replace(manifest, splits=splits).with_samples(manifest.samples).splits if splits else {}
    for name, path in own.items():
        if name not in kept:
            (new / STALE_FOLDER).mkdir(exist_ok=True)
            shutil.copy(path, new / STALE_FOLDER)
            report.count(STALE, name)
        elif not len(kept[name][0]) == len(splits[name][0]) == len(manifest.samples):
            report.count(PARTIAL, name)
    history = manifest.history + [step for step in steps if step.get("name") in kept]
    return replace(manifest, splits=manifest.splits | kept, history=history)


def _tells_the_same(manifest: Manifest, old: Path) -> bool:
    """Whether the copies share samples, and agree on all that a split of them rests on."""
    from hgdata.manifest.columns import Columns

    columns, files = Columns.stored_in(old), split_files(old)
    ids, *names = (columns.column("samples", n).to_pylist() for n in ("id", "subject", "group"))
    before = dict(zip(ids, zip(*names, strict=True), strict=True))
    was = read_split(files[OFFICIAL])[0] if OFFICIAL in files else {}
    now = manifest.splits.get(OFFICIAL, [{}])[0]
    shared = [sample for sample in manifest.samples if sample.id in before]
    return bool(shared) and all(
        before[s.id] == (s.subject, s.group) and was.get(s.id) == now.get(s.id) for s in shared
    )
