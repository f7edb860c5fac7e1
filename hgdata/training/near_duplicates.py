"""Recognize resized or re-encoded copies of a run's training images by their thumbnails."""

from collections.abc import Collection, Iterable

import numpy as np

from hgdata.audit.inspecting import Depth, inspect_media
from hgdata.audit.lookalikes import alike_sets, are_blank
from hgdata.manifest.model import Manifest


def read_thumbnails(manifest: Manifest) -> dict[str, bytes]:
    """Map the id of each readable, non-blank image of `manifest` to its thumbnail."""
    images = [sample for sample in manifest.samples if sample.kind == "image"]
    paths = map(manifest.media_path, images)
    items = [(path, image) if path else None for path, image in zip(paths, images, strict=True)]
    thumbnails = inspect_media(items, Depth.THUMBNAILS).thumbnails
    return {
        images[row].id: thumbnails[row].tobytes() for row in np.flatnonzero(~are_blank(thumbnails))
    }


def match_thumbnails(queries: Iterable[bytes], references: Collection[bytes]) -> set[bytes]:
    """Return the `queries` that `check` would group with one of `references` as near-duplicates."""
    unique_queries = list(dict.fromkeys(queries))
    if not (unique_queries and references):
        return set()
    rows = [*references, *unique_queries]
    thumbnails = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    # A set is identified by its lowest row, which is a reference if the set contains any.
    is_match = alike_sets(thumbnails)[len(references) :] < len(references)
    return {unique_queries[row] for row in np.flatnonzero(is_match)}
