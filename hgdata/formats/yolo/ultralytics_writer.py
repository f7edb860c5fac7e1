"""Write the layout that Ultralytics trains on."""

import shlex
from pathlib import Path
from typing import Any

import yaml

from hgdata.errors import UsageError
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.image_types import ULTRALYTICS
from hgdata.formats.losses import Holds
from hgdata.formats.yolo.rendering import row_renderer
from hgdata.hand_points import has_hand_keypoints
from hgdata.manifest.flips import is_flip_invariant
from hgdata.manifest.model import SUBSETS, Manifest, Sample
from hgdata.report import Finding, Report

IMAGE_TYPES = ULTRALYTICS
NEEDS_VALIDATION = True

FLIP_INDICES_RESET = Finding(
    "repair", "flip-idx-reset", "flip_idx lists that swap the joints of a hand, written as identity"
)

_SETTINGS_FILE = "hyp.yaml"
_NO_FLIP_SETTINGS = [
    "# A horizontal flip may change these classes, as it does left and right hands.",
    f"# Train with: yolo train cfg={_SETTINGS_FILE} data=data.yaml",
    "fliplr: 0.0",
]


def holds(options: WriteOptions) -> Holds:
    extras = {"detect": Holds(0), "segment": Holds.OUTLINES, "pose": Holds.KEYPOINTS}
    return Holds.BOXES | extras[options.task]


def choose(samples: list[Sample], options: WriteOptions, _: Report) -> list[Sample]:
    needed = {"segment": "outlines", "pose": "keypoints"}.get(options.task)
    if needed and not any(getattr(each, needed) for s in samples for each in s.objects):
        what = "outlines (RLE masks are not traced)" if needed == "outlines" else needed
        raise UsageError(f"--task {options.task} needs {what}, and this dataset has none.")
    return samples


def write(export: Export) -> None:
    render = row_renderer(export.manifest, export.options.task)
    locations = {subset: f"images/{subset}" for subset in SUBSETS if subset in export.subsets}
    for subset, samples in export.subsets.items():
        names = export.name_images(samples)
        export.add_images(f"images/{subset}", samples, names)
        export.write_labels(f"labels/{subset}", ".txt", samples, names, render)
        if subset == "train" and export.validation_ids:
            # Ultralytics resolves a leading `./` against the directory of the list.
            paths = [f"./images/train/{name}" for name in names]
            for listed_subset, listed_paths in export.list_image_paths(subset, paths).items():
                locations[listed_subset] = f"{listed_subset}.txt"
                export.write_list(locations[listed_subset], listed_paths)
    text = yaml.safe_dump(
        _description(export, locations),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )
    lines = text.splitlines()
    if not is_flip_invariant(export.manifest):
        export.write_list(_SETTINGS_FILE, _NO_FLIP_SETTINGS)
        lines.append(
            f"# Train with cfg={_SETTINGS_FILE}, which sets fliplr: 0.0 for these classes."
        )
    export.write_list("data.yaml", lines)


def get_training_hint(manifest: Manifest, output_directory: Path) -> str:
    """Return the command that trains on an export, with the settings that it needs."""
    arguments = ["yolo", "train", f"data={output_directory / 'data.yaml'}"]
    if not is_flip_invariant(manifest):
        arguments.insert(2, f"cfg={output_directory / _SETTINGS_FILE}")
    return shlex.join(arguments)


def _description(export: Export, locations: dict[str, str]) -> dict[str, Any]:
    """There is no `path`, so Ultralytics starts from the file's own folder, wherever that is."""
    manifest = export.manifest
    # Ultralytics insists on both keys. The test subset must never choose the model.
    description: dict[str, Any] = {
        "train": None,
        "val": locations.get("train", locations.get("test")),
        **locations,
    }
    if export.options.task == "pose":
        description["kpt_shape"] = [len(manifest.keypoint_names), 3]
        if flip_indices := _get_flip_indices(export):
            description["flip_idx"] = flip_indices
        description["kpt_names"] = {
            n: list(manifest.keypoint_names) for n in range(len(manifest.classes))
        }
    return {**description, "nc": len(manifest.classes), "names": dict(enumerate(manifest.classes))}


def _get_flip_indices(export: Export) -> list[int] | None:
    """Return the source's `flip_idx`. A flipped hand is the other hand, with the same joints."""
    recorded: list[int] | None = export.manifest.extra.get("flip_idx")
    if not (recorded and has_hand_keypoints(export.manifest)):
        return recorded
    identity = list(range(len(export.manifest.keypoint_names)))
    export.report.count(FLIP_INDICES_RESET, times=recorded != identity)
    return identity
