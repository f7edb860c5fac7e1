"""The networks of the YOLOv3 and Signal for Help papers."""

import os

import cv2
import numpy as np
import pytest
import torch
from patches import patch_in, pixels
from shapes import run_of, scenes, sides

import hgdata
from hgdata.manifest.model import Object, Sample
from hgdata.media.pictures import Picture
from hgdata.runs.recipes import RECIPES
from hgdata.training import schedules
from hgdata.training.anchors import COCO_ANCHORS, fitted_anchors
from hgdata.training.inputs import IGNORED, Example
from hgdata.training.kinds import inputs_for
from hgdata.training.networks.base import network_for
from hgdata.training.starting import start


def darknet_layers(classes):
    """yolov3.cfg: each layer's text, and for a convolution its shape and whether it is normed."""
    layers = []

    def convolve(given, made, size, stride=1, *, normed=True):
        text = f"[convolutional]\nfilters={made}\nsize={size}\nstride={stride}\npad=1\n"
        text += "batch_normalize=1\nactivation=leaky" if normed else "activation=linear"
        layers.append((text, (made, given, size, size), normed))

    def add(*texts):
        layers.extend((text, None, None) for text in texts)

    convolve(3, 32, 3)
    for width, blocks in zip((32, 64, 128, 256, 512), (1, 2, 8, 8, 4), strict=True):
        convolve(width, 2 * width, 3, 2)
        for _ in range(blocks):
            convolve(2 * width, width, 1)
            convolve(width, 2 * width, 3)
            add("[shortcut]\nfrom=-3\nactivation=linear")
    anchors = ",".join(map(str, np.ravel(COCO_ANCHORS)))
    for given, width, mask, skip in (
        (1024, 512, "6,7,8", 0),
        (768, 256, "3,4,5", 61),
        (384, 128, "0,1,2", 36),
    ):
        if skip:
            add("[route]\nlayers=-4")
            convolve(2 * width, width, 1)
            add("[upsample]\nstride=2", f"[route]\nlayers=-1,{skip}")
        for place in range(3):
            convolve(2 * width if place else given, width, 1)
            convolve(width, 2 * width, 3)
        convolve(2 * width, 3 * (5 + classes), 1, normed=False)
        add(f"[yolo]\nmask={mask}\nanchors={anchors}\nclasses={classes}\nnum=9\nthresh=0")
    return layers


def write_weights(path, layers):
    chance = np.random.default_rng(0)
    with open(path, "wb") as file:
        np.int32([0, 2, 0, 0, 0]).tofile(file)
        for _, shape, normed in (each for each in layers if each[1]):
            for low, high in [(-0.1, 0.1), (0.7, 1.3), (-0.1, 0.1), (0.7, 1.3)][
                : 4 if normed else 1
            ]:
                chance.uniform(low, high, shape[0]).astype("<f4").tofile(file)
            (
                (chance.random(shape, np.float32) - 0.5) * 3.2 / float(np.prod(shape[1:])) ** 0.5
            ).tofile(file)
    return path


def started(classes, path):
    run = run_of("yolov3", list(map(str, range(classes))), init=path)
    start(network := network_for(run), run)
    return network.eval()


def test_darknet_weights_give_opencvs_boxes_and_scores():
    layers = darknet_layers(80)
    assert os.path.getsize(write_weights("yolov3.weights", layers)) == 248_007_048  # as published
    with open("yolov3.cfg", "w") as file:
        file.write("\n".join(["[net]\nwidth=96\nheight=64\nchannels=3", *(e[0] for e in layers)]))
    picture = np.random.default_rng(1).integers(0, 256, (1, 64, 96, 3), np.uint8)
    theirs = cv2.dnn.readNetFromDarknet("yolov3.cfg", "yolov3.weights")
    theirs.setInput(picture.transpose(0, 3, 1, 2).astype(np.float32) / 255)
    rows = np.concatenate(theirs.forward(theirs.getUnconnectedOutLayersNames()))
    with torch.no_grad():
        boxes, scores = (network := started(80, "yolov3.weights")).candidates(torch.tensor(picture))
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    assert rows[:, 4].std() > 0.02
    assert centres.numpy() == pytest.approx(rows[:, :2] * (96, 64), abs=0.02)
    assert sizes.numpy() == pytest.approx(rows[:, 2:4] * (96, 64), rel=2e-3)
    assert np.abs(scores.numpy() - rows[:, 5:]).max() < 1e-3

    other = started(5, "yolov3.weights")
    assert torch.equal(other.widens[2].conv.weight, network.widens[2].conv.weight)
    assert other.heads[0].weight.shape[0] == 30
    os.truncate("yolov3.weights", 162_482_580)  # the size of darknet53.conv.74
    os.rename("yolov3.weights", "darknet53.conv.74")
    body = started(5, "darknet53.conv.74")
    assert all(map(torch.equal, body.body.parameters(), network.body.parameters(), strict=False))
    assert not torch.equal(body.widens[2].conv.weight, network.widens[2].conv.weight)
    run = run_of("yolov3", ["a"], init="darknet53.conv.74", freeze=True)
    with pytest.raises(hgdata.UsageError, match="would keep untrained"):
        start(network_for(run), run)
    for size in 162_482_000, 3:
        os.truncate("darknet53.conv.74", size)
        with pytest.raises(hgdata.DataError, match="cut short"):
            started(5, "darknet53.conv.74")
    os.remove("darknet53.conv.74")


