"""The search for near-duplicates, against a comparison of all pairs."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from hgdata.audit import lookalikes
from hgdata.audit.lookalikes import alike_sets, are_alike


def thumbnails(count, seed=0):
    """Alike in their broad shape, as photos are. The last third are noisy copies, half mirrored."""
    random = np.random.default_rng(seed)
    broad = np.kron(random.normal(0, 30, (count, 2, 2)), np.ones((8, 8)))
    originals = broad + random.normal(128, 15, (count, 16, 16))
    copies = originals[: count // 2] * 0.9 + random.normal(5, 1.5, (count // 2, 16, 16))
    copies[::2] = copies[::2, :, ::-1].copy()
    return np.concatenate([originals, copies]).clip(0, 255).astype(np.uint8).reshape(-1, 256)


def test_it_finds_what_all_pairs_would():
    pictures = thumbnails(300)
    a, b = np.triu_indices(len(pictures), 1)
    linked = np.zeros((len(pictures),) * 2, bool)
    for mirrored in (False, True):
        linked[a, b] |= are_alike(pictures, a, b, np.full(len(a), mirrored))
    count, wanted = connected_components(linked, directed=False)
    assert count == 300
    assert np.unique(alike_sets(pictures), return_inverse=True)[1].tolist() == wanted.tolist()


def test_comparisons_grow_with_the_images_even_in_one_still_scene(monkeypatch):
    random, compared = np.random.default_rng(0), []
    scene = np.tile(thumbnails(2)[0], (3000, 1))
    scene[np.arange(3000)[:, None], random.integers(0, 256, (3000, 3))] = 255
    monkeypatch.setattr(
        lookalikes, "are_alike", lambda *given: compared.append(len(given[1])) or are_alike(*given)
    )
    alike_sets(scene)
    assert 0 < sum(compared) < 200 * len(scene)
