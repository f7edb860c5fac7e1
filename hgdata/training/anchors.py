"""YOLOv3's nine anchors: widths and heights in the network's pixels, smallest first."""

from collections.abc import Sequence

import numpy as np

from hgdata.errors import UsageError
from hgdata.manifest.model import Sample

COCO_ANCHORS = [
    *((10, 13), (16, 30), (33, 23)),
    *((30, 61), (62, 45), (59, 119)),
    *((116, 90), (156, 198), (373, 326)),
]
_ROUNDS = 100
_MOST_BOXES = 20_000


def fitted_anchors(samples: Sequence[Sample], long_side: int) -> list[list[float]]:
    """k-means, with the overlap of two shapes in place of their distance."""
    shapes = [
        np.subtract(each.box[2:], each.box[:2]) * long_side / max(sample.width, sample.height)
        for sample in samples
        for each in sample.objects
        if each.box and not each.ignore
    ]
    if len(shapes) < (count := len(COCO_ANCHORS)):
        raise UsageError(f"--fit-anchors needs {count} boxes in train, not {len(shapes)}.")
    sizes = np.array(sorted(shapes, key=np.prod))[:: -(-len(shapes) // _MOST_BOXES)]
    anchors = sizes[(np.arange(count) * 2 + 1) * len(sizes) // (2 * count)]
    for _ in range(_ROUNDS):
        shared = np.minimum(sizes[:, None], anchors).prod(2)
        nearest = (shared / (sizes.prod(1)[:, None] + anchors.prod(1) - shared)).argmax(1)
        for place in np.unique(nearest):
            anchors[place] = sizes[nearest == place].mean(0)
    return sorted(anchors.tolist(), key=np.prod)
