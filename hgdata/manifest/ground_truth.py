"""Rules of benchmarks that make the ground truth depend on what a sample is used for."""

from collections.abc import Callable, Iterable

from msgspec import ValidationError, convert
from msgspec.structs import replace

from hgdata.manifest.model import Box, Fold, Manifest, Object, Sample

IGNORE_IN_EVAL = "ignore_in_eval"
"""The key in an object's `extra` that makes it `ignore` in val and test, and ordinary in train."""

UNITED_BOX = "united_box"
"""The key in a sample's `extra` for the box around both hands of a two-handed gesture."""

TWO_HANDED = "two_handed"
"""The key in the `extra` of a crop that was cut around a UNITED_BOX."""

_GENERIC_CLASS = "hand"


def apply_ignore_rule(manifest: Manifest, subsets: Fold | None) -> Manifest:
    """Set `ignore` on the IGNORE_IN_EVAL objects of val and test samples, and clear it elsewhere.

    Args:
        manifest: The dataset, which is not changed.
        subsets: The subset of each sample. A sample that it lacks counts as train. None means
            that every sample is evaluated.
    """

    def set_flags(sample: Sample) -> Sample:
        is_held_out = subsets is None or subsets.get(sample.id) in ("val", "test")
        annotations = [
            replace(annotation, ignore=is_held_out) if _has_ignore_rule(annotation) else annotation
            for annotation in sample.objects
        ]
        return replace(sample, objects=annotations)

    sample_ids = {
        sample.id
        for sample in manifest.samples
        for annotation in sample.objects
        if annotation.extra and _has_ignore_rule(annotation)
    }
    return _map_samples(manifest, sample_ids, set_flags)


def unite_two_handed_gestures(manifest: Manifest) -> Manifest:
    """Apply `unite_hands` to every sample."""
    sample_ids = {
        sample.id for sample in manifest.samples if sample.extra and UNITED_BOX in sample.extra
    }
    return _map_samples(manifest, sample_ids, unite_hands)


def unite_hands(sample: Sample) -> Sample:
    """Replace the hands of a two-handed gesture by one object, whose box is the UNITED_BOX.

    Under the class `hand` the objects are hands, not gestures, and stay apart.
    """
    others = [annotation for annotation in sample.objects if annotation.label != sample.label]
    if len(others) == len(sample.objects) or not (united_box := get_united_box(sample)):
        return sample
    return replace(sample, objects=[Object(str(sample.label), united_box), *others])


def get_united_box(sample: Sample) -> Box | None:
    """Return the box of a sample's two-handed gesture, clipped to the image, if it shows one."""
    if not sample.extra or UNITED_BOX not in sample.extra or sample.label in (None, _GENERIC_CLASS):
        return None
    try:
        x1, y1, x2, y2 = convert(sample.extra[UNITED_BOX], Box)
    except ValidationError:  # another tool's attribute of this name
        return None
    x1, y1 = max(x1, 0.0), max(y1, 0.0)
    x2, y2 = min(x2, float(sample.width)), min(y2, float(sample.height))
    return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


def list_two_handed_classes(manifest: Manifest) -> list[str]:
    """Return the classes of the samples that show a two-handed gesture, or are crops of one."""
    labels = {
        sample.label
        for sample in manifest.samples
        if sample.extra and (TWO_HANDED in sample.extra or get_united_box(sample))
    }
    return [name for name in manifest.classes if name in labels]


def _has_ignore_rule(annotation: Object) -> bool:
    return IGNORE_IN_EVAL in (annotation.extra or ())


def _map_samples(
    manifest: Manifest, sample_ids: Iterable[str], transform: Callable[[Sample], Sample]
) -> Manifest:
    if not (selected := set(sample_ids)):
        return manifest
    samples = [
        transform(sample) if sample.id in selected else sample for sample in manifest.samples
    ]
    return replace(manifest, samples=samples)
