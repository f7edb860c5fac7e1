"""Tell which sample of one dataset is which of another, though an export has renamed it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from hgdata.files import sampled_digest
from hgdata.formats.layout import ROLE_FOLDERS, UNASSIGNED, fold_name, subset_called
from hgdata.formats.naming import export_names
from hgdata.formats.tree import stem_of
from hgdata.manifest.ground_truth import apply_ignore_rule, unite_two_handed_gestures
from hgdata.manifest.model import Fold, Manifest, Sample
from hgdata.output import Marker, read_marker
from hgdata.parallel import Job, run_all
from hgdata.report import Report


class Side(NamedTuple):
    manifest: Manifest
    fold: Fold

    def subset_of(self, sample: Sample) -> str:
        return self.fold.get(sample.id, UNASSIGNED) if self.fold else "train"


def align_sides(a: Side, b: Side) -> tuple[Side, Side]:
    """Undo or repeat what an export does to its source, so that the two compare as equal."""
    return _align_side(a, b), _align_side(b, a)


def _align_side(side: Side, other: Side) -> Side:
    manifest, fold = apply_ignore_rule(side.manifest, side.fold), side.fold
    if _has_united_gestures(other.manifest, manifest):
        manifest = unite_two_handed_gestures(manifest)
    marker = _read_export_marker(side)
    if marker and marker.has_held_out_val and "val" not in other.fold.values():
        fold = {id_: "train" if subset == "val" else subset for id_, subset in fold.items()}
    return Side(manifest, fold)


def _has_united_gestures(export: Manifest, source: Manifest) -> bool:
    """Whether uniting the two-handed gestures of `source` brings the object counts closer."""
    export_count = export.count_objects()
    united_count = unite_two_handed_gestures(source).count_objects()
    return abs(export_count - united_count) < abs(export_count - source.count_objects())


def _read_export_marker(side: Side) -> Marker | None:
    roots = [source.root for source in side.manifest.sources.values() if source.root]
    return read_marker(Path(roots[0])) if len(roots) == 1 else None


Keys = Callable[[Side, list[Sample]], Sequence[Hashable]]
"""A key for each of the samples that are still unmatched, or None."""
_Keyed = dict[Hashable, Sample | None]


def match_samples(
    a: Side, b: Side
) -> tuple[list[tuple[Sample, Sample]], list[Sample], list[Sample]]:
    """The pairs, and what is left of each side. A key pairs samples only if it is theirs alone."""
    pairs: list[tuple[Sample, Sample]] = []
    left, right = a.manifest.samples, b.manifest.samples
    for keys_a, keys_b in _stages(a, b):
        if not (left and right):
            break
        found = _paired(_by_key(left, keys_a(a, left)), _by_key(right, keys_b(b, right)))
        taken_a, taken_b = {x.id for x, _ in found}, {y.id for _, y in found}
        left = [sample for sample in left if sample.id not in taken_a]
        right = [sample for sample in right if sample.id not in taken_b]
        pairs += found
    return pairs, left, right


def _stages(a: Side, b: Side) -> Iterator[tuple[Keys, Keys]]:
    if all(any(_repeats(side.manifest.samples)) for side in (a, b)):  # else no file need be read
        yield _files, _files
        yield _contents_if_name_repeats, _contents_if_name_repeats
    yield _ids, _ids
    yield _places, _places
    # An export tells clashing names apart in each subset, in each class folder, or in all at once.
    for scope in (Side.subset_of, _class_folder_of, None):
        exported, own = partial(_exported_names, scope), partial(_names, scope)
        yield exported, own
        yield own, exported
    yield _contents, _contents


def _by_key(samples: list[Sample], keys: Sequence[Hashable]) -> _Keyed:
    """None for a key that several have."""
    found: _Keyed = {None: None}
    for sample, key in zip(samples, keys, strict=True):
        found[key] = None if key in found else sample
    return found


def _paired(ours: _Keyed, theirs: _Keyed) -> list[tuple[Sample, Sample]]:
    return [(x, y) for key, x in ours.items() if x and (y := theirs.get(key))]


def _ids(_: Side, samples: list[Sample]) -> list[str]:
    return [sample.id for sample in samples]


def _places(_: Side, samples: list[Sample]) -> list[tuple[str, str]]:
    """The path, less its suffix and the folders that formats add, such as `images/train`."""
    parts = [sample.path.rpartition("/") for sample in samples]
    folders = {
        folder: "/".join(
            part
            for part in folder.split("/")
            if not (fold_name(part) in ROLE_FOLDERS or subset_called(part))
        )
        for folder in {folder for folder, _, _ in parts}
    }
    return [(folders[f], _stem(name, s)) for s, (f, _, name) in zip(samples, parts, strict=True)]


Scope = Callable[[Side, Sample], Hashable] | None


def _class_folder_of(side: Side, sample: Sample) -> Hashable:
    return side.subset_of(sample), sample.only_class()


def _names(scope: Scope, side: Side, samples: list[Sample]) -> list[Hashable]:
    return [(scope and scope(side, s), _stem(s.path.rpartition("/")[2], s)) for s in samples]


def _exported_names(scope: Scope, side: Side, samples: list[Sample]) -> list[Hashable]:
    """Of the whole dataset, since a name depends on those that it clashes with."""
    members: dict[Hashable, list[Sample]] = defaultdict(list)
    for sample in side.manifest.samples:
        members[scope and scope(side, sample)].append(sample)
    keys: dict[str, Hashable] = {}
    for place, alike in members.items():
        names = export_names(list(map(Sample.file_path, alike)), Report())
        keys.update((s.id, (place, stem_of(name))) for s, name in zip(alike, names, strict=True))
    return [keys[sample.id] for sample in samples]


def _stem(name: str, sample: Sample) -> str:
    return name if sample.kind == "frames" else stem_of(name)


def _files(side: Side, samples: list[Sample]) -> list[bytes | None]:
    """Digests of their paths, which would take three times the memory."""
    paths = map(side.manifest.media_path, samples)
    return [blake2b(os.fsencode(path), digest_size=15).digest() if path else None for path in paths]


def _repeats(samples: list[Sample]) -> list[bool]:
    names = [sample.path.rpartition("/")[2] for sample in samples]
    counts = Counter(names)
    return [counts[name] > 1 for name in names]


def _contents_if_name_repeats(side: Side, samples: list[Sample]) -> list[bytes | None]:
    """`train/1.jpg` may be what was `val/1.jpg`."""
    repeats = _repeats(samples)
    digests = iter(_contents(side, list(compress(samples, repeats))))
    return [next(digests) if does else None for does in repeats]


def _contents(side: Side, samples: list[Sample]) -> list[bytes | None]:
    job = Job("Comparing media", _digest, str | None, bytes | None, 100)
    return run_all(job, list(map(side.manifest.media_path, samples)), Report())


def _digest(path: str | None, _: Report) -> bytes | None:
    with suppress(OSError):
        return sampled_digest(path or "")
    return None
