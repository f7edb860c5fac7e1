"""Table 2 of the YOLOv3 paper."""

from torch import Tensor, nn
from torch.nn import functional

from hgdata.runs.recipes import Settings
from hgdata.training.networks.base import Classifier, Normalized, one_model

_HEIGHT, _WIDTH = 128, 256
_CHANNELS = 64
_POOLS = (2, 3, 3, 3)


class Model(Classifier):
    likes_bfloat16 = True

    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        one_model(settings, "table-2")
        self.normalized, self.net = Normalized(), nn.Sequential()
        for place, pool in enumerate(_POOLS):
            convolution = nn.Conv2d(_CHANNELS if place else 3, _CHANNELS, 3)
            self.net += nn.Sequential(convolution, nn.MaxPool2d(pool), nn.ReLU())
        self.net += nn.Sequential(
            nn.Flatten(),
            *(nn.Linear(192, 128), nn.ReLU(), nn.Dropout(0.2)),
            *(nn.Linear(128, 64), nn.ReLU()),
            *(nn.Linear(64, 32), nn.ReLU()),
            nn.Linear(32, classes),
        )
        for layer in self.net:
            if isinstance(layer, nn.Conv2d | nn.Linear):  # as Keras does, whose table it is
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.get_parameter("bias"))

    def logits(self, inputs: Tensor) -> Tensor:
        planes = functional.interpolate(self.normalized(inputs), (_HEIGHT, _WIDTH), mode="bilinear")
        return self.net(planes)  # type: ignore[no-any-return]

    def last_layer(self) -> nn.Module:
        return self.net[-1]
