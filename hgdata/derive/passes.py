"""Combine a model's passes over one sample into the rows that its predictions table holds.

A pass is the result of running a model on some frames of a sample. Its stamp is the media's
signature, followed for a partial pass by a space and a key for the frames that were read. Tracking
makes a detection depend on the frames before it, so each pass is cached on its own.
"""

from collections.abc import Sequence

from hgdata.manifest.model import Object, Seen
from hgdata.media.stamps import bytes_in

_MERGED_KEY = "merged"


def make_partial_stamp(media_signature: str, key: str) -> str:
    """Return the stamp of a pass that read only the frames which `key` identifies."""
    return f"{media_signature} {key}"


def find_pass(passes: Sequence[Seen], stamp: str) -> Seen | None:
    """Return the pass over exactly the media and frames that `stamp` identifies."""
    return next((each for each in passes if each.stamp == stamp), None)


def add_pass(passes: Sequence[Seen], new_pass: Seen) -> list[Seen]:
    """Return `passes` with `new_pass`, less those over the same frames or over other content."""
    byte_count = bytes_in(new_pass.stamp)
    by_key = {_get_key(each): each for each in passes if bytes_in(each.stamp) == byte_count}
    return list((by_key | {_get_key(new_pass): new_pass}).values())


def merge_passes(passes: Sequence[Seen]) -> Seen:
    """Return the pass over every frame if there is one, else each frame's earliest rows."""
    for each in passes:
        if not _get_key(each) or len(passes) == 1:
            return each
    objects: list[Object] = []
    for each in passes:
        covered_frames = {row.start for row in objects}
        objects += [row for row in each.objects if row.start not in covered_frames]
    objects.sort(key=lambda row: row.start or 0)
    return Seen(make_partial_stamp(passes[-1].stamp.partition(" ")[0], _MERGED_KEY), objects)


def _get_key(stored: Seen) -> str:
    """Return the key of the frames read, which is empty for an image or a full pass."""
    return stored.stamp.partition(" ")[2]
