"""Classifiers of clips: training, freezing, the gate and queue, alarms and robustness."""

import json
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from builders import counts
from msgspec.structs import replace
from patches import film, picture, pixels
from safetensors.torch import load_file
from shapes import SCENE, TINY_CLIPS, run_of, slides, sliding

import hgdata
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.predicting.queueing import Queue
from hgdata.predicting.streams import Frame
from hgdata.training.kinds import inputs_for

EMPTY = pixels(SCENE)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`first` knows three ways to slide, and `signal` is that with a new last layer."""
    folder = tmp_path_factory.mktemp("clips")
    slides(folder / "ways", {"east": 1, "west": -1, "still": 0})
    slides(clips := folder / "clips", {"signal": 1, "no_signal": 0})
    options = {"optimizer": "adam", "lr": 0.01, "schedule": "cosine", "keep": "last"}
    slower = options | TINY_CLIPS | {"lr": 0.003, "batch": 12, "epochs": 40}
    first = hgdata.train("mobilenet3d", folder / "ways", out=folder / "first", **slower)
    options |= {"init": first.out, "freeze": True, "augment": False, "batch": 8}
    signal = hgdata.train("mobilenet3d", clips, out=folder / "signal", epochs=15, **options)
    return SimpleNamespace(first=first, signal=signal, clips=clips)


def streamed(hands, rate=10, score=0.9, *, is_gated=True, classify=lambda _: "a"):
    """The frames that come out, and each window as its frames' numbers. A class is always seen."""
    run, windows = run_of("mobilenet3d", ["a"], size=16), []

    def on_window(window):
        windows.append(window[:, 0, 0, 0].tolist())
        return Object(classify(windows[-1]), score=score)

    classifier = SimpleNamespace(run=run, inputs=inputs_for(run), on_window=on_window)
    queue, frames = Queue(classifier, is_gated=is_gated, follows=False), []
    for number, has_hand in enumerate(hands):
        shown = Picture.of(np.full((16, 16, 3), number, np.uint8))
        objects = [Object("hand", (0, 0, 5, 5))] * has_hand
        frame = Frame(number, 7 + number / rate, shown, objects, number == len(hands) - 1)
        frames.append(queue.passed(frame))
    return frames, windows


@pytest.mark.parametrize("rate", [10, 24, 25, 30, 60])
def test_the_queue_holds_the_sixteen_frames_nearest_to_ten_a_second(rate):
    _, windows = streamed([True] * 3 * rate, rate)
    nearest = [int(np.ceil(tick * rate / 10 - 0.5)) for tick in range(30)]
    assert windows == [nearest[start : start + 16] for start in range(15)]


def test_the_classifier_runs_only_while_a_hand_is_seen_and_tells_each_gesture_once():
    hands = [False] * 20 + [True] * 17 + [False] * 2 + [True] * 3 + [False] * 30 + [True] * 17
    frames, _ = streamed(hands)
    ran = [35, 36, 39, 40, 41, 87, 88]
    assert [frame.number for frame in frames if frame.is_classified] == ran
    assert [frame.number for frame in frames if frame.gesture] == ran
    assert [(f.number, f.raised.start) for f in frames if f.raised] == [(35, 9.0), (87, 14.2)]
    assert not any(frame.raised for frame in streamed(hands, score=0.4)[0])
    assert len(streamed([False] * 20, is_gated=False)[1]) == 5


@pytest.mark.parametrize("gap_length", [9, 12, 16, 30])
def test_two_signals_give_two_alarms_though_a_hand_reenters(gap_length):
    """The classifier also takes an empty scene followed by a hand for the signal."""
    gap, idle = "." * gap_length, "i" * 20
    scene = gap + "S" * 16 + idle + gap + idle + gap + "S" * 16 + gap

    def classify(window):
        shown = "".join(scene[index] for index in window)
        return "signal" if "." in shown or shown.count("S") > 8 else "none"

    frames, _ = streamed([each != "." for each in scene], classify=classify)
    alarms = [frame.number for frame in frames if frame.raised and frame.raised.label == "signal"]
    assert alarms == [scene.index("S") + 15, scene.rindex("S")]


def test_brief_appearance_is_classified_once_without_empty_frames():
    frames, windows = streamed([False] * 20 + [True] * 10 + [False] * 20 + [True] * 7 + [False] * 9)
    assert windows == [[*range(20, 30), *[29] * 6]]
    assert [frame.number for frame in frames if frame.raised] == [34]


