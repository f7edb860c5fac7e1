"""Cut the recordings that are too long to stay whole into contiguous runs of frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgdata.arrays import Flags, Ints
from hgdata.audit.recordings import get_single_classes, split_at_class_changes
from hgdata.audit.relations import Relations
from hgdata.chance import Chance
from hgdata.manifest.columns import NONE, Columns
from hgdata.splitting.balance import apportion

_MAX_CUT_SHIFT = 0.02  # of a segment's frames, to avoid dividing near-duplicates


class Grouping(NamedTuple):
    """For each sample, its group, and the segment of a cut recording that it is in, or NONE."""

    groups: Ints
    segments: Ints


def cut_recordings(
    columns: Columns, relations: Relations, is_cut: Flags, ratios: Sequence[int], seed: int
) -> Grouping:
    """Group the samples so that each run of the `is_cut` recordings is a group of its own.

    Args:
        columns: The dataset.
        relations: Its recordings and duplicates.
        is_cut: The samples of the recordings to cut.
        ratios: The relative size of each part. Each segment of a recording gets one run per part.
        seed: Selects the order of the runs. With 0 it is the order of `ratios`.
    """
    groups = relations.get_groups(columns).codes.copy()
    segments = np.full(len(columns), NONE)
    if not is_cut.any():
        return Grouping(groups, segments)
    ordered_ratios = np.array(ratios)[Chance(seed).order(len(ratios)) if seed else slice(None)]
    classes = get_single_classes(columns)
    next_group = int(groups.max()) + 1
    for frame_rows in relations.recordings.list_frames(is_cut):
        for segment in split_at_class_changes(frame_rows, classes):
            # The crops and augmented copies of a frame share its number, and so its run.
            _, positions = np.unique(
                relations.recordings.frame_numbers[segment], return_inverse=True
            )
            cuts = _choose_cuts(positions, relations.duplicates[segment], ordered_ratios.tolist())
            groups[segment] = next_group + np.searchsorted(cuts, positions, side="right")
            segments[segment] = next_group
            next_group += len(cuts) + 1
    return Grouping(_join_runs_of_one_frame(groups, relations, is_cut), segments)


def _choose_cuts(positions: Ints, duplicates: Ints, ratios: list[int]) -> list[int]:
    """Return the first position of each run but the first, where few duplicate sets are divided."""
    frame_count = int(positions[-1]) + 1
    if frame_count < len(ratios):
        return list(range(1, frame_count))
    run_lengths = apportion(frame_count, ratios)
    divided_sets = _count_divided_sets(positions, duplicates, frame_count)
    max_shift = min(int(_MAX_CUT_SHIFT * frame_count), (int(run_lengths.min()) - 1) // 2)
    shifts = sorted(range(-max_shift, max_shift + 1), key=abs)
    return [
        min((cut + shift for shift in shifts), key=divided_sets.item)
        for cut in np.cumsum(run_lengths[:-1]).tolist()
    ]


def _count_divided_sets(positions: Ints, duplicates: Ints, frame_count: int) -> Ints:
    """Count for each position the duplicate sets that a cut just before it would divide."""
    positions, duplicates = positions[duplicates != NONE], duplicates[duplicates != NONE]
    _, first_indices = np.unique(duplicates, return_index=True)
    _, last_indices = np.unique(duplicates[::-1], return_index=True)
    opened = np.bincount(positions[first_indices] + 1, minlength=frame_count + 1)
    closed = np.bincount(positions[::-1][last_indices] + 1, minlength=frame_count + 1)
    return np.cumsum(opened - closed)


def _join_runs_of_one_frame(groups: Ints, relations: Relations, is_cut: Flags) -> Ints:
    """Give all crops of a frame one run, even if their classes put them in different segments."""
    recordings, rows = relations.recordings, np.flatnonzero(is_cut)
    frames = np.stack([recordings.indices[rows], recordings.frame_numbers[rows]])
    _, first_indices, inverse = np.unique(frames, axis=1, return_index=True, return_inverse=True)
    groups[rows] = groups[rows[first_indices]][inverse.ravel()]
    return groups
