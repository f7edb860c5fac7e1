"""Each stage of the feature-fusion paper, on a case whose answer is known."""

import cv2
import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from hgdata.fusion.arrays import places_of
from hgdata.fusion.bee_colony import bee_colony, selected
from hgdata.fusion.chain_code import chain_code, corners, outline
from hgdata.fusion.denoising import adaptive_median, gamma_corrected, gamma_for
from hgdata.fusion.describing import NAMES, PLACING, described
from hgdata.fusion.drawing import drawn
from hgdata.fusion.extraction import hand_mask, saliency, skin
from hgdata.fusion.geodesics import geodesic_distances
from hgdata.fusion.neural_gas import edges, neural_gas
from hgdata.fusion.skeleton import distances_to_parts, nine_points
from hgdata.fusion.upright import upright
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture

KNUCKLES = (30, 42, 54, 66)
JOINTS = np.array(
    [(48, 86), (34, 76), (26, 70), (18, 70), (8, 70)]
    + [(x, y) for x in KNUCKLES for y in (50, 38, 26, 14)],
    float,
)


def hand_shape():
    mask = np.zeros((96, 96), np.uint8)
    cv2.fillConvexPoly(mask, np.array([(27, 50), (69, 50), (69, 66), (48, 89), (27, 72)]), 1)
    for x in KNUCKLES:
        mask[11:52, x - 3 : x + 4] = 1
    mask[67:74, 5:30] = 1
    return mask.view(bool)


def photo(colour=(200, 150, 120), wall=(60, 110, 160)):
    noise = np.random.default_rng(0).integers(-4, 5, (96, 96, 3))
    return (np.where(hand_shape()[..., None], colour, wall) + noise).astype(np.uint8)


def hand_at(joints, side="right"):
    points = np.column_stack([joints, np.full(21, 2.0)])
    return Object("hand", keypoints=points.tobytes(), extra={"handedness": side})


