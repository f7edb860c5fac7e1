"""Where derived datasets and their samples came from."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from hgdata.manifest.model import Manifest, Sample

_CUTTING = ("crop", "clips")  # each adds `#` and a tail to an id


def derivations(manifest: Manifest) -> list[dict[str, Any]]:
    """Each names the dataset that it was made `of`."""
    return [step for step in manifest.history if step.get("step") in (*_CUTTING, "degrade")]


def first_ancestor(manifest: Manifest) -> str:
    return next((str(step.get("of")) for step in derivations(manifest)), manifest.name)


def first_ids(manifest: Manifest) -> Callable[[Sample], str]:
    """A sample's id in the first ancestor."""
    cuts = sum(step["step"] in _CUTTING for step in derivations(manifest))
    return lambda sample: sample.id.rsplit("#", cuts)[0]


def class_maps(manifest: Manifest) -> list[dict[str, str | None]]:
    return [step["map"] for step in manifest.history if step.get("step") == "classes"]


def cropping(manifest: Manifest) -> dict[str, Any]:
    """The step that made its samples, if they are crops."""
    return next((step for step in reversed(derivations(manifest)) if step["step"] == "crop"), {})


def following(manifest: Manifest) -> dict[str, Any]:
    """The step that made its samples, if they are clips that follow a hand."""
    steps = reversed(derivations(manifest))
    return next((step for step in steps if step["step"] == "clips" and step.get("detector")), {})


def kinship(manifest: Manifest) -> Callable[[Sample], str]:
    """A group for every sample, which it shares with its relatives in the other datasets."""
    if derivations(manifest):
        first_id = first_ids(manifest)
        return lambda sample: sample.group or first_id(sample)
    group_of = grouping(manifest.samples)
    return lambda sample: group_of(sample) or sample.id


def grouping(samples: list[Sample]) -> Callable[[Sample], str | None]:
    """Samples that share a parent or a file are a group, which their children must be told."""

    def origin(sample: Sample) -> str | None:
        is_clip = sample.kind != "image"
        return sample.parent_id or (f"{sample.source}/{sample.path}" if is_clip else None)

    sharing = Counter(filter(None, map(origin, samples)))
    return lambda s: s.group or (key if (key := origin(s)) and sharing[key] > 1 else None)
