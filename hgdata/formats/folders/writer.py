"""Write `SUBSET/CLASS/image`, with whole images or with a clip for each gesture."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from hgdata.errors import DataError, UsageError
from hgdata.formats.class_lists import CLASSES_FILE
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.image_types import IMAGE_FOLDER
from hgdata.formats.losses import Holds
from hgdata.formats.naming import class_folders, export_names
from hgdata.formats.tree import stem_of
from hgdata.manifest.model import Sample
from hgdata.media.clips import is_part_of_video
from hgdata.report import Finding, Report

NO_SINGLE_CLASS = Finding("loss", "no-single-class", "samples with no class or several, left out")
EMPTY_FOLDER = Finding(
    "warning", "empty-class-folder", "empty class folders (give ImageFolder allow_empty=True)"
)

IMAGE_TYPES = IMAGE_FOLDER


def holds(_: WriteOptions) -> Holds:
    return Holds.IMAGE_LABELS


def choose(samples: list[Sample], options: WriteOptions, report: Report) -> list[Sample]:
    if options.media == "none":
        raise UsageError(
            "Class folders hold nothing but images, so --media none would write nothing."
        )
    samples = [each for sample in samples for each in _gestures_in(sample) or [sample]]
    report.count_each(
        NO_SINGLE_CLASS, [sample.path for sample in samples if not sample.only_class()]
    )
    if chosen := list(filter(Sample.only_class, samples)):
        return chosen
    raise DataError(
        "No image has a label, or boxes of just one class, to be filed under. "
        "Merge classes with --classes, or choose a format that holds boxes."
    )


def write(export: Export) -> None:
    if not any(source.root for source in export.manifest.sources.values()):
        raise DataError("Class folders need the images. Name their folder with --media-root.")
    folders = class_folders(export.manifest.classes)
    members: dict[tuple[str, str | None], list[Sample]] = defaultdict(list)
    for subset, samples in export.subsets.items():
        for sample in samples:
            members[subset, sample.only_class()].append(sample)
    for (subset, name), folder in aligned_folders(members, folders, export.report).items():
        samples = members[subset, name]
        export.add_images(folder, samples, _names(samples, export))
    export.write_list(CLASSES_FILE, export.manifest.classes)


def aligned_folders(
    filled: Collection[tuple[str, str | None]], folders: dict[str, str], report: Report
) -> dict[tuple[str, str], str]:
    """ImageFolder numbers the folders it finds, so each subset must have the same ones."""
    subsets, used = dict.fromkeys(subset for subset, _ in filled), {name for _, name in filled}
    aligned = {
        (s, name): f"{s}/{folders[name]}" for s in subsets for name in folders if name in used
    }
    report.count_each(EMPTY_FOLDER, [path for key, path in aligned.items() if key not in filled])
    return aligned


def _gestures_in(sample: Sample) -> list[Sample]:
    return [
        replace(
            sample,
            id=f"{sample.id}#{number}",
            parent_id=sample.id,
            objects=[],
            label=each.label,
            start=each.start,
            end=each.end,
        )
        for number, each in enumerate(sample.objects)
        if each.end is not None
    ]


def _names(samples: list[Sample], export: Export) -> list[str]:
    """A folder of frames is named as a file would be, less the suffix."""
    names = export_names(list(map(_file_path, samples)), export.report)
    for index, sample in enumerate(samples):
        if sample.kind == "frames":
            names[index] = stem_of(names[index])
        elif sample.kind == "image":
            names[index] = export.image_types.replace_suffix(names[index])
    return names


def _file_path(sample: Sample) -> str:
    span = f"_{sample.start}-{sample.end}"
    if sample.kind == "frames":
        return f"{sample.path}{span if sample.parent_id else ''}.frames"
    return f"{stem_of(sample.path)}{span}.mp4" if is_part_of_video(sample) else sample.path
