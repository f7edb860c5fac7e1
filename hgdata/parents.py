"""Find again the samples that a derived dataset was made from."""

from pathlib import Path

import msgspec

from hgdata.errors import HgdataError
from hgdata.formats.loose import LOOSE, read_loose
from hgdata.formats.scan import ReadOptions
from hgdata.loading import load_manifest
from hgdata.manifest import store
from hgdata.manifest.ancestry import derivations
from hgdata.manifest.header import is_manifest
from hgdata.manifest.model import Manifest
from hgdata.report import Report


def parents_of(derived: Manifest, ids: set[str | None]) -> Manifest | None:
    """Those with these ids. None if their dataset has been moved or removed."""
    named = str(derivations(derived)[-1].get("dataset"))
    root = next(iter(derived.sources.values())).root or ""
    path = store.dataset_folder(named) if store.has_dataset(named) else Path(root, named).resolve()
    read = next((step for step in derived.history if step.get("step") == "read"), {})
    report, parent = Report(skip_bad=True), None
    try:
        if is_manifest(path):
            parent = load_manifest(path, None, None, None, ReadOptions(), report)
        elif read.get("format") == LOOSE:
            parent = read_loose(path, report)
        elif path.exists():
            options = msgspec.convert(read, ReadOptions)
            parent = load_manifest(path, None, read.get("format"), None, options, report)
    except HgdataError, OSError, msgspec.ValidationError:
        return None
    samples = [sample for sample in parent.samples if sample.id in ids] if parent else []
    return msgspec.structs.replace(parent, samples=samples) if parent and samples else None
