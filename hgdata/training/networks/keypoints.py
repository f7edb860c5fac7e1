"""A small classifier on a hand's 21 keypoints, in a picture or through a clip."""

import torch
from torch import Tensor, nn

from hgdata.hand_points import BONES, PALM
from hgdata.runs.recipes import Settings
from hgdata.training.networks.base import Classifier, one_model
from hgdata.training.networks.motion import MOTIONS, motion

_WIDTH = 256
_POINTS = 21
_TIPS = [0, 4, 8, 12, 16, 20]  # and the wrist
_TINY = 1e-6


class Model(Classifier):
    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        one_model(settings, "mlp")
        self._takes_clips = bool(settings.frames)
        given = features(torch.ones(1, _POINTS, 3)).shape[1] + MOTIONS * self._takes_clips
        self.net = nn.Sequential(
            nn.Linear(given, _WIDTH),
            nn.GELU(),
            _OverTime() if self._takes_clips else nn.Linear(_WIDTH, _WIDTH),
            nn.GELU(),
            nn.Linear(_WIDTH, classes),
        )

    def logits(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            described = _clip_features(inputs) if self._takes_clips else features(inputs)
        return self.net(described)  # type: ignore[no-any-return]

    def last_layer(self) -> nn.Module:
        return self.net[-1]


class _OverTime(nn.Module):
    """Finds changes over eleven frames, wherever in the window they are."""

    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv1d(_WIDTH, _WIDTH // 2, 3, padding=1),
            nn.GELU(),
            nn.Conv1d(_WIDTH // 2, _WIDTH, 3, padding=4, dilation=4),
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.net(frames.transpose(1, 2)).amax(2)  # type: ignore[no-any-return]


def _clip_features(points: Tensor) -> Tensor:
    places = points[..., :2]
    palms = places[:, :, PALM].mean(2)
    sizes: Tensor = (places - palms[:, :, None]).norm(dim=3).mean(2)
    shapes = torch.unflatten(features(points.flatten(0, 1)), 0, (-1, points.shape[1]))
    return torch.cat([shapes, motion(palms, sizes)], 2) * (sizes > 0)[..., None]


def features(points: Tensor) -> Tensor:
    """Free of place and size, but not of orientation: a thumb may point up or down.

    A left hand is mirrored into a right one, so that its palm is told from its back.
    """
    side = points[:, :1, 2]
    places = points[:, :, :2] - points[:, PALM, :2].mean(1, keepdim=True)
    places = places * torch.stack([torch.where(side < 0, -1.0, 1.0), torch.ones_like(side)], 2)
    places = places / (places.square().sum(2, keepdim=True).mean(1, keepdim=True).sqrt() + _TINY)
    up = _unit(places[:, 9:10] - places[:, :1])
    across = torch.stack([-up[..., 1], up[..., 0]], 2)
    upright = torch.stack([(places * across).sum(2), (places * up).sum(2)], 2)
    starts, ends = ([bone[end] - 1 for bone in BONES] for end in (0, 1))
    bones = _unit(upright[:, ends] - upright[:, starts])
    reaches = (places[:, _TIPS, None] - places[:, None]).norm(dim=3) - 1
    return torch.cat([each.flatten(1) for each in (places, up, upright, bones, reaches, side)], 1)


def _unit(vectors: Tensor) -> Tensor:
    return vectors / (vectors.norm(dim=2, keepdim=True) + _TINY)  # type: ignore[no-any-return]
