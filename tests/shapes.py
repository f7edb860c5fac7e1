"""Small datasets that a network learns in seconds."""

import json
from dataclasses import replace

import numpy as np
from builders import coco
from patches import film, pixels
from PIL import Image

from hgdata.runs.recipes import RECIPES
from hgdata.runs.record import Run

COLOURS = {"red": (230, 30, 30), "blue": (30, 30, 230)}
SCENE = (96, 64)
TINY_DETECTOR = {"model": "resnet18", "init": "random", "size": 64, "batch": 4, "lr": 3e-4}
TINY_CLASSIFIER = {"model": "test_efficientnet", "init": "random", "size": 32, "batch": 8}
TINY_CLIPS = {"model": "width-0.25", "size": 32, "frames": 8, "batch": 8, "augment": False}


def run_of(recipe, classes, **settings):
    settings = replace(RECIPES[recipe].settings, **settings)
    return Run(
        recipe=recipe, settings=settings, classes=classes, dataset="", fingerprint="", split=""
    )


def scene(seed, colour):
    """Noise with a patch of that colour, and the patch's x, y, width and height."""
    chance = np.random.default_rng(seed)
    pixels = chance.integers(90, 130, (SCENE[1], SCENE[0], 3), np.uint8)
    side = int(chance.integers(26, 38))
    x, y = (int(chance.integers(0, each - side)) for each in SCENE)
    pixels[y : y + side, x : x + side] = COLOURS[colour]
    return pixels, [x, y, side, side]


def scenes(root, sizes=(("train", 24), ("val", 6), ("test", 10)), seed=0):
    """COCO. Each picture has a box of the class hand, and its patch's colour as its label."""
    for subset, count in sizes:
        (root / "images" / subset).mkdir(parents=True)
        rows = {}
        for number in range(count):
            pixels, box = scene(seed := seed + 1, list(COLOURS)[number % 2])
            Image.fromarray(pixels).save(root / f"images/{subset}/{subset}{number}.png")
            rows[f"{subset}{number}.png"] = [{"bbox": box}]
        document = coco(rows, ["hand"], SCENE)
        for number, image in enumerate(document["images"]):
            image["label"] = list(COLOURS)[number % 2]
        (root / "annotations").mkdir(exist_ok=True)
        (root / f"annotations/instances_{subset}.json").write_text(json.dumps(document))
    return root


def sides(root, names=("left", "right"), sizes=(("train", 16), ("val", 4), ("test", 8)), seed=0):
    """Class folders. The first class is bright on the left, and the second on the right."""
    chance = np.random.default_rng(seed)
    for subset, count in sizes:
        for place, name in enumerate(names):
            (root / subset / name).mkdir(parents=True)
            for number in range(count):
                pixels = np.kron(chance.integers(0, 90, (8, 8, 3)), np.ones((4, 4, 1)))
                pixels[:, 16 * place : 16 * place + 16] += 160
                Image.fromarray(pixels.astype(np.uint8)).save(
                    root / f"{subset}/{name}/{number}.png"
                )
    return root


def sliding(way, count=8, start=0):
    """Frames in which a red patch goes right (1), left (-1) or nowhere (0)."""
    lefts = np.linspace(34 - 12 * way, 34 + 12 * way, count).round().astype(int)
    return [pixels(SCENE, red=(x, 14 + start, x + 26, 40 + start)) for x in lefts]


def slides(root, ways, sizes=(("train", 12), ("val", 2), ("test", 3))):
    """Class folders of clips. `ways` has each class's."""
    for name, way in ways.items():
        for place, (subset, count) in enumerate(sizes):
            for number in range(count):
                frames = sliding(way, start=2 * number if not place else 4 * number + 2 * place - 1)
                frames[0][0, : place + 1] = 120  # so that no two files are the same
                film(root / f"{subset}/{name}/{number}.mp4", frames)
    return root
