"""The feature-fusion paper's classifier: the features that a bee colony keeps, and an RNN."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hgdata.chance import Chance
from hgdata.fusion.bee_colony import selected
from hgdata.fusion.describing import NAMES, PLACING
from hgdata.runs.recipes import RANDOM, Settings
from hgdata.training.inputs import Example, Inputs
from hgdata.training.networks.base import Classifier, one_model
from hgdata.training.networks.motion import MOTIONS, motion

_WIDTH = 128
_SHAPE = len(NAMES) - len(PLACING)
_FLIP_FEATURE_INDICES = [NAMES.index("up_x"), NAMES.index("side")]
_MOST_FITTED = 5000
_FARTHEST = 4  # standard deviations
_NOISE = 0.5


class Model(Classifier):
    mean: Tensor
    scale: Tensor
    kept: Tensor

    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        one_model(settings, "elman")
        self._settings = settings
        self.register_buffer("mean", torch.zeros(_SHAPE))
        self.register_buffer("scale", torch.ones(_SHAPE))
        self.register_buffer("kept", torch.ones(_SHAPE))
        self.given = nn.Linear(_SHAPE + MOTIONS, _WIDTH)
        self.carried = nn.Linear(_WIDTH, _WIDTH, bias=False)
        self.carried.requires_grad_(bool(settings.frames))  # one frame never reaches it
        self.told = nn.Linear(_WIDTH, classes)

    def fit(self, lessons: Sequence[Example], inputs: Inputs) -> None:
        """A run that starts from another keeps that one's features, which its weights need."""
        if (settings := self._settings).init != RANDOM:
            return
        taught = [each for each in lessons if each.label]
        taught = [taught[n] for n in Chance(settings.seed).order(len(taught))[:_MOST_FITTED]]
        rows = np.stack(list(map(inputs.plain, taught))).reshape(len(taught), -1, len(NAMES))
        frames = torch.from_numpy(rows).to(self.mean.device)
        seen = frames[frames[..., -1] > 0][:, :_SHAPE]
        spread = seen.std(0, correction=0)
        self.mean.copy_(seen.mean(0))
        self.scale.copy_(torch.where(spread > 1e-4, 1 / spread, 0))
        if settings.bees:
            halves = self._standardized(frames).chunk(2, 1)  # so that a change can be told
            tables = torch.stack([half.mean(1) for half in halves], 1).cpu().numpy()
            _, labels = np.unique([each.label or "" for each in taught], return_inverse=True)
            chosen = selected(tables, labels, settings.bees, np.random.default_rng(settings.seed))
            self.kept.copy_(torch.from_numpy(chosen))
            if not inputs.is_flip_invariant:
                # Left hands are flipped, so the direction in the image is the product of these two
                # features. The colony's linear objective cannot detect that it needs them.
                self.kept[_FLIP_FEATURE_INDICES] = 1

    def logits(self, inputs: Tensor) -> Tensor:
        frames = inputs if self._settings.frames else inputs[:, None]
        shapes = self._standardized(frames)
        if self.training and self._settings.augment:
            shapes = shapes + _NOISE * torch.randn_like(shapes)
        moves = motion(frames[..., _SHAPE:-1], frames[..., -1])
        first, *rest = self.given(torch.cat([shapes * self.kept, moves], 2)).unbind(1)
        state = first.relu()
        for step in rest:  # equation 15
            state = (step + self.carried(state)).relu()
        return self.told(state)  # type: ignore[no-any-return]

    def last_layer(self) -> nn.Module:
        return self.told

    def _standardized(self, frames: Tensor) -> Tensor:
        shapes = (frames[..., :_SHAPE] - self.mean) * self.scale
        return shapes.clamp(-_FARTHEST, _FARTHEST) * (frames[..., -1:] > 0)
