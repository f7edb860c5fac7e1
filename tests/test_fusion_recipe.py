"""`features`, their cache, and the recipe that learns from them."""

import json
import os
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from builders import counts
from PIL import Image
from safetensors.torch import load_file
from shapes import run_of

import hgdata
from hgdata.fusion import computing
from hgdata.fusion.describing import NAMES
from hgdata.training.networks import fusion_rnn
from hgdata.training.networks.base import network_for


def test_features_are_written_drawn_and_computed_once(cli, monkeypatch):
    hgdata.fetch("demo", limit=2)
    first = json.loads(
        cli("features", "demo", "--detector", "truth", "--pictures", 3, "--json").stdout
    )
    table = pd.read_csv("demo-features/features.csv")
    assert list(table.columns[4:]) == list(NAMES)
    data = hgdata.load("demo")
    assert len(table) == first["hands"] == len(data)
    assert [Image.open(each).size for each in Path("demo-features").glob("*.jpg")] == [
        (784, 432)
    ] * 3
    asked, describe = [], computing.described
    monkeypatch.setattr(computing, "described", lambda *each: asked.append(1) or describe(*each))
    again = {"detector": "truth", "pictures": 0, "workers": 1}
    hgdata.features("demo", out="again", **again)
    assert not asked
    assert pd.read_csv("again/features.csv").equals(table)
    changed, damaged = map(Path, data.media_paths()[:2])
    os.utime(changed, (1, 1))
    damaged.write_bytes(damaged.read_bytes()[:900])
    result = hgdata.features("demo", out="changed", skip_bad=True, **again)
    assert (result.hands, counts(result)) == (len(data) - 1, {"unreadable": 1})
    assert len(asked) in (1, 2)
    assert pd.read_csv("changed/features.csv").equals(table.drop(1).reset_index(drop=True))


def test_it_learns_on_folds_and_the_colony_sees_train_alone(monkeypatch):
    hgdata.fetch("demo", limit=30)
    seen, select = [], fusion_rnn.selected
    monkeypatch.setattr(fusion_rnn, "selected", lambda *a: seen.append(len(a[0])) or select(*a))
    options = {"split": "2-fold", "detector": "truth"}
    result = hgdata.train("fusion-rnn", "demo", fold="all", bees=4, **options)
    assert seen == [run.samples["train"] for run in result.runs]
    assert result.scores.accuracy > 0.9
    first, second = (load_file(run.out / "best.safetensors") for run in result.runs)
    assert 0 < first["kept"].mean() < 1
    assert not torch.equal(first["mean"], second["mean"])
    assert (
        hgdata.evaluate("demo", run=result.out, detector="truth").figures == result.scores.figures
    )
    plain = hgdata.train("fusion-rnn", "demo", fold=0, bees=0, out="plain", **options)
    assert load_file("plain/best.safetensors")["kept"].all()
    with pytest.raises(hgdata.UsageError, match="Leave out --bees"):
        hgdata.train("fusion-rnn", "demo", fold=0, init="plain", bees=4, out="next", **options)
    with pytest.raises(hgdata.UsageError, match="Stored keypoints are not degraded"):
        hgdata.evaluate("demo", run="plain", detector="truth", robustness=True)
    table = pd.read_csv(hgdata.features("demo", detector="truth", pictures=0).out / "features.csv")
    model = onnxruntime.InferenceSession(hgdata.export("plain").out)
    (shares,) = model.run(None, {"features": table[list(NAMES)].to_numpy(np.float32)})
    assert (np.array(plain.classes)[shares.argmax(1)] == table.label).mean() > 0.9


def test_the_network_is_torchs_elman_rnn_over_frames():
    network = network_for(run_of("fusion-rnn", ["a", "b"], frames=5)).eval()
    frames, given = torch.rand(3, 5, len(NAMES)) + 0.1, []
    network.given.register_forward_pre_hook(lambda _, inputs: given.extend(inputs))
    ours = network.logits(frames)
    rnn = torch.nn.RNN(given[0].shape[2], 128, nonlinearity="relu", batch_first=True)
    rnn.weight_ih_l0, rnn.bias_ih_l0 = network.given.weight, network.given.bias
    rnn.weight_hh_l0.data, rnn.bias_hh_l0.data = network.carried.weight.data, torch.zeros(128)
    assert ours.detach() == pytest.approx(network.told(rnn(given[0])[1][0]).detach(), abs=1e-5)
