"""What the networks that convolve over time share."""

import torch
from torch import Tensor, nn

from hgdata.training.networks.base import Classifier, Normalized


class Volumes(Classifier):
    """It takes frames of RGB bytes. `body` ends in so many `channels`."""

    layout = torch.channels_last_3d

    def __init__(self, body: nn.Module, channels: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.normalized, self.body = Normalized(), body
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(channels, classes)

    def logits(self, inputs: Tensor) -> Tensor:
        pooled = self.body(self.normalized(inputs)).mean((2, 3, 4))
        return self.head(self.dropout(pooled))  # type: ignore[no-any-return]

    def last_layer(self) -> nn.Module:
        return self.head
