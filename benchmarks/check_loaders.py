"""Check that torchvision and Ultralytics load our exports of a dataset, also after a move.

Neither is a dependency: `pip install torchvision ultralytics`, then give a dataset's name or path.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import hgdata


def main() -> None:
    data = hgdata.load(sys.argv[1] if len(sys.argv) > 1 else None)
    tasks: list[Any] = ["detect"]
    tasks += ["segment"] if data.objects.segmentation.notna().any() else []
    tasks += ["pose"] if data.keypoint_names else []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(YOLO_OFFLINE="true", YOLO_CONFIG_DIR=scratch, YOLO_AUTOINSTALL="false")
        found = {"torchvision VOC": _voc(data, Path(scratch))}
        found |= {f"Ultralytics {task}": _ultralytics(data, Path(scratch), task) for task in tasks}
    wanted = len(data), len(data.objects)
    for loader, counts in found.items():
        print(f"{loader}: {counts[0]} of {wanted[0]} images, {counts[1]} of {wanted[1]} objects")
    sys.exit(any(counts != wanted for counts in found.values()))


def _voc(data: hgdata.Dataset, scratch: Path) -> tuple[int, int]:
    from torchvision.datasets import VOCDetection

    subsets = data.export(scratch / "VOCdevkit/VOC2007", "voc").subsets
    loaded = [item for name in subsets for item in VOCDetection(scratch, "2007", name)]
    return len(loaded), sum(len(target["annotation"]["object"]) for _, target in loaded)


def _ultralytics(data: hgdata.Dataset, scratch: Path, task: Any) -> tuple[int, int]:
    from ultralytics import settings
    from ultralytics.data import YOLODataset, utils

    settings.update(sync=False)
    utils.check_font = lambda *_: None  # it would download one
    written = data.export(scratch / task, "yolo", task=task)
    moved = written.out.rename(scratch / f"moved-{task}")
    described = utils.check_det_dataset(str(moved / "data.yaml"), autodownload=False)
    loaded = [YOLODataset(described[name], data=described, task=task) for name in written.subsets]
    labels = [label for subset in loaded for label in subset.labels]
    shapes = {"detect": "bboxes", "segment": "segments", "pose": "keypoints"}[task]
    return len(labels), sum(len(label[shapes]) for label in labels)


if __name__ == "__main__":
    main()