def by_the_papers_levels(plane, largest):
    padded, result = np.pad(plane, largest // 2, "edge"), plane.copy()
    for y, x in np.ndindex(plane.shape):
        for reach in range(1, largest // 2 + 1):
            top, left = y + largest // 2 - reach, x + largest // 2 - reach
            window = padded[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
            if window.min() < np.median(window) < window.max():
                break
        if not window.min() < plane[y, x] < window.max():
            result[y, x] = np.median(window)
    return result


def test_the_adaptive_median_is_levels_a_and_b_and_removes_salt_and_pepper():
    chance = np.random.default_rng(0)
    ramp = np.tile(np.arange(60, 156, 4, dtype=np.uint8)[:, None], (20, 1, 3))
    noisy = np.where(chance.random(ramp.shape) < 0.3, chance.choice([0, 255], ramp.shape), ramp)
    cleaned = adaptive_median(noisy := noisy.astype(np.uint8))
    for channel in range(3):
        assert (cleaned[..., channel] == by_the_papers_levels(noisy[..., channel], 7)).all()
    assert np.abs(cleaned.astype(int) - ramp)[3:-3, 3:-3].max() <= 12
    assert (adaptive_median(ramp) == ramp).all()


def test_gamma():
    assert gamma_corrected(np.uint8([0, 51, 255]), 2).tolist() == [0, 10, 255]
    assert gamma_for(255 / 4) == pytest.approx(0.5)
    assert (gamma_for(0), gamma_for(255)) == (0.4, 2.5)


@pytest.mark.parametrize("colour", [(235, 200, 180), (180, 125, 90), (70, 45, 35)])
def test_skin_and_saliency_find_a_hand_of_any_tone(colour):
    pixels, true = photo(colour), hand_shape()
    away = distances_to_parts(JOINTS, 96).min(0) / 9
    is_skin, is_salient = skin(pixels, away == 0), saliency(pixels, away < 0.3, away > 1)
    assert is_skin[true].min() > 0.5 > is_skin[~true].max()
    assert is_salient[true].mean() > 0.85
    assert is_salient[away > 1].mean() < 0.1
    mask = hand_mask(np.sqrt(is_skin * is_salient), away)
    assert (mask & true).sum() / (mask | true).sum() > 0.9


def test_a_face_behind_the_hand_is_not_taken_for_it():
    away = distances_to_parts(JOINTS, 96).min(0) / 9
    mask = hand_mask(np.full((96, 96), 0.7), away)
    assert mask[away < 0.5].all()
    assert not mask[away > 1].any()


def test_the_nine_points_are_the_ends_of_fingers_and_palm():
    points = nine_points(hand_shape(), distances_to_parts(JOINTS, 96), JOINTS[4::4])
    ends = [(5, 70), *((x, 11) for x in KNUCKLES)]
    assert np.abs(points[:5] - ends).max() <= 3
    assert points[1:5, 1].tolist() == [11] * 4
    (left, _), (right, _), (_, top), (_, bottom) = points[5:]
    assert (left, right, top, bottom) == (27, 69, pytest.approx(50, abs=3), 89)


def test_fast_marching_goes_round_a_gap():
    distances = geodesic_distances(np.ones((60, 60), bool), np.array([5, 10]))
    assert distances[10, 45] == pytest.approx(40)
    assert distances[40, 45] == pytest.approx(50, rel=0.03)
    bent = np.ones((60, 60), bool)
    bent[:40, 30] = False
    assert geodesic_distances(bent, np.array([0, 0]))[0, 59] == pytest.approx(99.4, rel=0.04)


def test_neural_gas_finds_the_centres_and_joins_neighbours():
    centres = np.array([(0, 0), (50, 0), (100, 0)])
    points = (centres[:, None] + np.random.default_rng(0).normal(0, 1, (3, 40, 2))).reshape(-1, 2)
    nodes = neural_gas(points, 3)
    assert nodes[nodes[:, 0].argsort()] == pytest.approx(centres, abs=1.5)
    assert edges(points, centres.astype(float)).tolist() == [[0, 1], [1, 2]]
    nodes = neural_gas(places := places_of(hand_shape()))
    assert len(np.unique(nodes, axis=0)) == 100
    assert np.linalg.norm(places[:, None] - nodes, axis=2).min(1).max() < 7


def test_the_chain_code_of_a_cut_square_and_the_corners_of_a_cross():
    mask = np.pad(np.array([[1, 1, 0], [1, 1, 1], [1, 1, 1]], bool), 1)
    assert chain_code(outline(mask, np.array([0, 0]))).tolist() == [6, 6, 0, 0, 2, 3, 4]
    cross = np.zeros((70, 70), bool)
    cross[5:65, 25:45] = cross[25:45, 5:65] = True
    true = [(x, y) for x in (5, 25, 44, 64) for y in (5, 25, 44, 64) if {x, y} - {5, 64}]
    found = corners(outline(cross, np.array([0, 0])))
    assert np.abs(found[:, None] - true).max(2).min(0).max() <= 1


def test_the_colony_finds_the_bottom_of_a_bowl():
    bottom = np.array([0.2, 0.9, 0.5, 0.0])
    found = bee_colony(lambda x: np.square(x - bottom).sum(), 4, 20, np.random.default_rng(0))
    assert found == pytest.approx(bottom, abs=1e-3)


def test_the_colony_keeps_the_telling_features_and_drops_most_noise():
    chance = np.random.default_rng(0)
    tables = chance.normal(size=(1120, 1, 60))
    labels = (tables[:, 0, [3, 17, 41]].sum(1) > 0).astype(int)
    kept = selected(tables[:120], labels[:120], 20, chance)
    assert kept[[3, 17, 41]].all()
    assert kept.sum() < 25
    with_bees, without = (
        RidgeClassifier().fit(rows[:120], labels[:120]).score(rows[120:], labels[120:])
        for rows in (tables[:, 0, kept], tables[:, 0])
    )
    assert with_bees > without


def test_a_turned_or_left_hand_has_the_same_shape_and_another_direction():
    pixels, joints = np.pad(photo(), ((52, 52), (52, 52), (0, 0)), "edge"), JOINTS + 52.5
    turned = np.rot90(pixels).copy(), joints[:, ::-1] * (1, -1) + (0, 200), "right"
    left = pixels[:, ::-1].copy(), joints * (-1, 1) + (200, 0), "left"
    plain = upright(Picture.of(pixels), hand_at(joints))
    assert plain.points[9, 0] == pytest.approx(plain.points[0, 0])
    for other, points, side in turned, left:
        same = upright(Picture.of(other), hand_at(points, side))
        assert same.points == pytest.approx(plain.points, abs=1)
        assert np.abs(same.pixels.astype(int) - plain.pixels).mean() < 6
        assert same.up @ plain.up == pytest.approx(float(side == "left"), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_any_keypoints_give_numbers_and_a_picture(seed):
    chance = np.random.default_rng(seed)
    joints = chance.uniform(-60, 160, 2) + chance.normal(size=(21, 2)) * (0, 0.1, 30, 900)[seed % 4]
    pixels = photo() if seed % 3 else np.zeros((96, 96, 3), np.uint8)
    hand = described(Picture.of(pixels), hand_at(joints))
    assert hand.features.shape == (len(NAMES),)
    assert np.abs(hand.features[: -len(PLACING)]).max() < 200
    assert drawn([hand]).shape == (432, 784, 3)
