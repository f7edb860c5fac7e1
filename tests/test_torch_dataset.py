"""Detection targets of `torch_dataset` have what torchvision's reference scripts read."""

import pytest
import torch
from builders import build, coco, photo
from torchvision.transforms import v2

import hgdata


def crop_left_half(image, target):
    boxes = v2.functional.crop(target["boxes"], 0, 0, 100, 100)
    return v2.functional.crop(image, 0, 0, 100, 100), target | {"boxes": boxes}


def increment_labels(image, target):
    return image, target | {"labels": target["labels"] + 1}


def drop_first_box(image, target):
    return image, target | {key: target[key][1:] for key in ("boxes", "labels")}


@pytest.fixture
def dataset(root):
    """Two images of 200 x 100 with three boxes. In the first, the last box is a crowd."""
    boxes = [
        {"bbox": [150, 10, 30, 30], "category_id": 1},
        {"bbox": [80, 10, 40, 30], "category_id": 2},
        {"bbox": [10, 50, 20, 20], "category_id": 1},
    ]
    images = {"0.jpg": [*boxes[:2], boxes[2] | {"iscrowd": 1}], "1.jpg": boxes}
    for seed, name in enumerate(images):
        photo(root / name, seed, (200, 100))
    build(root, {"annotations.json": coco(images)})
    return root


def test_torch_dataset_keeps_ignored_boxes_as_crowds(dataset):
    _, target = hgdata.torch_dataset(dataset)[0]
    assert target.keys() == {"boxes", "labels", "iscrowd", "area", "image_id"}
    assert (target["iscrowd"].tolist(), target["iscrowd"].dtype) == ([0, 0, 1], torch.int64)
    assert (target["area"].tolist(), target["image_id"]) == ([900, 1200, 400], 0)


@pytest.mark.parametrize(
    "labels_getter", ["default", lambda pair: (pair[1]["labels"], pair[1]["iscrowd"])]
)
def test_iscrowd_and_area_follow_boxes_through_v2_transforms(dataset, labels_getter):
    sanitize = v2.SanitizeBoundingBoxes(labels_getter=labels_getter)
    transform = v2.Compose([increment_labels, crop_left_half, sanitize, v2.ToPureTensor()])
    data = hgdata.torch_dataset(dataset, transform=transform)
    for index, expected_iscrowd in enumerate([[0, 1], [0, 0]]):
        _, target = data[index]
        assert target.pop("image_id") == index
        assert {key: value.tolist() for key, value in target.items()} == {
            "boxes": [[80, 10, 100, 40], [10, 50, 30, 70]],
            "labels": [2, 1],
            "iscrowd": expected_iscrowd,
            "area": [600, 400],
        }


def test_transform_that_misaligns_iscrowd_is_rejected(dataset):
    with pytest.raises(hgdata.UsageError, match="left 2 boxes but 3 values of 'iscrowd'"):
        hgdata.torch_dataset(dataset, transform=drop_first_box)[0]
