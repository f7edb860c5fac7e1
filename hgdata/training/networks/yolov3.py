"""YOLOv3: timm's Darknet-53, and three heads with three anchors each."""

import math
from collections.abc import Sequence
from functools import partial

import timm
import torch
from timm.layers import ConvNormAct
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_convert, box_iou

from hgdata.runs.recipes import Settings
from hgdata.training.anchors import COCO_ANCHORS, fitted_anchors
from hgdata.training.inputs import IGNORED, Example, Inputs
from hgdata.training.networks import darknet_file
from hgdata.training.networks.base import Detector, Normalized, one_model
from hgdata.training.networks.pretrained import timm_weights

_STRIDES = (32, 16, 8)
_PER_CELL = 3
_BOX_AND_PRESENCE = 5
_SPARED = 0.7  # a guess that overlaps a true box by more is not punished
_RARE = math.log(0.01 / 0.99)
_LARGEST_LOG = 8
_GREY = 127.5

_Leaky = partial(nn.LeakyReLU, 0.1)
_layer = partial(ConvNormAct, act_layer=_Leaky)


class Model(Detector):
    likes_bfloat16 = True
    anchors: Tensor  # widths and heights in pixels, for the coarsest scale first

    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        one_model(settings, "darknet53")
        self._settings, self._classes = settings, classes
        self.normalized = Normalized((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))
        self.body = timm.create_model(settings.model, num_classes=0, act_layer=_Leaky)
        self.necks, self.bridges, self.widens, self.heads = (nn.ModuleList() for _ in range(4))
        for given, width in ((1024, 512), (768, 256), (384, 128)):
            neck = nn.Sequential(_layer(given, width))
            for _ in range(2):
                neck += nn.Sequential(_layer(width, 2 * width, 3), _layer(2 * width, width))
            self.necks.append(neck)
            self.widens.append(_layer(width, 2 * width, 3))
            self.heads.append(head := nn.Conv2d(2 * width, _outputs_for(classes), 1))
            nn.init.normal_(head.weight, std=0.01)
            head.get_parameter("bias").data.zero_().view(_PER_CELL, -1)[:, 4] = _RARE
        self.bridges.extend(_layer(width, width // 2) for width in (512, 256))
        self.register_buffer("anchors", _by_scale(COCO_ANCHORS))

    def fit(self, lessons: Sequence[Example], inputs: Inputs) -> None:
        if self._settings.fit_anchors:
            samples = [each.sample for each in lessons]
            self.anchors.copy_(_by_scale(fitted_anchors(samples, self._settings.size)))

    def loss(self, inputs: Tensor, targets: list[Tensor]) -> Tensor:
        guesses, places = self._guesses(inputs)
        area = inputs.shape[1] * inputs.shape[2]
        with torch.autocast(inputs.device.type, enabled=False):
            each = zip(guesses, targets, strict=True)
            return torch.stack([self._loss(*pair, places, area) for pair in each]).mean()

    def candidates(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        guesses, places = self._guesses(inputs)
        sureness = guesses[0, :, 4:].sigmoid()
        return _boxes(guesses[0], places), sureness[:, :1] * sureness[:, 1:]

    def last_layer(self) -> nn.Module:
        return self.heads

    def pretrained(self, source: str) -> dict[str, Tensor]:
        """What the source lacks starts afresh: all but Darknet-53, or other classes' heads."""
        own = self.state_dict()
        if darknet_file.is_one(source):
            names = {module: name for name, module in self.named_modules()}
            body = [names[each] for each in self.body.modules() if isinstance(each, ConvNormAct)]
            return own | darknet_file.read(source, own, body, _after_the_body())
        rest = {name: each for name, each in own.items() if not name.startswith("body.")}
        body_weights = timm_weights(self._settings.model, source)
        imagenet = Normalized().state_dict(prefix="normalized.")
        return rest | imagenet | {f"body.{name}": each for name, each in body_weights.items()}

    def keeps_last_layer(self, pretrained: dict[str, Tensor]) -> bool:
        return all(
            pretrained[name].shape == each.shape
            for name, each in self.heads.state_dict(prefix="heads.").items()
        )

    def _guesses(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """A row for each anchor of each cell; and its column, row, stride, width and height."""
        height, width = inputs.shape[1:3]
        room = (0, 0, 0, -width % _STRIDES[0], 0, -height % _STRIDES[0])
        planes = self.body.stem(self.normalized(functional.pad(inputs.float(), room, value=_GREY)))
        stages = [planes := stage(planes) for stage in self.body.stages]
        guesses, places = [], []
        for scale, stride in enumerate(_STRIDES):
            if scale:
                coarser = functional.interpolate(self.bridges[scale - 1](planes), scale_factor=2)
                planes = torch.cat([coarser, stages[-1 - scale]], 1)
            planes = self.necks[scale](planes)
            told = self.heads[scale](self.widens[scale](planes)).float().permute(0, 2, 3, 1)
            guesses.append(told.reshape(len(told), -1, _BOX_AND_PRESENCE + self._classes))
            places.append(_places(told.shape[1], told.shape[2], stride, self.anchors[scale]))
        return torch.cat(guesses, 1), torch.cat(places)

    def _loss(self, guesses: Tensor, rows: Tensor, places: Tensor, area: int) -> Tensor:
        """Darknet's, for one picture: each box is taught to the one anchor most like it."""
        with torch.no_grad():
            counts = torch.ones_like(guesses[:, 4])
            if len(rows):
                counts[box_iou(_boxes(guesses, places), rows[:, :4]).amax(1) > _SPARED] = 0
            centres, sizes = box_convert(rows[:, :4], "xyxy", "cxcywh").split(2, 1)
            within = centres[:, None] / places[:, 2:3] - places[:, :2]
            shared = torch.minimum(sizes[:, None], places[:, 3:]).prod(2)
            likeness = shared / (sizes.prod(1)[:, None] + places[:, 3:].prod(1) - shared)
            owners = (likeness * ((within >= 0) & (within < 1)).all(2)).argmax(1)
            is_taught = rows[:, 4] != IGNORED
            counts[owners[~is_taught]] = 0
            owners, centres, sizes = owners[is_taught], centres[is_taught], sizes[is_taught]
            present = torch.zeros_like(counts)
            present[owners] = counts[owners] = 1
            labels = functional.one_hot(rows[is_taught, 4].long(), self._classes).float()
            own, weight = places[owners], 2 - sizes.prod(1, keepdim=True) / area
        told = guesses[owners]
        entropy = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
        return (  # type: ignore[no-any-return]
            entropy(guesses[:, 4], present, counts)
            + entropy(told[:, 5:], labels)
            + entropy(told[:, :2], centres / own[:, 2:3] - own[:, :2], weight)
            + (weight * (told[:, 2:4] - (sizes / own[:, 3:]).log()).square()).sum() / 2
        )


def _outputs_for(classes: int) -> int:
    return _PER_CELL * (_BOX_AND_PRESENCE + classes)


def _by_scale(anchors: Sequence[Sequence[float]]) -> Tensor:
    return torch.tensor(anchors, dtype=torch.float32).reshape(-1, _PER_CELL, 2).flip(0)


def _places(rows: int, columns: int, stride: int, anchors: Tensor) -> Tensor:
    count = partial(torch.arange, device=anchors.device)
    y, x, which = torch.meshgrid(count(rows), count(columns), count(_PER_CELL), indexing="ij")
    cells = torch.stack([x, y, torch.full_like(x, stride)], 3)
    return torch.cat([cells, anchors[which]], 3).flatten(0, 2)


def _boxes(guesses: Tensor, places: Tensor) -> Tensor:
    """The paper's equation 1, as corners."""
    centres = (guesses[:, :2].sigmoid() + places[:, :2]) * places[:, 2:3]
    halves = guesses[:, 2:4].clamp(max=_LARGEST_LOG).exp() * places[:, 3:] / 2
    return torch.cat([centres - halves, centres + halves], 1)


def _after_the_body() -> list[str]:
    """The other layers, in the order of Darknet's yolov3.cfg."""
    names = []
    for scale in range(len(_STRIDES)):
        names += [f"bridges.{scale - 1}"] if scale else []
        names += [*(f"necks.{scale}.{n}" for n in range(5)), f"widens.{scale}", f"heads.{scale}"]
    return names
