"""torchvision's RetinaNet, fed by our own loader so that it can ignore boxes and be exported."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import get_model, list_models
from torchvision.models.detection import RetinaNet, RetinaNet_ResNet50_FPN_Weights
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import box_iou
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

from hgdata.errors import UsageError, listing
from hgdata.runs.recipes import COCO, RANDOM, Settings
from hgdata.training.inputs import IGNORED
from hgdata.training.networks.base import Detector, Normalized
from hgdata.training.networks.pretrained import downloaded, timm_weights

_STRIDE = 32
_CHANNELS = 256
_LAYERS = {"layer2": "0", "layer3": "1", "layer4": "2"}
_EPSILON = 1e-5  # nn.BatchNorm2d's
_BODY = "backbone.body."


class Model(Detector):
    likes_bfloat16 = True

    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        self._name, self._is_pretrained = settings.model, settings.init != RANDOM
        if (body_name := settings.model.partition(".")[0]) not in (
            known := list_models(include="resnet*")
        ):
            raise UsageError(f"retinanet takes one of {listing(known)} as --model.")
        body = get_model(body_name)
        widths = [body.inplanes // each for each in (4, 2, 1)]
        extra = LastLevelP6P7(_CHANNELS, _CHANNELS)
        self.net = RetinaNet(BackboneWithFPN(body, _LAYERS, widths, _CHANNELS, extra), classes)
        self.normalized = Normalized(self.net.transform.image_mean, self.net.transform.image_std)
        # As in RetinaNet's paper: a batch of one cannot teach batch norm, and edges are edges.
        for name, module in self.net.backbone.body.named_modules() if self._is_pretrained else ():
            if name in ("conv1", "layer1") or isinstance(module, nn.BatchNorm2d):
                module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.net.backbone.body.train(mode and not self._is_pretrained)
        return self

    def loss(self, inputs: Tensor, targets: list[Tensor]) -> Tensor:
        outputs, anchors = self._outputs(inputs)
        truth = [{"boxes": rows[:, :4], "labels": rows[:, 4].long()} for rows in targets]
        with torch.autocast(inputs.device.type, enabled=False):
            matches = [self._matched(anchors[0], **each) for each in truth]
            losses = self.net.head.compute_loss(truth, outputs, anchors, matches)
        return losses["classification"] + losses["bbox_regression"]  # type: ignore[no-any-return]

    def candidates(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs, (anchors,) = self._outputs(inputs)
        boxes = self.net.box_coder.decode_single(outputs["bbox_regression"][0], anchors)
        return boxes, outputs["cls_logits"][0].sigmoid()

    def last_layer(self) -> nn.Module:
        return self.net.head.classification_head.cls_logits  # type: ignore[no-any-return]

    def pretrained(self, source: str) -> dict[str, Tensor]:
        if source == COCO and self._name == "resnet50":
            coco = RetinaNet_ResNet50_FPN_Weights.COCO_V1
            weights = downloaded(
                lambda: coco.get_state_dict(progress=False, check_hash=True, weights_only=True),
                coco.url,
                "or pass --init imagenet for timm's ResNet, ",
            )
        else:
            weights = timm_weights(self._name, source)
        if any(name.startswith(_BODY) for name in weights):
            _allow_for_epsilon(weights)
        else:  # a ResNet alone; the pyramid and the heads start afresh
            fresh = {
                n: each for n, each in self.net.state_dict().items() if not n.startswith(_BODY)
            }
            weights = fresh | {_BODY + name: each for name, each in weights.items()}
        weights = {f"net.{name}": each for name, each in weights.items()}
        return weights | self.normalized.state_dict(prefix="normalized.")

    def _outputs(self, inputs: Tensor) -> tuple[dict[str, Tensor], list[Tensor]]:
        height, width = inputs.shape[1:3]
        planes = functional.pad(
            self.normalized(inputs), (0, -width % _STRIDE, 0, -height % _STRIDE)
        )
        features = list(self.net.backbone(planes).values())
        outputs = {name: each.float() for name, each in self.net.head(features).items()}
        # Anchors take the type of the features, and 16 bits cannot place one.
        pictures, grids = (
            ImageList(planes, [(height, width)] * len(planes)),
            [f[:1, :1].float() for f in features],
        )
        return outputs, self.net.anchor_generator(pictures, grids)

    def _matched(self, anchors: Tensor, boxes: Tensor, labels: Tensor) -> Tensor:
        matcher = self.net.proposal_matcher
        if not len(boxes):
            return torch.full_like(anchors[:, 0], matcher.BELOW_LOW_THRESHOLD, dtype=torch.int64)
        matches = matcher(box_iou(boxes, anchors))
        is_ignored = (matches >= 0) & (labels[matches.clamp(0)] == IGNORED)
        return torch.where(is_ignored, matcher.BETWEEN_THRESHOLDS, matches)


def _allow_for_epsilon(weights: dict[str, Tensor]) -> None:
    """torchvision's COCO model has batch norms that add nothing to the variance."""
    for name in [each for each in weights if each.endswith("running_var")]:
        scale = name.replace("running_var", "weight")
        weights[scale] = weights[scale] * (1 + _EPSILON / weights[name].clamp(1e-30)).sqrt()
