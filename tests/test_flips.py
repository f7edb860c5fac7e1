"""Horizontal flips are used only where they are known not to merge classes."""

from pathlib import Path

import numpy as np
import pytest
from builders import counts
from msgspec.structs import replace
from safetensors.torch import load_file
from shapes import sides

import hgdata
from hgdata.benchmarks.card import benchmark_names, read_card
from hgdata.class_maps import with_classes
from hgdata.fusion.describing import NAMES
from hgdata.manifest.flips import get_flip_mapping
from hgdata.manifest.model import Manifest
from hgdata.report import Report
from hgdata.training.networks import fusion_rnn


def make_manifest(classes: list[str]) -> Manifest:
    return Manifest("data", classes, [], {})


def make_benchmark_manifest(name: str) -> Manifest:
    """Return a manifest with the classes and the history that fetching `name` stores."""
    return make_manifest(read_card(name).classes).after("fetch", benchmark=name)


def map_classes(manifest: Manifest, new_names: str) -> Manifest:
    """Rename the classes in order; `-` drops one."""
    targets = [None if name == "-" else name for name in new_names.split()]
    return with_classes(manifest, dict(zip(manifest.classes, targets, strict=True)), [], Report())


def format_flip_targets(manifest: Manifest) -> str | None:
    mapping = get_flip_mapping(manifest)
    return mapping and " ".join(mapping.values())


def label_by_handedness(left_label: str, right_label: str) -> hgdata.Dataset:
    """Return `demo` as a user's own dataset whose class is each hand's handedness."""
    hgdata.fetch("demo", limit=20)
    data = hgdata.load("demo")
    samples = []
    for sample in data._manifest.samples:
        (hand,) = sample.objects
        keypoints = np.frombuffer(hand.keypoints).reshape(-1, 3)[:, :2]
        is_left = np.linalg.det(keypoints[[5, 17]] - keypoints[0]) < 0
        label, handedness = (left_label, "left") if is_left else (right_label, "right")
        hand = replace(hand, label=label, extra={"handedness": handedness})
        samples.append(replace(sample, label=label, objects=[hand]))
    manifest = replace(
        data._manifest, samples=samples, classes=[left_label, right_label], history=[]
    )
    return hgdata.Dataset(manifest, data._origin, [])


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("hand", "hand"),
        ("myleft myright yourleft yourright", "myright myleft yourright yourleft"),
        ("Swipe_Left swipe-right", "swipe-right Swipe_Left"),
        ("clockwise anti-clockwise", "anti-clockwise clockwise"),
        ("left_to_right right_to_left", "right_to_left left_to_right"),
        ("left_hand", None),
        ("left right up", None),
        ("left_east left_west right_east right_west", None),
        ("Lhand Rhand", None),
        ("links rechts", None),
        ("0 1 2", None),
    ],
)
def test_get_flip_mapping_from_class_names(classes, expected):
    assert format_flip_targets(make_manifest(classes.split())) == expected


@pytest.mark.parametrize(
    ("benchmark", "new_names", "expected"),
    [
        ("egohands", "Lhand Rhand Lhand Rhand", "Rhand Lhand"),
        ("egohands", "mine mine yours yours", "mine yours"),
        ("egohands", "hand hand - -", "hand"),
        ("egohands", "hand - hand -", None),
        ("egohands", "left - - right", None),
        ("jester", "a b down" + " -" * 24, "b a down"),
        ("oxford-hand", "left right hand", "right left hand"),
        ("demo", "left right - - -", "left right"),
        ("demo-video", "other other other other other other other signal", "other signal"),
        ("demo-video", "a b b b b b b b", None),
    ],
)
def test_get_flip_mapping_follows_class_maps(benchmark, new_names, expected):
    manifest = map_classes(make_benchmark_manifest(benchmark), new_names)
    assert format_flip_targets(manifest) == expected


@pytest.mark.parametrize(("new_names", "expected"), [("hand hand", "hand"), ("hand -", None)])
def test_get_flip_mapping_of_single_class_requires_that_none_was_dropped(new_names, expected):
    manifest = map_classes(make_manifest(["Lhand", "Rhand"]), new_names)
    assert format_flip_targets(manifest) == expected


def test_get_flip_mapping_follows_crops_and_merges(root):
    hgdata.fetch("demo", only="one,two", limit=1)
    crops = hgdata.crop("demo", workers=1).out
    Path("map.yaml").write_text("rename: {one: single}")
    hgdata.merge([crops, sides(root, sizes=[("train", 1)])], "merged", classes="map.yaml")
    mapping = get_flip_mapping(hgdata.load("merged")._manifest)
    assert (mapping["single"], mapping["two"], mapping["left"]) == ("single", "two", "right")
    hgdata.merge([crops, sides(root / "other", "ab", [("train", 1)])], "unknown")
    assert get_flip_mapping(hgdata.load("unknown")._manifest) is None


def test_get_flip_mapping_uses_users_own_card(root):
    Path("card.yaml").write_text("name: mine\nflip_invariant: [a, b]")
    hgdata.fetch("card.yaml", source=sides(root, "ab", [("train", 1)]))
    assert get_flip_mapping(hgdata.load("mine")._manifest) == {"a": "a", "b": "b"}


@pytest.mark.parametrize("name", benchmark_names())
def test_card_declares_only_its_own_classes_flip_invariant(name):
    card = read_card(name)
    classes = set(card.classes).union(*(each.classes or () for each in card.variants.values()))
    assert set(card.flip_invariant) <= classes


@pytest.mark.parametrize(
    ("classes", "flip", "expected"),
    [
        (["left", "right"], None, (True, {})),
        (["swipe left", "stop"], None, (False, {"no-flips": 1})),
        (["links", "rechts"], None, (False, {"no-flips": 1})),
        (["links", "rechts"], True, (True, {})),
    ],
)
def test_train_flips_only_if_safe_or_requested(root, classes, flip, expected):
    data = sides(root, classes, [("train", 2), ("val", 1)])
    result = hgdata.train("quick", data, flip=flip, dry_run=True)
    assert (result.settings.flip, counts(result)) == expected
    assert not Path("runs").exists()


def test_train_landmarks_separates_handedness_under_any_names(monkeypatch):
    data, options = label_by_handedness("Lhand", "Rhand"), {"detector": "truth", "workers": 1}
    assert hgdata.train("landmarks", data, epochs=40, **options).scores.accuracy > 0.9

    # The features describe a flipped left hand, and the colony may select none that undo that.
    monkeypatch.setattr(fusion_rnn, "selected", lambda table, *_: np.arange(table.shape[2]) == 0)
    run_directory = hgdata.train("fusion-rnn", data, epochs=1, **options).out
    kept_indices = load_file(run_directory / "best.safetensors")["kept"].nonzero().flatten()
    assert [NAMES[index] for index in kept_indices] == [NAMES[0], "up_x", "side"]
