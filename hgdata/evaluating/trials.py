"""From parts and the predictions for them to scores."""

from collections.abc import Sequence
from itertools import compress

from hgdata.choices import Goal
from hgdata.detectors.interface import Model
from hgdata.evaluating import classes as naming
from hgdata.evaluating.sources import Ready
from hgdata.manifest.ground_truth import apply_ignore_rule
from hgdata.manifest.model import Manifest, Object
from hgdata.progress import progress
from hgdata.report import Finding, Report
from hgdata.scoring.alarms import alarms_by_class, alarms_of
from hgdata.scoring.box_source import set_box_source
from hgdata.scoring.found import Found
from hgdata.scoring.judging import Judge
from hgdata.scoring.part import Part
from hgdata.scoring.result import Alarms, BoxScores, BoxSource, ClassScores, Scores

Job = tuple[Part, Ready]

_CHANCE = 0.05

NO_HITS = Finding(
    "warning",
    "no-hits",
    "files that hit almost nothing (check --subset, the class numbers, and the boxes' form)",
)


def scores_of(
    jobs: Sequence[Job], task: Goal | None, iou: float, min_score: float, report: Report
) -> Scores:
    """One job for each fold."""
    trials, model = [], jobs[0][1].model
    for part, ready in jobs:
        found, kept = ready.found(report), _not_skipped(part.scored, report)
        scored = apply_ignore_rule(part.scored, None)
        if not all(kept):
            scored = scored.with_samples(list(compress(scored.samples, kept)))
            found = found.among(kept)
        task = naming.task_of(task, scored, found, model)
        scored, found = naming.matched(scored, found, task, model, report)
        trials.append((scored.samples, found))
    scores = Judge(task or "detect", scored.classes, iou, min_score).score_folds(trials)
    is_lost = isinstance(scores, BoxScores) and len(found.labels) and scores.voc_ap < _CHANCE
    report.count(NO_HITS, times=int(bool(is_lost and not model)))
    detector = model.hands_by if model else None
    set_box_source(scores, part.whole, detector, _get_box_source(model, found))
    scores.split, scores.subset = part.split, part.subset
    scores.fold = None if scores.folds else part.fold
    return scores


def alarms_in(jobs: Sequence[Job], label: str, scores: ClassScores, report: Report) -> Alarms:
    """A run for clips is shown each as a stream, since an alarm may go off at any time."""
    outcomes = []
    with progress("Streaming", scores.samples) as advance:
        for part, ready in jobs:
            if not ready.streamed:
                return alarms_by_class(label, scores)
            for sample in compress(part.scored.samples, _not_skipped(part.scored, report)):
                if own := sample.only_class():
                    raised = Found.of([map(Object, ready.streamed(sample))])
                    is_raised = label in naming.renamed(raised, part.scored).names
                    outcomes.append((own == label, is_raised))
                    advance(1)
    return alarms_of(label, outcomes, streamed=True)


def _get_box_source(model: Model | None, predictions: Found) -> BoxSource:
    """Return the source of the boxes for predictions that no separate detector took part in."""
    if model:
        return "none" if model.is_classifier else "model"
    return "model" if predictions.has_box.all() else "unknown"


def _not_skipped(scored: Manifest, report: Report) -> list[bool]:
    """An image that --skip-bad passed over is no mistake of the model's."""
    bad = {problem.where for problem in report.skipped}
    return [not bad or scored.media_path(sample) not in bad for sample in scored.samples]
