"""Any of timm's classifiers."""

import timm
from torch import Tensor, nn

from hgdata.errors import UsageError
from hgdata.runs.recipes import Settings
from hgdata.training.networks.base import Classifier, Normalized
from hgdata.training.networks.pretrained import timm_weights


class Model(Classifier):
    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        self._name = settings.model
        self.likes_bfloat16 = settings.model.startswith("vgg")
        try:
            config = timm.get_pretrained_cfg(settings.model, allow_unregistered=False)
        except RuntimeError:
            config = None
        if not config:
            raise UsageError(f"timm has no model {settings.model!r}. See timm.list_models().")
        sized = {"img_size": settings.size} if config.fixed_input_size else {}
        self.normalized = Normalized(config.mean, config.std)
        self.net = timm.create_model(settings.model, num_classes=classes, **sized)
        if not isinstance(self.net.get_classifier(), nn.Module):
            raise UsageError(f"{settings.model} has two heads. Choose a --model with one.")
        for weights in self.last_layer().parameters():
            nn.init.normal_(weights, std=0.01)  # timm's are large where there are few classes

    def logits(self, inputs: Tensor) -> Tensor:
        return self.net(self.normalized(inputs))  # type: ignore[no-any-return]

    def last_layer(self) -> nn.Module:
        return self.net.get_classifier()  # type: ignore[no-any-return]

    def pretrained(self, source: str) -> dict[str, Tensor]:
        weights = {f"net.{name}": each for name, each in timm_weights(self._name, source).items()}
        return weights | self.normalized.state_dict(prefix="normalized.")
