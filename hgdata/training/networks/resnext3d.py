"""ResNeXt with 3D convolutions in 32 groups, as Köpüklü and others (2019) lay it out."""

from torch import Tensor, nn
from torchvision.ops import Conv3dNormActivation

from hgdata.runs.recipes import Settings
from hgdata.training.networks.base import one_model
from hgdata.training.networks.volumes import Volumes

_DEPTHS = {"resnext50": (3, 4, 6, 3), "resnext101": (3, 4, 23, 3)}
_GROUPS = 32


class Model(Volumes):
    likes_bfloat16 = True

    def __init__(self, settings: Settings, classes: int) -> None:
        one_model(settings, *_DEPTHS)
        layers = [Conv3dNormActivation(3, given := 64, 7, (1, 2, 2)), nn.MaxPool3d(3, 2, 1)]
        for stage, blocks in enumerate(_DEPTHS[settings.model]):
            for block in range(blocks):
                layers.append(_Block(given, given := 256 << stage, 2 if stage and not block else 1))
        super().__init__(nn.Sequential(*layers), given, classes, dropout=0)


class _Block(nn.Module):
    def __init__(self, given: int, made: int, stride: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            Conv3dNormActivation(given, made // 2, 1),
            Conv3dNormActivation(made // 2, made // 2, stride=stride, groups=_GROUPS),
            last := Conv3dNormActivation(made // 2, made, 1, activation_layer=None),
        )
        nn.init.zeros_(last[1].weight)  # so that a deep one starts as a shallow one
        self.shortcut = nn.Identity()
        if given != made:
            self.shortcut = Conv3dNormActivation(given, made, 1, stride, activation_layer=None)

    def forward(self, planes: Tensor) -> Tensor:
        return (self.change(planes) + self.shortcut(planes)).relu()  # type: ignore[no-any-return]
