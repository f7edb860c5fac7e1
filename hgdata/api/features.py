"""`hgdata.features`."""

import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hgdata.api.hands import hands_found
from hgdata.api.opening import (
    DatasetLike,
    PathLike,
    Reading,
    open_media,
    require_media,
)
from hgdata.api.unreadable import collect_unreadable, defer_problems, raise_if_incomplete
from hgdata.choices import USUAL_PICTURES, check_range
from hgdata.detectors.interface import spelled
from hgdata.errors import DataError, combine
from hgdata.formats.naming import safe_name
from hgdata.manifest.model import Object
from hgdata.output import Marker, check_output, staged
from hgdata.runs.recipes import CLIP_FPS, RECIPES
from hgdata.runs.record import require_torch
from hgdata.training.examples import Examples
from hgdata.training.hands import hands_to_read
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.fusion.writing import Featured


def features(
    dataset: DatasetLike | None = None,
    *,
    detector: PathLike | None = None,
    weights: PathLike | None = None,
    min_score: float | None = None,
    out: PathLike | None = None,
    pictures: int = USUAL_PICTURES,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Featured:
    """Write the features that fusion-rnn sees in each hand, and draw its stages."""
    check_range("min-score", min_score, 0.01, 1)
    check_range("pictures", pictures, 0)
    require_torch()
    from hgdata.fusion.computing import Shown
    from hgdata.fusion.writing import Featured, write_features

    recipe, workers = RECIPES["fusion-rnn"], reading.get("workers")
    with bulk_work(workers):
        data, report = open_media(dataset, reading)
        require_media(manifest := data._manifest)
    report = defer_problems(report)
    hands = hands_to_read(recipe, manifest, spelled(detector), min_score)
    out = Path(os.path.expanduser(out or safe_name(f"{manifest.name}-features")))
    marker = Marker("features")
    check_output(out.resolve(), marker, manifest.real_media_paths(), overwrite=overwrite)
    result = Featured(out, hands.detector, len(manifest.samples), dry_run)
    if not dry_run:
        found = hands_found(data, manifest, hands, weights, report, workers, CLIP_FPS)
        own: dict[str, list[Object]] = defaultdict(list)
        for example in Examples(recipe, hands, found).questions(manifest):
            own[example.sample.id] += example.all_hands
        shown = [
            Shown(sample, manifest.media_path(sample) or "", own[sample.id])
            for sample in manifest.samples
            if own[sample.id]
        ]
        if not shown:
            message = f"No hand was found in {manifest.name}."
            raise combine(report.skipped, message) if report.skipped else DataError(message)
        # A sample that the detector could not read is not in `found`.
        read_count = len(found) or len(manifest.samples)
        result.without_hand = read_count - len(shown)
        with staged(out.resolve(), marker, overwrite=overwrite) as folder, bulk_work(workers):
            write_features(shown, folder, pictures, result, report)
            report.stop_on_problems(anything_left=bool(result.hands))
    result.unreadable = collect_unreadable(report)
    result.notes = data.notes + report.announce()
    raise_if_incomplete(result, skip_bad=reading.get("skip_bad", False))
    return result
