"""Write Darknet's layout, with each label file beside its image."""

from pathlib import Path

from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.image_types import DARKNET
from hgdata.formats.losses import Holds
from hgdata.formats.yolo.rendering import row_renderer
from hgdata.manifest.flips import is_flip_invariant
from hgdata.manifest.model import Manifest

IMAGE_TYPES = DARKNET
NEEDS_VALIDATION = True  # without `valid`, Darknet validates on the `train` list


def holds(_: WriteOptions) -> Holds:
    return Holds.BOXES


def write(export: Export) -> None:
    classes = export.manifest.classes
    render = row_renderer(export.manifest, "detect")
    image_lists: dict[str, list[str]] = {}
    for subset, samples in export.subsets.items():
        # Not `images/`: Darknet would look for the labels under `labels/`.
        folder = f"obj_{subset}_data"
        names = export.name_images(samples)
        export.add_images(folder, samples, names)
        export.write_labels(folder, ".txt", samples, names, render)
        image_lists |= export.list_image_paths(subset, [f"{folder}/{name}" for name in names])
    for subset, paths in image_lists.items():
        export.write_list(f"{subset}.txt", paths)
    keys = {"train": "train", "val": "valid", "test": "test"}
    lists = [f"{key} = {subset}.txt" for subset, key in keys.items() if subset in image_lists]
    export.write_list("obj.names", classes)
    # Weights saved beside our files, not in a folder of ours, outlive --overwrite.
    export.write_list(
        "obj.data", [f"classes = {len(classes)}", *lists, "names = obj.names", "backup = ."]
    )


def get_training_hint(manifest: Manifest, _: Path) -> str | None:
    """Return the setting that the network's configuration needs for these classes, if any."""
    return None if is_flip_invariant(manifest) else "flip=0 under [net] in the network's .cfg file"
