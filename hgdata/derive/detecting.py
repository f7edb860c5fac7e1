"""Run a detector over a dataset for its predictions alone."""

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hgdata.derive.finding import Finder
from hgdata.derive.jobs.journal import open_journal
from hgdata.derive.jobs.task import Desk, Item, Outcome
from hgdata.derive.known_hands import known_hands
from hgdata.derive.passes import find_pass
from hgdata.derive.plan import Plan
from hgdata.derive.running import work_through
from hgdata.derive.spans import Timing
from hgdata.detectors.interface import HAND, Model
from hgdata.errors import DataError
from hgdata.manifest.model import Manifest, Object
from hgdata.media.pictures import open_picture
from hgdata.output import scratch_in
from hgdata.prediction_store import current_predictions, stored_model
from hgdata.report import Report

_WAIT_SECONDS = 24 * 3600  # for another process, whose detections this one then has
_USUAL_FPS = 5.0  # as `crop` by default, so that each serves the other


class Detecting(msgspec.Struct, frozen=True):
    model: Model
    timing: Timing

    def derive(self, item: Item, desk: Desk) -> Outcome:
        if item.sample.kind == "image":
            finder = Finder(self.model, desk.weights, item)
            finder.hands_in(open_picture(item.path, (item.sample.width, item.sample.height)))
        else:
            frames, spans = self.timing.sample(item, HAND, desk.report)
            wanted = sorted({frame for span in spans for frame in span.frames})
            finder = Finder(self.model, desk.weights, item, wanted)
            finder.look_through(frames, wanted)
        return Outcome(seen=finder.news(), pass_stamp=finder.stamp)


def found_by(
    model: Model,
    files: list[Path],
    manifest: Manifest,
    predictions: Path,
    report: Report,
    workers: int | None,
    *,
    afresh: bool = False,
    fps: float = 0,
) -> dict[str, list[Object]]:
    """By sample; from stored predictions, unless `afresh`. What cannot be read is left out.

    Without `fps`, a clip's stored hands serve whatever frames they are of.
    """
    path, found = predictions / f"{model.predictions_name}.parquet", {}
    if not (afresh or fps) and stored_model(path) == model:
        with suppress(DataError):
            found = current_predictions(manifest, path, exact=True)
    if unseen := [sample for sample in manifest.samples if sample.id not in found]:
        rest = replace(manifest, samples=unseen)
        stage = Detecting(model, Timing(float(fps or _USUAL_FPS), None))
        plan = Plan(rest, rest, stage, [""] * len(unseen), model=model, weights=files)
        found |= _detect(plan, model, predictions, report, workers, afresh)
    return found


def _detect(
    plan: Plan, model: Model, predictions: Path, report: Report, workers: int | None, afresh: bool
) -> dict[str, list[Object]]:
    """Like `crop`, it goes on where a stopped run left off."""
    found = {}
    with (
        scratch_in(predictions / model.detector, _WAIT_SECONDS, job=plan.key) as folder,
        known_hands(model, plan.weights, predictions) as known,
    ):
        with open_journal(folder / "journal.sqlite") as journal:
            work_through(plan, folder, journal, None if afresh else known, report, workers, None)
            for index, _, outcome in journal.outcomes(len(plan.names)):
                sample = plan.source.samples[index]
                if outcome.seen:
                    known.add(sample.id, outcome.seen)
                if outcome.report and outcome.report.problems:
                    report.refuse(*outcome.report.problems)
                elif seen := outcome.seen or find_pass(
                    known.get_passes(sample.id), outcome.pass_stamp
                ):
                    found[sample.id] = seen.objects
        known.save()
        shutil.rmtree(folder.parent)
    return found
