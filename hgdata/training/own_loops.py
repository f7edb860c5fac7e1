"""A dataset for a training loop of the user's own."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import Dataset, default_collate
from torchvision import tv_tensors
from torchvision.ops import box_area
from torchvision.transforms.v2.functional import convert_bounding_box_format

from hgdata.choices import USUAL_PAD, Goal
from hgdata.detectors.interface import TRUTH
from hgdata.errors import UsageError
from hgdata.manifest.ancestry import cropping
from hgdata.manifest.model import Manifest
from hgdata.runs.recipes import RECIPES
from hgdata.runs.record import Hands
from hgdata.training.examples import Examples
from hgdata.training.inputs import Example
from hgdata.training.picture_inputs import crop_of, scene_of

# SanitizeBoundingBoxes filters only the first key that equals "labels" in lower case.
_BOX_INDICES_KEY = "LABELS"


class TorchDataset(Dataset[tuple[Any, Any]]):
    """Images are RGB floats from 0 to 1, and labels are places in `classes`."""

    def __init__(
        self, manifest: Manifest, task: Goal, size: int | None, transform: Callable[..., Any] | None
    ) -> None:
        hands = Hands(TRUTH if task == "classify" and not cropping(manifest) else None)
        self._examples = Examples(RECIPES["quick"], hands, {}).lessons(manifest)
        self._task, self._size, self._transform = task, size, transform
        self._places = {name: place for place, name in enumerate(manifest.classes)}
        self.classes = list(manifest.classes)
        self.sample_ids = [example.sample.id for example in self._examples]

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        picture = (example := self._examples[index]).picture()
        if self._task == "detect":
            pixels = scene_of(picture, self._size) if self._size else picture.pixels()
        elif self._size or example.hand:
            pixels = crop_of(picture, example.hand, self._size, USUAL_PAD)
        else:
            pixels = picture.pixels()
        image = tv_tensors.Image(torch.tensor(pixels).permute(2, 0, 1).contiguous() / 255)
        if self._task == "detect":
            target = self._boxes(example, *pixels.shape[:2]) | {"image_id": int(index)}
            if self._transform:
                return _transform_detection(self._transform, image, target)
            return image, target
        return self._transform(image) if self._transform else image, self._places[
            example.label or ""
        ]

    def collate(self, pairs: list[tuple[Any, Any]]) -> Any:
        """A DataLoader's `collate_fn`. torchvision's detectors take lists."""
        if self._task == "detect":
            return [image for image, _ in pairs], [target for _, target in pairs]
        if len({getattr(image, "shape", None) for image, _ in pairs}) > 1:
            raise UsageError(
                "These images differ in size. Pass size=, or a transform that resizes."
            )
        return default_collate(pairs)

    def _boxes(self, example: Example, height: int, width: int) -> dict[str, Any]:
        sample = example.sample
        objects = [each for each in sample.objects if each.box]
        scale = torch.tensor([width / sample.width, height / sample.height] * 2)
        corners = torch.tensor([each.box for each in objects]).reshape(-1, 4) * scale
        return {
            "boxes": tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(height, width)),
            "labels": torch.tensor(
                [self._places[each.label] for each in objects], dtype=torch.int64
            ),
            "iscrowd": torch.tensor([each.ignore for each in objects], dtype=torch.int64),
            "area": box_area(corners),
        }


def _transform_detection(
    transform: Callable[..., Any], image: torch.Tensor, target: dict[str, Any]
) -> tuple[Any, Any]:
    """Apply `transform`, and keep `iscrowd` and `area` consistent with the boxes that it leaves."""
    has_crowd_boxes = bool(target["iscrowd"].any())
    if has_crowd_boxes:
        target = {_BOX_INDICES_KEY: torch.arange(len(target["boxes"]))} | target
    transformed: tuple[Any, Any] = transform(image, target)
    match transformed:
        case (_, {"boxes": torch.Tensor() as boxes, "iscrowd": _} as new_target):
            if has_crowd_boxes:
                _select_remaining_rows(new_target)
            else:
                new_target["iscrowd"] = torch.zeros(len(boxes), dtype=torch.int64)
            if isinstance(boxes, tv_tensors.BoundingBoxes):
                boxes = convert_bounding_box_format(boxes, new_format="XYXY")
            new_target["area"] = box_area(boxes)
    return transformed


def _select_remaining_rows(target: dict[str, Any]) -> None:
    """In place, drop the `labels` and `iscrowd` of the boxes that a transform has removed."""
    box_indices, box_count = target.pop(_BOX_INDICES_KEY, ()), len(target["boxes"])
    for key in ("labels", "iscrowd"):
        if key in target and len(target[key]) != box_count:
            if len(box_indices) != box_count:
                raise UsageError(
                    f"`transform` left {box_count} boxes but {len(target[key])} values of "
                    f"{key!r}. It must filter both, or use v2.SanitizeBoundingBoxes()."
                )
            target[key] = target[key][box_indices]
