"""Pretrained weights, runs to start from, and what a network is fed."""

import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from builders import counts
from patches import patch_in, pixels
from safetensors.torch import load_file, save_file
from shapes import run_of, scenes, sides
from torchvision.models import detection, resnet18
from torchvision.models.detection._utils import overwrite_eps
from torchvision.ops import FrozenBatchNorm2d

import hgdata
from hgdata.manifest.model import Object, Sample
from hgdata.media.pictures import Picture
from hgdata.training.inputs import IGNORED, Example
from hgdata.training.kinds import inputs_for
from hgdata.training.networks.base import network_for
from hgdata.training.starting import start

COCO = detection.RetinaNet_ResNet50_FPN_Weights.COCO_V1


def test_weights_that_cannot_be_had_are_an_error_with_a_way_out(
    root, cli, server, monkeypatch, tmp_path
):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setattr(COCO.value, "url", server.url("absent-00000000.pth"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    scenes(root, [("train", 2), ("val", 2)])
    said = cli("train", "retinanet", root, code=1).stderr
    assert all(each in said for each in ("404", "--init imagenet", "--init random"))
    said = cli("train", "quick", root, code=1).stderr
    assert "huggingface.co/timm/mobilenetv3_small_100" in said
    assert not Path("runs").exists()


def test_a_coco_start_gives_torchvisions_features(monkeypatch, tmp_path):
    """With random weights in the form of its file: older names, and batch norms with no epsilon."""
    torch.manual_seed(0)
    monkeypatch.setattr(torch.nn, "BatchNorm2d", FrozenBatchNorm2d)
    theirs = detection.retinanet_resnet50_fpn(weights_backbone=None).eval()
    monkeypatch.undo()
    overwrite_eps(theirs, 0.0)
    for norm in (each for each in theirs.modules() if isinstance(each, FrozenBatchNorm2d)):
        norm.running_var.uniform_(1e-5, 1e-4), norm.weight.fill_(3e-3)

    def older(name):
        name = re.sub(r"conv\.(\d)\.0\.", lambda m: f"conv.{2 * int(m[1])}.", name)
        return re.sub(r"(_blocks\.\d)\.0\.", r"\1.", name)

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (path := tmp_path / "hub/checkpoints" / os.path.basename(COCO.url)).parent.mkdir(parents=True)
    torch.save({older(name): each for name, each in theirs.state_dict().items()}, path)
    start(ours := network_for(run := run_of("retinanet", ["hand"])), run)
    picture = torch.rand(1, 3, 64, 64)
    with torch.no_grad():
        a, b = (
            net.head(list(net.backbone(picture).values())) for net in (ours.train().net, theirs)
        )
    assert torch.allclose(a["bbox_regression"], b["bbox_regression"], atol=1e-6, rtol=1e-3)
    assert (a["cls_logits"].shape[2], b["cls_logits"].shape[2]) == (1, 91)


def test_a_file_must_be_this_models_and_runs_no_code(root, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    Path("trap.pth").write_bytes(pickle.dumps(Trap(), 2))
    save_file(body := resnet18().state_dict(), "body.safetensors")
    for recipe, file, cause in (
        ("retinanet", "trap.pth", "holds more than tensors"),
        ("retinanet", "body.safetensors", "not those of resnet50"),
        ("quick", "body.safetensors", "not those of mobilenetv3"),
    ):
        with pytest.raises(hgdata.DataError, match=cause):
            start(network_for(run := run_of(recipe, ["a"], init=file)), run)
    assert not (tmp_path / "sprung").exists()
    run = run_of("retinanet", ["a"], model="resnet18", init="body.safetensors")
    start(network := network_for(run), run)
    assert torch.equal(
        network.net.backbone.body.layer4[1].conv2.weight, body["layer4.1.conv2.weight"]
    )


def test_a_run_started_from_another_has_its_weights_and_its_past(root, colours):
    result = hgdata.train("quick", sides(root), init=colours.classifier, epochs=1, lr=1e-12)
    new, old = (load_file(run / "best.safetensors") for run in (result.out, colours.classifier))
    assert (result.settings.model, result.settings.size) == ("test_efficientnet", 32)
    assert torch.allclose(new["net.conv_stem.weight"], old["net.conv_stem.weight"])
    assert not torch.allclose(new["net.classifier.weight"], old["net.classifier.weight"])
    with pytest.raises(hgdata.UsageError, match="was trained on 24 of the 24"):
        hgdata.evaluate(colours.scenes, run=result.out, subset="train")
    again = {"split": "4-fold", "fold": 0, "init": colours.classifier, "dry_run": True}
    with pytest.raises(hgdata.UsageError, match="was trained on"):
        hgdata.train("quick", colours.scenes, **again)
    assert "seen-samples" in counts(hgdata.train("quick", colours.scenes, allow_seen=True, **again))
    twice = hgdata.train("quick", colours.scenes, init=colours.classifier, epochs=1, out="twice")
    scores = hgdata.evaluate(
        colours.scenes, run=twice.out, subset="train", detector="truth", allow_seen=True
    )
    assert counts(scores)["seen-samples"] == 24


@pytest.mark.parametrize("augment", [False, True])
def test_boxes_follow_their_pixels_and_flips_swap_sides(augment):
    inputs = inputs_for(run_of("retinanet", ["left", "right"], size=240, augment=augment))
    box = 120, 160, 240, 300
    example = Example(Sample("", "", "", 640, 480, [Object("left", box)]), "")
    plain, labels = inputs.of(lambda: Picture.of(pixels(red=box)), None), set()
    for seed in range(30):
        shown, ((*corners, label),) = inputs.lesson(plain, example, np.random.default_rng(seed))
        assert corners == pytest.approx(patch_in(shown), abs=1.01 if augment else 0)
        assert label == (corners[0] > 140)
        labels.add(label)
    assert labels == {0, 1}


def test_an_ignored_box_is_neither_object_nor_background():
    network = network_for(run_of("retinanet", ["hand"], model="resnet18", init="random")).eval()
    network.last_layer().bias.data.fill_(0)  # so that background costs much
    picture, hand, far = torch.zeros(1, 96, 160, 3), [4.0, 4, 40, 40, 0], [90.0, 20, 150, 80]
    with torch.no_grad():
        background, ignored, padded = (
            network(picture, torch.tensor([[hand, *more]]))
            for more in ([], [[*far, IGNORED]], [[0] * 5])
        )
        assert torch.isfinite(network(picture, torch.zeros(1, 0, 5)))
    assert ignored < background == padded


def test_keypoints_lose_place_and_size_but_keep_orientation():
    network = network_for(run_of("landmarks", ["a", "b"])).eval()
    hand = torch.rand(1, 21, 3, generator=torch.Generator().manual_seed(0)) * 100
    hand[..., 2] = 1
    moved, turned = (
        hand * torch.tensor([3, 3, 1]) + torch.tensor([50, 9, 0]),
        hand * torch.tensor([-1, -1, 1]),
    )
    assert torch.allclose(network(hand), network(moved), atol=1e-5)
    assert not torch.allclose(network(hand), network(turned), atol=1e-4)


def test_a_flipped_hand_is_the_other_hand_with_the_other_class():
    inputs = inputs_for(run_of("landmarks", ["left", "right"], augment=False))
    hand = np.tile(np.float32([3, 4, -1]), (40, 21, 1))
    example = Example(Sample("", "", "", 9, 9, []), "", label="left")
    points, targets = inputs.lessons(hand, [example] * 40, np.random.default_rng(0))
    pairs = {(*each[0].tolist(), target) for each, target in zip(points, targets, strict=True)}
    assert pairs == {(3, 4, -1, 0), (-3, 4, 1, 1)}
