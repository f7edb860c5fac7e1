"""MobileNetV1 with 3D convolutions, as Köpüklü and others (2019) lay it out."""

from torch import nn
from torchvision.ops import Conv3dNormActivation

from hgdata.runs.recipes import Settings
from hgdata.training.networks.base import one_model
from hgdata.training.networks.volumes import Volumes

_WIDTHS = {f"width-{width:g}": width for width in (0.25, 0.5, 1, 1.5, 2)}
_STAGES = ((64, 1, 2), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 1))


class Model(Volumes):
    def __init__(self, settings: Settings, classes: int) -> None:
        one_model(settings, *_WIDTHS)
        width = _WIDTHS[settings.model]
        layers = [Conv3dNormActivation(3, given := int(32 * width), stride=(1, 2, 2))]
        for channels, blocks, stride in _STAGES:
            for block in range(blocks):
                layers += [
                    Conv3dNormActivation(given, given, stride=1 if block else stride, groups=given),
                    Conv3dNormActivation(given, given := int(channels * width), 1),
                ]
        super().__init__(nn.Sequential(*layers), given, classes, dropout=0.2)
