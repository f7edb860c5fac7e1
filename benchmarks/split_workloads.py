"""Labels and subjects to split: synthetic ones of any size, and those of real label files."""

import json
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from hgdata.manifest.model import Manifest, Object, Sample, Source
from hgdata.manifest.storage import write_manifest


class Workload(NamedTuple):
    labels: list[str]
    subjects: list[str]


def synthetic(
    samples: int, subjects: int, classes: int, *, skew: float, habit: float, seed: int = 0
) -> Workload:
    """`skew` spreads the sizes of subjects and classes. `habit` ties a subject to one class."""
    generator, random = np.random.default_rng(seed), Random(seed)

    def draw(kinds: int, count: int) -> np.ndarray:
        odds = generator.lognormal(0, skew, kinds)
        return np.concatenate(
            [np.arange(kinds), generator.choice(kinds, count - kinds, p=odds / odds.sum())]
        )

    people, labels = generator.permutation(draw(subjects, samples)), draw(classes, samples)
    favourites = generator.choice(labels, subjects)
    labels = np.where(generator.random(samples) < habit, favourites[people], labels)
    names = [random.randbytes(32).hex() for _ in range(subjects)]  # as long as HaGRID's
    return Workload([f"class{each}" for each in labels], [names[each] for each in people])


def real(folder: Path) -> dict[str, Workload]:
    """From the folder that the tests know as HGDATA_REAL_DATA."""
    glosses = json.loads((folder / "wlasl/WLASL100.json").read_bytes())
    pairs = {
        "WLASL100": [(g["gloss"], str(i["signer_id"])) for g in glosses for i in g["instances"]]
    }
    for year in (2022, 2023):
        files = sorted((folder / f"hagrid/release-{year}").rglob("*.json"))
        pairs[f"HaGRID {year} sample"] = [
            (file.stem, each["user_id"])
            for file in files
            for each in json.loads(file.read_bytes()).values()
        ]
    return {
        name: Workload([a for a, _ in each], [b for _, b in each]) for name, each in pairs.items()
    }


def store(workload: Workload, folder: Path, *, boxes: bool = False) -> Path:
    """A manifest without media. With `boxes`, each sample has one, and a third an idle hand too."""
    random, samples = Random(0), []
    for label, subject in zip(*workload, strict=True):
        id_ = random.randbytes(18).hex()
        names = ([label] + ["idle"] * (random.random() < 1 / 3)) if boxes else []
        objects = [
            Object(name, (9.0 + 99 * i, 9.0, 99.0 + 99 * i, 99.0)) for i, name in enumerate(names)
        ]
        samples.append(
            Sample(id_, "s", f"{id_}.jpg", 512, 512, objects, label=label, subject=subject)
        )
    classes = sorted({*workload.labels, *["idle"] * boxes})
    folder.mkdir(parents=True)
    write_manifest(Manifest(folder.name, classes, samples, {"s": Source(None)}), folder, folder)
    return folder
