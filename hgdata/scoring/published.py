"""The papers' figures for a benchmark, from its card."""

from hgdata.benchmarks.card import benchmark_names, read_card
from hgdata.benchmarks.published import Published
from hgdata.manifest.model import Manifest
from hgdata.scoring.result import Scores

_KEEP_IT_WHOLE = ("fetch", "split", "classes", "crop")


def published_for(manifest: Manifest, scores: Scores) -> list[Published]:
    """Only for the test part of a whole copy, or of its crops."""
    first = manifest.history[0] if manifest.history else {}
    if (
        scores.subset != "test"
        or first.get("benchmark") not in benchmark_names()
        or first.get("matches_card") is False
        or any(step.get("step") not in _KEEP_IT_WHOLE for step in manifest.history)
    ):
        return []
    return [each for each in read_card(first["benchmark"]).published if each.task == scores.task]
