"""What the loop asks of a network, and what all classifiers and all detectors share."""

from collections.abc import Sequence
from importlib import import_module
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from hgdata.errors import UsageError, listing
from hgdata.runs.recipes import Settings
from hgdata.runs.record import Run
from hgdata.training.inputs import IGNORED, Example, Inputs

_CANDIDATES = 1000
_MOST_BOXES = 100  # COCO scores no more
_SAME_OBJECT = 0.5
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


class Network(nn.Module):
    """It takes what `inputs` makes. With targets it returns the loss, and else its answer."""

    likes_bfloat16 = False  # on a CPU that has it; small convolutions get slower
    layout = torch.channels_last

    def last_layer(self) -> nn.Module:
        """The one that depends on the classes."""
        raise NotImplementedError

    def pretrained(self, source: str) -> dict[str, Tensor]:
        """The weights of a named start, or of a file, by this network's names for them."""
        raise UsageError("This recipe has no pretrained weights. Its --init is random, or a run.")

    def keeps_last_layer(self, pretrained: dict[str, Tensor]) -> bool:
        return False

    def fit(self, lessons: Sequence[Example], inputs: Inputs) -> None:
        """Take from the train part what no gradient teaches. It is saved with the weights."""

    def placed(self, device: torch.device) -> Self:
        return self.to(device, memory_format=self.layout)  # type: ignore[call-overload, no-any-return]


class Classifier(Network):
    """Its answer is each class's probability."""

    def logits(self, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, inputs: Tensor, targets: Tensor | None = None) -> Tensor:
        logits = self.logits(inputs).float()
        if targets is None:
            return logits.softmax(1)
        # An idle hand is taught to be unsure, so that the hand with the gesture is the surest.
        own = functional.one_hot(targets.clamp(0), logits.shape[1])
        shares = torch.where(targets[:, None] == IGNORED, 1 / logits.shape[1], own)
        return functional.cross_entropy(logits, shares)


class Detector(Network):
    """Its answer is the boxes, scores and classes in one picture, surest first."""

    def loss(self, inputs: Tensor, targets: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def candidates(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Every box that it considers, and each one's score for each class."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, targets: Tensor | None = None) -> Tensor | tuple[Tensor, ...]:
        from torchvision.ops import clip_boxes_to_image, nms

        if targets is not None:
            return self.loss(inputs, [rows[rows[:, 2] > 0] for rows in targets])
        boxes, table = self.candidates(inputs)
        scores, places = table.flatten().topk(min(_CANDIDATES, table.numel()))
        size = inputs.shape[1], inputs.shape[2]
        boxes, labels = (
            clip_boxes_to_image(boxes[places // table.shape[1]], size),
            places % table.shape[1],
        )
        apart = boxes + (labels * (max(size) + 1))[:, None]  # classes do not suppress each other
        kept = nms(apart, scores, _SAME_OBJECT)
        kept = kept[torch.ones_like(kept).cumsum(0) <= _MOST_BOXES]  # a slice cannot be exported
        return boxes[kept], scores[kept], labels[kept]


def one_model(settings: Settings, *known: str) -> None:
    if settings.model not in known:
        raise UsageError(f"--model {settings.model}: this recipe has {listing(known)}.")


class Normalized(nn.Module):
    """From rows of RGB bytes to the planes of floats that a network was pretrained on."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: tuple[float, ...] = _MEAN, std: tuple[float, ...] = _STD) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean) * 255)
        self.register_buffer("std", torch.tensor(std) * 255)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.std).movedim(-1, 1)


def network_for(run: Run) -> Network:
    """With random weights."""
    module = import_module(f"hgdata.training.networks.{run.kind.network}")
    return module.Model(run.settings, len(run.classes))  # type: ignore[no-any-return]
