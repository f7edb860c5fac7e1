"""The Signal for Help paper's robustness table: a model's score on four degraded copies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from hgdata.api.dataset import Dataset
from hgdata.api.derived import degrade
from hgdata.api.opening import open_dataset
from hgdata.choices import Degradation
from hgdata.evaluating.sources import Source
from hgdata.evaluating.trials import Job
from hgdata.scoring.part import Part
from hgdata.scoring.result import Figures, Scores


def robustness_of(
    original: Scores,
    parts: Sequence[tuple[int, Part]],
    origin: Path,
    sources_in: Callable[[Path], Sequence[Source]],
    score: Callable[[list[Job]], Scores],
    *,
    seed: int,
    workers: int | None,
) -> dict[str, Figures]:
    """Each part has its model's place in `sources_in`, which is told where predictions go."""
    name = "ap50" if original.task == "detect" else "accuracy"
    figures = {"original": original.figures[name] or 0}
    # Only --skip-bad lets the original score leave out unreadable samples.
    skip_bad = original.samples < sum(len(part.scored.samples) for _, part in parts)
    for kind in get_args(Degradation):
        with TemporaryDirectory(prefix="hgdata-") as scratch:
            jobs: list[Job] = []
            sources = sources_in(Path(scratch))
            for place, part in parts:
                out = Path(scratch, str(len(jobs)))
                data = Dataset(part.scored, origin, [])
                degrade(data, kind=kind, out=out, seed=seed, workers=workers, skip_bad=skip_bad)
                copy = open_dataset(out, {})._manifest
                part = part._replace(scored=copy)
                jobs.append((part, sources[place].prepare(part)))
            figures[kind] = score(jobs).figures[name] or 0
    whole = figures["original"]
    return {
        kind: {name: figure, "reduction": 1 - figure / whole if whole else None}
        for kind, figure in figures.items()
    }
