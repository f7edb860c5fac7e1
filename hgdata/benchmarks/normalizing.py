"""Read a copy, keep the wanted part of it, and compare it with its card."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from hgdata.benchmarks.card import Card
from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.part import Candidate
from hgdata.benchmarks.reader import reader_for
from hgdata.errors import DataError, listing
from hgdata.manifest.model import OFFICIAL, Manifest, Sample
from hgdata.report import Finding

MISSING_FILE = "missing.txt"

COUNTS_DIFFER = Finding("warning", "counts-differ", "figures that differ from the card's")
PART_ONLY = Finding("warning", "part-only", "figures that --only or --limit lowered")
CLASSES_SHORT = Finding("warning", "classes-short", "classes with fewer samples than asked for")
MISSING = Finding(
    "warning", "media-missing", f"labelled samples without their media, listed in {MISSING_FILE}"
)


def normalized(copy: Copy) -> tuple[Manifest, bool | None]:
    """The manifest, and whether it has the card's counts; None if there are none to compare."""
    manifest = replace(reader_for(copy.whole_card).read(copy), name=copy.name)
    card, report = copy.card, copy.report
    for source in manifest.sources.values():
        source.licence, source.citation = card.terms or None, card.citation or None
    if copy.part.limit or len(manifest.samples) == card.samples:
        copy.missing = []  # they were never meant to be there
    report.count_each(MISSING, copy.missing)
    if not copy.part.is_whole:
        manifest = _wanted_part(manifest, copy)
        of_all = f" of {card.samples:,}" if card.samples else ""
        report.count(PART_ONLY, f"{len(manifest.samples):,}{of_all} samples")
        report.count_each(CLASSES_SHORT, _short_classes(manifest, copy))
        return manifest, False
    differing = _differences(manifest, card)
    if differing and copy.must_match:
        raise DataError(f"it holds {' and '.join(differing)}")
    report.count_each(COUNTS_DIFFER, differing)
    return manifest, False if differing else True if card.samples else None


def _wanted_part(manifest: Manifest, copy: Copy) -> Manifest:
    """A sample keeps all its objects, so that no hand in it goes unlabelled."""
    copy.part.check(manifest.classes)
    if not copy.has_chosen:
        chosen = copy.choose(_candidates(manifest.samples, manifest.splits.get(OFFICIAL, [{}])[0]))
        manifest = manifest.with_samples([s for s in manifest.samples if s.id in chosen])
    if not manifest.samples:
        raise DataError(f"{copy.folder} holds no sample of {listing(copy.part.only)}.")
    used = {each.label for sample in manifest.samples for each in sample.objects}
    return replace(
        manifest, classes=[c for c in manifest.classes if c in used or copy.part.wants(c)]
    )


def _short_classes(manifest: Manifest, copy: Copy) -> list[str]:
    sizes = Counter(label for _, label, _ in _candidates(manifest.samples, {}))
    # Such as HaGRID's idle hand, which labels no photo.
    incidental = {each.label for s in manifest.samples for each in s.objects} - sizes.keys()
    wanted = [name for name in manifest.classes if copy.part.wants(name)]
    return [
        f"{name}: {sizes[name]:,}"
        for name in wanted
        if sizes[name] < (copy.part.limit or 1) and (copy.part.only or name not in incidental)
    ]


def _candidates(samples: list[Sample], fold: dict[str, str]) -> Iterator[Candidate]:
    for sample in samples:
        yield from ((sample.id, label, fold.get(sample.id)) for label in sample.classes() or [None])


def _differences(manifest: Manifest, card: Card) -> list[str]:
    counts = {
        "samples": (len(manifest.samples), card.samples),
        "objects": (manifest.count_objects(), card.objects),
        "subjects": (len({sample.subject for sample in manifest.samples} - {None}), card.subjects),
        "classes": (len(manifest.classes), card.class_count),
    }
    differing = [
        f"{n:,} of {of:,} {what}" for what, (n, of) in counts.items() if of not in (None, n)
    ]
    if card.classes and card.classes != manifest.classes:
        differing.append(f"the classes {listing(manifest.classes)}")
    return differing