@pytest.mark.parametrize("gap_length", [1, 4, 5, 8])
def test_gesture_with_detection_gap_gives_one_event(gap_length):
    frames, _ = streamed([True] * 20 + [False] * gap_length + [True] * 20)
    assert [frame.number for frame in frames if frame.raised] == [15]


def test_intermittent_detections_are_classified_without_empty_frames():
    assert streamed([True, True, False] * 5 + [True])[1] == [
        [0, 1, 3, 4, 6, 7, 9, 10, 12, 13, *[15] * 6]
    ]


def test_a_short_or_slow_clip_repeats_frames():
    assert streamed([True, True, False])[1] == [[0, *[1] * 15]]
    assert not streamed([False, False, True])[1]
    assert streamed([True] * 12, rate=5)[1][-1] == sorted([*range(4, 12)] * 2)


def test_freezing_changes_the_last_layer_alone(runs):
    assert runs.first.scores.accuracy > 0.6
    assert runs.signal.scores.accuracy == 1
    old, new = (load_file(run.out / "best.safetensors") for run in (runs.first, runs.signal))
    assert any("running_mean" in name for name in new)
    changed = {name for name in new if not torch.equal(new[name], old[name])}
    assert changed == {"head.weight", "head.bias"}
    with pytest.raises(hgdata.UsageError, match="untrained layers"):
        hgdata.train("mobilenet3d", runs.clips, freeze=True)


def test_a_few_steps_give_batch_norm_the_variances_of_the_data(runs):
    run = hgdata.train("mobilenet3d", runs.clips, epochs=1, **TINY_CLIPS).out
    weights = load_file(run / "best.safetensors")
    assert min(each.min() for name, each in weights.items() if "running_var" in name) < 0.01


def test_events_are_json_lines_with_their_times(runs, root, cli, patch_detector, monkeypatch):
    frames = [EMPTY] * 20 + sliding(1, 16) + [EMPTY] * 20
    film(root / "v.mp4", frames, rate=20)
    gate = "--detector", "hagrid", "--weights", patch_detector["weights"]
    done = cli("predict", runs.signal.out, root / "v.mp4", *gate, "--out", "seen")
    assert done.stdout == Path("seen/events.jsonl").read_text()
    (alarm,) = (each for each in map(json.loads, done.stdout.splitlines()) if each["alarm"])
    assert (alarm["sample"], alarm["label"]) == ("v.mp4", "signal")
    assert 1.3 <= alarm["time"] == alarm["frame"] / 20 < 1.8
    assert alarm["start"] == pytest.approx(alarm["time"] - 0.7)
    assert "The classifier ran 1 time:" in done.stderr
    film(root / "empty.mp4", [EMPTY] * 10)
    assert "waits until a hand" in cli("predict", runs.signal.out, root / "empty.mp4", *gate).stderr
    capture, heard = cv2.VideoCapture, []
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture(str(root / "v.mp4")))
    ticks = iter(np.arange(1, 100, 0.05))
    monkeypatch.setattr("hgdata.predicting.streams.time", SimpleNamespace(monotonic=ticks.__next__))
    result = hgdata.predict(runs.signal.out, "camera", on_event=heard.append, **patch_detector)
    assert heard == result.events
    assert [event.sample for event in heard if event.alarm] == ["camera"]


def test_evaluate_keeps_the_rows_that_predict_stored(runs, root, patch_detector):
    film(root / "signal/v.mp4", sliding(1, 12, start=3))
    path = hgdata.predict(runs.signal.out, root, **patch_detector).predictions
    expected = pd.read_parquet(path)
    assert (expected.label == "hand").sum() == 12
    hgdata.evaluate(root, run=runs.signal.out, **patch_detector)
    assert pd.read_parquet(path).equals(expected)


