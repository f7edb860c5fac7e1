"""Measure the precision, recall and time of `check`'s search for near-duplicates.

Every real photo gets one altered copy, so a pair is right only if it is a photo and its own copy.
Video frames are left out, since neighbouring frames are true near-duplicates. The peer is
ImageHash's pHash over all pairs, on one process as its documentation shows: pip install imagehash.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

import hgdata
from hgdata.audit.lookalikes import alike_sets

PHOTOS = (
    "hagrid/release-2023",
    "sign-language-digits",
    "finger-count-voc",
    "exports/voc2012-subset",
)
Pairs = set[tuple[str, str]]

CHANGES: dict[str, tuple[Callable[[Image.Image], Image.Image], str, int]] = {
    "JPEG quality 30": (lambda image: image, "jpg", 30),
    "WebP quality 50": (lambda image: image, "webp", 50),
    "Half size": (lambda image: ImageOps.scale(image, 0.5), "jpg", 75),
    "A third of the size": (lambda image: ImageOps.scale(image, 1 / 3), "jpg", 60),
    "Stretched to 416 x 416": (lambda image: image.resize((416, 416)), "jpg", 75),
    "Mirrored": (ImageOps.mirror, "jpg", 75),
    "15% darker": (lambda image: ImageEnhance.Brightness(image).enhance(0.85), "jpg", 75),
    "5% cut from each side": (
        lambda i: ImageOps.crop(i, (i.width // 20, i.height // 20)),
        "jpg",
        75,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real_data", type=Path, help="the folder that HGDATA_REAL_DATA names")
    folder = parser.parse_args().real_data
    photos = sorted(p for name in PHOTOS for p in (folder / name).rglob("*.[jJ][pP][gG]"))
    with tempfile.TemporaryDirectory() as scratch:
        truth = _make_copies(photos, root := Path(scratch))
        searches = {"hgdata": _ours, "pHash, 6 bits": _peer}
        found, seconds = {}, {}
        for name, search in [*searches.items()] * 2:  # the second round finds all in the cache
            start = time.perf_counter()
            found[name] = search(root)
            seconds[name] = time.perf_counter() - start
    print(f"{len(photos):,} photos\n\n| | Pairs | {' | '.join(found)} |\n|---|---|---|---|")
    for change, count in Counter(truth.values()).items():
        hits = [sum(truth.get(pair) == change for pair in pairs) for pairs in found.values()]
        print(f"| Recall: {change} | {count} | {' | '.join(f'{n / count:.3f}' for n in hits)} |")
    precisions = (f"{len(pairs & truth.keys()) / len(pairs):.3f}" for pairs in found.values())
    print(f"| Precision | | {' | '.join(precisions)} |")
    print(f"| Seconds | | {' | '.join(f'{each:.1f}' for each in seconds.values())} |\n")
    for count in (110_000, 1_100_000):
        _time_the_search(count)


def _make_copies(photos: list[Path], root: Path) -> dict[tuple[str, str], str]:
    truth, names = {}, list(CHANGES)
    for kind in ("a", "b"):
        (root / kind).mkdir()
    for number, path in enumerate(photos):
        change, suffix, quality = CHANGES[name := names[number % len(names)]]
        pair = f"a/{number}.jpg", f"b/{number}.{suffix}"
        shutil.copy(path, root / pair[0])
        with Image.open(path) as image:
            change(ImageOps.exif_transpose(image).convert("RGB")).save(
                root / pair[1], quality=quality
            )
        truth[pair] = name
    return truth


def _ours(root: Path) -> Pairs:
    return {pair for ids in hgdata.check(root).duplicates for pair in combinations(ids, 2)}


def _peer(root: Path) -> Pairs:
    ids = sorted(path.relative_to(root).as_posix() for path in root.glob("*/*"))
    bits = np.packbits([imagehash.phash(Image.open(root / id_)).hash.ravel() for id_ in ids], 1)
    hashes = bits.view(np.uint64).ravel()
    near = np.argwhere(np.triu(np.bitwise_count(hashes[:, None] ^ hashes) <= 6, 1))
    return {(ids[a], ids[b]) for a, b in near}


def _time_the_search(count: int) -> None:
    """On synthetic thumbnails with a broad shape and finer detail, a tenth of them noisy copies."""
    generator, copies = np.random.default_rng(0), count // 10
    pixels = np.full((count, 16, 16), 128, np.float32)
    for side, deviation in ((2, 35), (4, 25), (16, 10)):
        layer = generator.standard_normal((count, side, side), np.float32) * deviation
        pixels += layer.repeat(16 // side, 1).repeat(16 // side, 2)
    pixels[-copies:] = pixels[:copies] + generator.normal(0, 2, (copies, 16, 16))
    thumbnails = pixels.clip(0, 255).astype(np.uint8).reshape(count, -1)
    start = time.perf_counter()
    sets = alike_sets(thumbnails)
    seconds, recall = time.perf_counter() - start, np.mean(sets[-copies:] == sets[:copies])
    print(f"Search alone, {count:,} synthetic thumbnails: {seconds:.1f} s, recall {recall:.4f}")


if __name__ == "__main__":
    main()