def test_yolos_loss_is_least_where_its_guess_is_the_true_box():
    network, picture = network_for(run_of("yolov3", ["a", "b"])), torch.zeros(1, 64, 96, 3)
    with torch.no_grad():
        guesses, places = network._guesses(picture)
    guesses, hand = guesses.clone().requires_grad_(), [30.0, 10, 70, 58, 1]
    network._guesses = lambda _: (guesses, places)
    optimizer = torch.optim.Adam([guesses], 0.1)
    for _ in range(200):
        optimizer.zero_grad()
        network(picture, torch.tensor([[hand, [0, 0, 12, 12, IGNORED]]])).backward()
        optimizer.step()
    boxes, scores, labels = network(picture)
    assert (labels[0], (scores > 0.5).sum()) == (1, 1)
    assert boxes[0].tolist() == pytest.approx(hand[:4], abs=0.2)


def test_fitted_anchors_are_the_shapes_of_the_boxes():
    shapes = [(10 * n, 12 * n + 4) for n in range(1, 10)]
    boxes = [Object("a", (5, 5, 5 + w + d, 5 + h)) for w, h in shapes for d in (-1, 0, 1)]
    found = fitted_anchors([Sample("", "", "", 832, 400, boxes)], 416)
    assert np.array(found) == pytest.approx(np.array(shapes) / 2)


@pytest.mark.parametrize("recipe", ["yolov3", "ssd"])
def test_boxes_follow_their_pixels_through_jitter(recipe):
    inputs, box = inputs_for(run_of(recipe, ["hand"])), (260, 180, 380, 300)
    disc = pixels()
    cv2.circle(disc, (320, 240), 60, (255, 0, 0), cv2.FILLED)
    example = Example(Sample("", "", "", 640, 480, [Object("hand", box)]), "")
    plain = inputs.of(lambda: Picture.of(disc), None)
    assert plain.shape[:2] == {"yolov3": (312, 416), "ssd": (300, 300)}[recipe]
    for seed in range(30):
        shown, ((*corners, _),) = inputs.lesson(plain, example, np.random.default_rng(seed))
        assert corners == pytest.approx(patch_in(shown), abs=2.5)


@pytest.mark.parametrize(
    ("recipe", "classes", "parameters"),
    [("small-cnn", 8, 147_880), ("mobilenet3d", 600, 14_104_536), ("resnext3d", 600, 48_750_616)],
)
def test_parameters_are_as_many_as_the_papers_say(recipe, classes, parameters):
    with torch.device("meta"):
        network = network_for(run_of(recipe, list(map(str, range(classes)))))
    assert sum(each.numel() for each in network.parameters()) == parameters


def test_the_signal_papers_rate_falls_as_torchs_does():
    settings = RECIPES["mobilenet3d"].settings
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.1)
    theirs = torch.optim.lr_scheduler.MultiStepLR(optimizer, [15, 25, 35])
    for epoch in range(40):
        ours = schedules.learning_rate(settings, [None] * epoch, 0, 1)
        assert ours == pytest.approx(optimizer.param_groups[0]["lr"])
        optimizer.step()
        theirs.step()


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("yolov3", {"size": 64, "fit_anchors": True}),
        pytest.param("ssd", {}, marks=pytest.mark.slow),
    ],
)
def test_a_detector_trains_and_exports(root, recipe, options):
    scenes(root, [("train", 9 if options else 1), ("val", 1)])
    result = hgdata.train(
        recipe, root, init="random", epochs=1, batch=9 if options else 1, **options
    )
    assert hgdata.evaluate(root, run=result.out).figures == result.scores.figures
    assert hgdata.export(result.out).outputs == ["boxes", "scores", "labels"]


def test_the_small_cnn_learns(root):
    result = hgdata.train("small-cnn", sides(root), size=32, epochs=4, batch=4, augment=False)
    assert result.scores.accuracy == 1