def test_alarms_and_the_robustness_table(runs, root, cli, patch_detector):
    clips = {
        "signal/true": sliding(1, start=3),
        "signal/unseen-by-the-gate": [frame // 2 for frame in sliding(1)],
        "signal/still": sliding(0, start=3),
        "no_signal/quiet": sliding(0, start=5),
        "no_signal/late": sliding(0, 24, start=5) + sliding(1, start=5),
    }
    for name, frames in clips.items():
        film(root / f"{name}.mp4", frames)
    scores = hgdata.evaluate(root, run=runs.signal.out, robustness=True, **patch_detector)
    alarms = scores.alarms
    assert (alarms.true, alarms.false, alarms.missed, alarms.quiet) == (1, 1, 2, 1)
    assert scores.confusion["no_signal"] == {"no_signal": 2}
    assert list(scores.robustness) == ["original", "low-res", "gray", "low-res-gray", "noise"]
    for kind, figures in list(scores.robustness.items())[1:]:
        alone = hgdata.evaluate(
            hgdata.degrade(root, kind=kind).out, run=runs.signal.out, detector="none"
        )
        assert figures["accuracy"] == alone.accuracy
        assert figures["reduction"] == pytest.approx(1 - alone.accuracy / scores.accuracy)
    Path("map.yaml").write_text("rename: {signal: help, no_signal: other}")
    picture(root / "signal/no-clip.jpg")
    mapped = hgdata.evaluate(
        root, run=runs.signal.out, classes="map.yaml", alarm="help", **patch_detector
    )
    assert (mapped.samples, mapped.alarms) == (5, replace(alarms, label="help"))
    said = cli("eval", root, "--predictions", "signal").stdout
    assert "false 0 (0.0%)" in said
    assert "for signal, by class" in said
    assert (
        "the classes are"
        in cli("eval", root, "--predictions", "signal", "--alarm", "x", code=2).stderr
    )


def test_stored_classes_are_evals_and_images_are_left_out(runs, root, patch_detector):
    result = hgdata.predict(
        runs.first.out, runs.clips.with_name("ways"), subset="test", **patch_detector
    )
    assert result.classified == result.samples == 9
    stored = hgdata.evaluate(runs.clips.with_name("ways"), predictions="first")
    assert stored.figures == runs.first.scores.figures
    picture(root / "a.jpg")
    with pytest.raises(hgdata.UsageError, match="holds images"):
        hgdata.predict(runs.first.out, root)
    film(root / "b.mp4", sliding(1))
    assert counts(hgdata.predict(runs.first.out, root, detector="none")) == {"images-left-out": 1}


def test_a_run_that_follows_the_hand_does_so_in_a_stream(runs, root, patch_detector):
    ways = runs.clips.with_name("ways")
    run = hgdata.train(
        "resnext3d",
        ways,
        **TINY_CLIPS | {"model": "resnext50", "frames": 2, "epochs": 1},
        **patch_detector,
    )
    film(root / "v.mp4", sliding(1, 2))
    result = hgdata.predict(run.out, root / "v.mp4", weights=patch_detector["weights"])
    assert (result.hands_by, result.classified) == ("hagrid", 1)
    assert (
        hgdata.train(
            "resnext3d", runs.clips, init=run.out, out="next", allow_seen=True, dry_run=True
        ).hands_by
        == "hagrid"
    )
    followed = hgdata.clips(ways, follow_hand=True, frames=2, size=16, **patch_detector).out
    with pytest.raises(hgdata.UsageError, match="how a hand moves"):
        hgdata.train("landmarks", followed)


def test_onnx_takes_frames(runs):
    model = onnxruntime.InferenceSession(hgdata.export(runs.signal.out).out)
    clips = [
        [cv2.resize(f[:, 16:80], (32, 32), interpolation=cv2.INTER_AREA) for f in sliding(way)]
        for way in (0, 1)
    ]
    (shares,) = model.run(None, {"pixels": np.array(clips)})
    assert [runs.signal.classes[n] for n in shares.argmax(1)] == ["no_signal", "signal"]


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["landmarks", "fusion-rnn"])
def test_a_swipes_way_is_learnt_from_the_hands_track(recipe, mediapipe_wheel):
    hgdata.fetch("demo-video", only="swipe_left,swipe_right", limit=14)
    options = {"split": "8-1-1", "frames": 6, "fps": 3, "detector": "mediapipe-lite"}
    result = hgdata.train(recipe, "demo-video", weights=mediapipe_wheel, **options)
    scores = hgdata.evaluate(
        "demo-video", run=result.out, weights=mediapipe_wheel, split="none", allow_seen=True
    )
    assert scores.unanswered < scores.samples / 2
    assert scores.accuracy * scores.samples >= 0.85 * (scores.samples - scores.unanswered)
    seen = hgdata.predict(
        result.out, "demo-video", weights=mediapipe_wheel, split="8-1-1", subset="test", pictures=1
    )
    assert seen.events
    assert hgdata.export(result.out).input.startswith(
        ("keypoints: N x 6 x 21", "features: N x 6 x 103")
    )
