"""Draw the whole benchmark."""

import os
from functools import partial
from random import Random

from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.readers.demo.painting import (
    HEIGHT,
    WIDTH,
    paint,
    random_look,
    random_staging,
)
from hgdata.benchmarks.readers.demo.skeleton import pose
from hgdata.hand_points import with_hand_points
from hgdata.manifest.model import OFFICIAL, Manifest, Object, Sample, Source, pack_floats
from hgdata.parallel import Job, run_all
from hgdata.report import Report

CLASSES = ["one", "two", "three", "four", "five"]
SUBJECTS = {
    f"s{number:02d}": subset
    for number, subset in enumerate(["train"] * 28 + ["val"] * 6 + ["test"] * 6, 1)
}
_PICTURES_PER_CLASS = 6
_VISIBLE = 2.0


def read(copy: Copy) -> Manifest:
    name, root = copy.name, os.path.realpath(copy.folder)
    job = Job(
        "Drawing hands", partial(_draw_subject, root, name, copy.part.seed), str, list[Sample], 1
    )
    drawn = [samples or [] for samples in run_all(job, list(SUBJECTS), copy.report)]
    fold = {
        s.id: subset
        for samples, subset in zip(drawn, SUBJECTS.values(), strict=True)
        for s in samples
    }
    samples = [sample for samples in drawn for sample in samples]
    manifest = Manifest(name, CLASSES, samples, {name: Source(root)}, {OFFICIAL: [fold]})
    return with_hand_points(manifest)


def _draw_subject(root: str, source: str, seed: int, subject: str, _: Report) -> list[Sample]:
    random = Random(f"{seed}/{subject}")  # its own stream, so that workers cannot change a picture
    look = random_look(random)
    os.mkdir(os.path.join(root, subject))
    samples = []
    for count, label in enumerate(CLASSES, 1):
        for take in range(1, _PICTURES_PER_CLASS + 1):
            digits = pose(look.build, count, random)
            picture, box, points = paint(look, digits, random_staging(look, digits, random))
            id_ = f"{subject}/{subject}_{label}_{take}"
            picture.save(os.path.join(root, f"{id_}.jpg"), quality=90)
            keypoints = [value for x, y in points for value in (round(x, 2), round(y, 2), _VISIBLE)]
            hands = [Object(label, box, keypoints=pack_floats(keypoints))]
            samples.append(
                Sample(
                    id_, source, f"{id_}.jpg", WIDTH, HEIGHT, hands, label=label, subject=subject
                )
            )
    return samples
