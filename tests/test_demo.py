import json
from pathlib import Path

import numpy as np
import pytest
from builders import contents_of, subsets
from PIL import Image
from pycocotools.coco import COCO

import hgdata


@pytest.fixture
def demo():
    hgdata.fetch("demo")
    return hgdata.load("demo")


def test_what_it_holds(demo):
    samples = demo.samples.assign(subset=demo.samples.id.map(subsets(demo)))
    assert samples.groupby("subset").subject.nunique().to_dict() == {
        "train": 28,
        "val": 6,
        "test": 6,
    }
    assert samples.subject.nunique() == 40
    assert samples.label.value_counts().to_dict() == dict.fromkeys(
        ["one", "two", "three", "four", "five"], 240
    )
    points = np.stack(demo.objects.keypoints).reshape(-1, 21, 3)[..., :2]
    corners = demo.objects[["x1", "y1", "x2", "y2"]].to_numpy()[:, None]
    assert ((corners[..., :2] < points) & (points < corners[..., 2:])).all()
    assert (corners[..., :2] >= 0).all()
    assert (corners[..., 2:] <= (224, 168)).all()


def test_keypoints_show_the_labelled_count(demo):
    points = np.stack(demo.objects.keypoints).reshape(-1, 21, 3)[..., :2]
    from_wrist = np.linalg.norm(points - points[:, :1], axis=2)
    from_little_knuckle = np.linalg.norm(points - points[:, 17:18], axis=2)
    raised = (from_wrist[:, 8::4] > from_wrist[:, 6::4]).sum(1) + (
        from_little_knuckle[:, 4] > from_little_knuckle[:, 2]
    )
    assert [demo.classes[count - 1] for count in raised] == list(demo.objects.label)


def test_pictures_depend_on_the_seed_alone(demo, store):
    first = contents_of(store / "datasets/demo/media")
    hgdata.fetch("demo", workers=1, overwrite=True)
    assert contents_of(store / "datasets/demo/media") == first
    with pytest.raises(hgdata.UsageError, match="--overwrite"):
        hgdata.fetch("demo", seed=1)
    hgdata.fetch("demo", seed=1, overwrite=True)
    assert not set(contents_of(store / "datasets/demo/media").values()) & set(first.values())


def edge_directions(path, box):
    """Histograms of gradient direction in a 6 x 6 grid over the hand."""
    with Image.open(path) as picture:
        crop = np.asarray(picture.convert("L").resize((48, 48), box=tuple(box)), float)
    dy, dx = np.gradient(crop)
    bins = (np.arctan2(dy, dx) % np.pi / np.pi * 8).astype(int) % 8
    cells = (np.eye(8)[bins] * np.hypot(dx, dy)[..., None]).reshape(6, 8, 6, 8, 8).sum((1, 3))
    return np.sqrt(cells / cells.sum()).ravel()


def test_a_small_classifier_learns_it_for_unseen_subjects(demo):
    corners = demo.objects[["x1", "y1", "x2", "y2"]].to_numpy()
    features = np.array(list(map(edge_directions, demo.media_paths(), corners, strict=True)))
    truth = demo.samples.label.map(demo.classes.index).to_numpy()
    subset = demo.samples.id.map(subsets(demo)).to_numpy()
    train, test = subset == "train", subset == "test"
    kernel = np.exp(4 * (features @ features[train].T - 1))
    weights = np.linalg.solve(kernel[train] + 0.01 * np.eye(train.sum()), np.eye(5)[truth[train]])
    accuracy = ((kernel[test] @ weights).argmax(1) == truth[test]).mean()
    assert accuracy > 0.9


def test_the_tour_prints_its_commands_and_can_be_repeated(cli):
    assert (
        "$ hgdata convert demo --to yolo --task pose --out hgdata-demo/yolo" in cli("demo").stdout
    )
    Path("hgdata-demo/yolo/data.yaml").write_text("edited")
    assert "--overwrite" in cli("demo").stderr
    assert Path("hgdata-demo/yolo/data.yaml").read_text() == "edited"
    Path("hgdata-demo/yolo/data.yaml").unlink()
    steps = json.loads(cli("demo", "--json", "--overwrite").stdout)["steps"]
    samples = [step["result"].get("samples") for step in steps]
    assert samples == [1200, None, None, *[1200] * 7]
    assert (len(steps[2]["result"]["folds"]), steps[3]["result"]["findings"]) == (4, [])
    written = COCO("hgdata-demo/coco/annotations/instances_test.json")
    assert written.cats[1]["keypoints"] == hgdata.load("demo").keypoint_names
    assert {each["num_keypoints"] for each in written.anns.values()} == {21}
    assert len(list(Path("hgdata-demo/folders/val/five").iterdir())) == 36


def test_demo_videos_move_as_their_labels_say_and_keep_subjects_apart():
    hgdata.fetch("demo-video", only="swipe_left,swipe_down,signal", limit=3)
    data = hgdata.load("demo-video")
    assert hgdata.check("demo-video", quick=True).ok
    for clip in data.samples.itertuples():
        frames = np.array(list(data.frames(clip.id)), int)
        assert frames.shape == (20, 168, 224, 3)
        early, late = (
            np.argwhere(np.abs(frames[n + 1] - frames[n]).sum(2) > 60).mean(0) for n in (7, 11)
        )
        down, across = late - early
        moved = {"swipe_left": -across, "swipe_down": down, "signal": 15 - abs(across)}
        assert moved[clip.label] > 5
