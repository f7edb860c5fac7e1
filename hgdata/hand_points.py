"""The 21 keypoints of a hand, with MediaPipe's names and order."""

from msgspec.structs import replace

from hgdata.manifest.model import Manifest, Object

_FINGERS = ("index_finger", "middle_finger", "ring_finger", "pinky")
KEYPOINT_NAMES = [
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("mcp", "pip", "dip", "tip")),
]

PALM = [0, 5, 9, 13, 17]
"""The places of the wrist and the four knuckles."""

BONES = [[1 if k % 4 == 2 else k - 1, k] for k in range(2, 22)]
"""Pairs of keypoints, counted from 1 as in COCO."""


def side_of(hand: Object) -> int:
    """1 for a right hand, -1 for a left, 0 if unknown."""
    return {"right": 1, "left": -1}.get(str((hand.extra or {}).get("handedness")), 0)


def with_hand_points(manifest: Manifest) -> Manifest:
    # A mirrored hand is the other hand, with every joint keeping its name.
    extra = {"skeleton": BONES, "flip_idx": list(range(len(KEYPOINT_NAMES)))}
    return replace(manifest, keypoint_names=KEYPOINT_NAMES, extra=manifest.extra | extra)


def has_hand_keypoints(manifest: Manifest) -> bool:
    """Whether a dataset's keypoints are the 21 of a hand, in MediaPipe's order.

    That is assumed of 21 without names: COCO-WholeBody and Ultralytics' hand dataset share it.
    """
    unnamed = [str(index) for index in range(len(KEYPOINT_NAMES))]
    return manifest.keypoint_names in (KEYPOINT_NAMES, unnamed)


def get_skeleton(manifest: Manifest) -> list[list[int]]:
    """Return the skeleton edges that a dataset records, else those of a hand if they apply."""
    if recorded := manifest.extra.get("skeleton"):
        return list(recorded)
    return BONES if has_hand_keypoints(manifest) else []
