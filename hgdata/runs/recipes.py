"""The recipes: a network, what it looks at, and settings. Light enough for `--help`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hgdata.choices import Goal

Optimizer = Literal["adamw", "adam", "sgd"]
Schedule = Literal["plateau", "cosine", "steps", "constant"]
Keep = Literal["best", "last"]
Precision = Literal["auto", "mixed", "full"]
Sees = Literal["scenes", "fitted", "squares", "crops", "keypoints", "features", "clips"]

COCO, IMAGENET, RANDOM = "coco", "imagenet", "random"
LONG_SIDE = 1333 / 800  # the most that a detector's picture gets, as a multiple of its `size`
CLIP_FRAMES, CLIP_FPS = 16, 10.0
WINDOWS_KEPT = 4  # training draws from a clip's middle, of at most so many times `frames`


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each is the command-line option of the same name. `frames` is 0 for still pictures."""

    model: str
    init: str
    freeze: bool = False
    size: int = 0
    frames: int = 0
    fps: float = 0.0
    epochs: int
    batch: int
    optimizer: Optimizer = "adamw"
    lr: float
    dampening: float = 0.0
    weight_decay: float = 0.0
    schedule: Schedule = "cosine"
    patience: int = 0
    keep: Keep = "best"
    flip: bool = True
    augment: bool = True
    fit_anchors: bool = False
    bees: int = 0
    precision: Precision = "auto"
    seed: int = 0


class Recipe(NamedTuple):
    """`network` is a module of `networks/`, and `sees` a key of `kinds.KINDS`.

    `frozen` has the settings that differ under --freeze.
    """

    about: str
    network: str
    sees: Sees
    settings: Settings
    frozen: tuple[tuple[str, Any], ...] = ()

    @property
    def task(self) -> Goal:
        return "detect" if self.sees in ("scenes", "fitted", "squares") else "classify"

    @property
    def needs_points(self) -> bool:
        return self.sees in ("keypoints", "features")


def _for_clips(model: str, batch: int) -> Settings:
    return Settings(
        model=model,
        init=RANDOM,
        size=112,
        frames=CLIP_FRAMES,
        fps=CLIP_FPS,
        epochs=40,
        batch=batch,
        optimizer="sgd",
        lr=0.1,
        dampening=0.9,
        weight_decay=0.001,
        schedule="steps",
        flip=False,
    )


RECIPES = {
    "retinanet": Recipe(
        "The composite paper's detector: ResNet-50, FPN and focal loss.",
        "retinanet",
        "scenes",
        Settings(
            model="resnet50",
            init=COCO,
            size=800,
            epochs=150,
            batch=1,
            lr=1e-5,
            schedule="plateau",
            patience=25,
            augment=False,
        ),
    ),
    "mobilenet": Recipe(
        "The composite paper's classifier: MobileNetV1 on small crops.",
        "timm_model",
        "crops",
        Settings(
            model="mobilenetv1_100",
            init=RANDOM,
            size=64,
            epochs=150,
            batch=32,
            lr=1e-3,
            schedule="plateau",
            patience=25,
            flip=False,
            augment=False,
        ),
    ),
    "quick": Recipe(
        "A pretrained MobileNetV3 on crops, for a laptop and little data.",
        "timm_model",
        "crops",
        Settings(
            model="mobilenetv3_small_100.lamb_in1k",
            init=IMAGENET,
            size=128,
            epochs=10,
            batch=32,
            lr=1e-3,
            weight_decay=0.01,
        ),
    ),
    "landmarks": Recipe(
        "A small classifier on MediaPipe's keypoints. It trains in seconds.",
        "keypoints",
        "keypoints",
        Settings(model="mlp", init=RANDOM, epochs=60, batch=32, lr=3e-3, weight_decay=0.05),
    ),
    "yolov3": Recipe(
        "The YOLOv3 paper's detector: Darknet-53, three scales and nine anchors.",
        "yolov3",
        "fitted",
        Settings(
            model="darknet53",
            init=IMAGENET,
            size=416,
            epochs=30,
            batch=8,
            optimizer="adam",
            lr=1e-3,
            weight_decay=5e-4,
            keep="last",
        ),
    ),
    "ssd": Recipe(
        "That paper's other detector: SSD300 on VGG-16.",
        "ssd",
        "squares",
        Settings(
            model="vgg16.tv_in1k",
            init=IMAGENET,
            size=300,
            epochs=30,
            batch=8,
            optimizer="adam",
            lr=1e-4,
            weight_decay=5e-4,
            keep="last",
        ),
    ),
    "vgg16": Recipe(
        "That paper's large classifier: a pretrained VGG-16 on crops.",
        "timm_model",
        "crops",
        Settings(
            model="vgg16.tv_in1k",
            init=IMAGENET,
            size=224,
            epochs=30,
            batch=16,
            optimizer="sgd",
            lr=1e-3,
            weight_decay=5e-4,
        ),
    ),
    "small-cnn": Recipe(
        "That paper's Table 2: four convolutions and four dense layers on crops.",
        "small_cnn",
        "crops",
        Settings(
            model="table-2", init=RANDOM, size=256, epochs=30, batch=16, optimizer="adam", lr=1e-3
        ),
    ),
    "mobilenet3d": Recipe(
        "The Signal for Help paper's classifier of clips: a 3D MobileNet.",
        "mobilenet3d",
        "clips",
        _for_clips("width-2", 64),
        (("epochs", 39), ("batch", 40), ("lr", 5e-4), ("schedule", "constant")),
    ),
    "resnext3d": Recipe(
        "That paper's baseline: a 3D ResNeXt-101.",
        "resnext3d",
        "clips",
        _for_clips("resnext101", 46),
        (("epochs", 10), ("batch", 128), ("lr", 0.01), ("schedule", "constant")),
    ),
    "fusion-rnn": Recipe(
        "The feature-fusion paper's system: a hand's shape, a bee colony and an RNN.",
        "fusion_rnn",
        "features",
        Settings(
            model="elman",
            init=RANDOM,
            epochs=60,
            batch=32,
            lr=3e-3,
            weight_decay=0.05,
            keep="last",
            flip=False,
            bees=20,
        ),
    ),
}
