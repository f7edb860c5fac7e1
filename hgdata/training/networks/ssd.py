"""torchvision's SSD on VGG-16, fed by our own loader as RetinaNet is."""

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.ssd import SSD, SSDFeatureExtractorVGG
from torchvision.models.vgg import cfgs, make_layers
from torchvision.ops import box_iou

from hgdata.errors import UsageError
from hgdata.runs.recipes import Settings
from hgdata.training.inputs import IGNORED
from hgdata.training.networks.base import Detector, Normalized, one_model
from hgdata.training.networks.pretrained import timm_weights

_RATIOS = [[2], [2, 3], [2, 3], [2, 3], [2], [2]]
_SCALES = [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05]
_SMALLEST = 300
_CERTAIN = 1e4


class Model(Detector):
    likes_bfloat16 = True

    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        one_model(settings, "vgg16.tv_in1k")
        if settings.size < _SMALLEST:
            raise UsageError(f"ssd needs a --size of {_SMALLEST} or more.")
        self._name, layers = settings.model, make_layers(cfgs["D"])
        self._convolutions = {n: e for n, e in enumerate(layers) if isinstance(e, nn.Conv2d)}
        for each in self._convolutions.values():
            nn.init.kaiming_normal_(each.weight, mode="fan_out")
        self.normalized = Normalized()
        self.net = SSD(
            SSDFeatureExtractorVGG(layers, highres=False),
            DefaultBoxGenerator(_RATIOS, scales=_SCALES),
            (settings.size, settings.size),
            classes + 1,  # the first is background
        )

    def loss(self, inputs: Tensor, targets: list[Tensor]) -> Tensor:
        outputs, anchors = self._outputs(inputs)
        logits, truth, matches = outputs["cls_logits"].clone(), [], []
        with torch.autocast(inputs.device.type, enabled=False):
            for place, rows in enumerate(targets):
                is_ignored = rows[:, 4] == IGNORED
                boxes, labels = rows[~is_ignored, :4], rows[~is_ignored, 4].long() + 1
                truth.append({"boxes": boxes, "labels": labels})
                matches.append(matched := self._matched(boxes, anchors[0]))
                # Sure to be background, an anchor on an ignored box is no hard negative.
                spared = (self._matched(rows[is_ignored, :4], anchors[0]) >= 0) & (matched < 0)
                logits[place, spared, 0] = _CERTAIN
            losses = self.net.compute_loss(
                truth, outputs | {"cls_logits": logits}, anchors, matches
            )
        return losses["classification"] + losses["bbox_regression"]  # type: ignore[no-any-return]

    def candidates(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs, (anchors,) = self._outputs(inputs)
        boxes = self.net.box_coder.decode_single(outputs["bbox_regression"][0], anchors)
        return boxes, outputs["cls_logits"][0].softmax(1)[:, 1:]

    def last_layer(self) -> nn.Module:
        return self.net.head.classification_head  # type: ignore[no-any-return]

    def pretrained(self, source: str) -> dict[str, Tensor]:
        """VGG's convolutions. The layers that SSD adds start afresh."""
        given, names = timm_weights(self._name, source), {m: n for n, m in self.named_modules()}
        weights = self.state_dict()
        for place, layer in self._convolutions.items():
            for part in ("weight", "bias"):
                del weights[name := f"{names[layer]}.{part}"]
                if (tensor := given.get(f"features.{place}.{part}")) is not None:
                    weights[name] = tensor
        return weights

    def _outputs(self, inputs: Tensor) -> tuple[dict[str, Tensor], list[Tensor]]:
        planes = self.normalized(inputs)
        features = list(self.net.backbone(planes).values())
        outputs = {name: each.float() for name, each in self.net.head(features).items()}
        pictures = ImageList(planes, [tuple(planes.shape[2:])] * len(planes))
        return outputs, self.net.anchor_generator(pictures, [f[:1, :1].float() for f in features])

    def _matched(self, boxes: Tensor, anchors: Tensor) -> Tensor:
        """Each anchor's box, or -1."""
        if not len(boxes):
            return torch.full_like(anchors[:, 0], -1, dtype=torch.int64)
        return self.net.proposal_matcher(box_iou(boxes, anchors))  # type: ignore[no-any-return]
