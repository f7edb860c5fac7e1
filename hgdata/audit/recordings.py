"""Infer which images are frames of one recording, from their file names and their pixels."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hgdata.arrays import Flags, Floats, Ints
from hgdata.audit.lookalikes import Thumbnails, compute_correlations
from hgdata.formats.layout import subset_called
from hgdata.manifest.columns import NONE, Columns, coded

ROBOFLOW_SUFFIX = r"\.rf\.[0-9a-f]{32}(?:_[\w-]+)?"
"""What Roboflow appends to the stem of each augmented copy of an image."""

_FILE_EXTENSION = rf"(?:{ROBOFLOW_SUFFIX})?\.\w+$"
_NUMBERED_PATH = (
    r"^(?P<directory>(?:.*/)?)(?P<prefix>(?:[^/]*[^/0-9])?)(?P<number>[0-9]{1,18})"
    r"(?P<suffix>[^/0-9]*)$"
)
_CAMERA_PREFIX = r"(?i)^_?(?:img|dsc|pxl|mg|dji|gopr|cimg|imgp|pict|sam|p)[a-z]?[0-9_-]*$"

_MIN_FRAME_COUNT = 3
_MIN_DISTINCT_NUMBERS = 0.9  # with more repeated numbers, the files are of several sequences
_STATIC_CORRELATION = 0.9
_MIN_CORRELATION = 0.5
_MAX_DISTANCE_RATIO = 0.7  # of consecutive frames, relative to unrelated images
_DOMINANT_FRACTION = 0.9


class Recordings(NamedTuple):
    """The inferred recordings of a dataset.

    Attributes:
        indices: For each sample, the index of its recording in `names`, or NONE.
        frame_numbers: For each sample, the number in its file name.
        names: A file name pattern for each recording, such as `video1_frame_#`.
    """

    indices: Ints
    frame_numbers: Ints
    names: list[str]

    @classmethod
    def create_empty(cls, sample_count: int) -> Recordings:
        return cls(np.full(sample_count, NONE), np.zeros(sample_count, np.int64), [])

    def list_frames(self, selected: Flags) -> list[Ints]:
        """Return the rows of the `selected` samples by recording, each in frame order."""
        rows = np.flatnonzero(selected & (self.indices != NONE))
        rows = rows[np.lexsort((self.frame_numbers[rows], self.indices[rows]))]
        boundaries = np.flatnonzero(np.diff(self.indices[rows])) + 1
        return np.split(rows, boundaries) if len(rows) else []


def infer_recordings(columns: Columns, thumbnails: Thumbnails, candidates: Flags) -> Recordings:
    """Find the sequences of numbered files whose consecutive images look like video frames.

    A recording may have been distributed over merged datasets and over class and subset
    directories, so those are first disregarded. Files that form no recording that way are tried
    again by source, then by class, then by directory.

    Args:
        columns: The dataset.
        thumbnails: A thumbnail for each sample.
        candidates: The samples that may be frames: readable images that name no group.
    """
    recordings = Recordings.create_empty(len(columns))
    stems = pc.replace_substring_regex(columns.column("samples", "path"), _FILE_EXTENSION, "")
    fields = pc.extract_regex(stems, _NUMBERED_PATH)
    is_numbered = np.asarray(pc.is_valid(fields))
    rows = columns.id_order[(candidates & is_numbered)[columns.id_order]]
    if len(rows) < _MIN_FRAME_COUNT:
        return recordings

    directories, prefixes, numbers, suffixes = fields.take(rows).flatten()
    recordings.frame_numbers[rows] = np.asarray(pc.cast(numbers, pa.int64()))
    is_camera_name = np.asarray(pc.match_substring_regex(prefixes, _CAMERA_PREFIX))
    sources = columns.sources[rows]
    directory_codes = _enumerate_keys([sources, coded(directories).codes])
    scopes = [(scope, sources) for scope in _list_directory_scopes(directories, columns.classes)]
    if len(columns.about.sources) > 1:
        scopes.insert(0, (scopes[0][0], np.zeros_like(sources)))
    for scope, scope_sources in scopes:
        patterns = coded(pc.binary_join_element_wise(scope, prefixes, "#", suffixes, ""))
        keys = [patterns.codes, columns.people.codes[rows], scope_sources]
        sequences = _enumerate_keys(keys)
        pending = np.flatnonzero(recordings.indices[rows] == NONE)
        if not len(pending):
            break
        frames = _Frames(
            rows[pending],
            _enumerate_keys([sequences[pending]]),
            recordings.frame_numbers[rows[pending]],
            directory_codes[pending],
            is_camera_name[pending],
        )
        accepted = pending[_select_recordings(frames, thumbnails)[frames.sequences]]
        _, first_frames, indices = np.unique(
            sequences[accepted], return_index=True, return_inverse=True
        )
        recordings.indices[rows[accepted]] = len(recordings.names) + indices
        recordings.names.extend(
            patterns.names.take(patterns.codes[accepted[first_frames]]).to_pylist()
        )
    return recordings


def find_long_recordings(
    columns: Columns, recordings: Recordings, rows: Ints, part_count: int
) -> Flags:
    """Mark the samples of recordings that no split of `rows` into `part_count` parts keeps whole.

    Such a recording is nearly all of these rows, or nearly all of the one class that it shows, or
    there are fewer recordings than parts.
    """
    indices = recordings.indices[rows]
    sizes = np.bincount(indices[indices != NONE], minlength=len(recordings.names))
    is_long = sizes > _DOMINANT_FRACTION * len(rows)
    if np.count_nonzero(sizes) + np.count_nonzero(indices == NONE) < part_count:
        is_long = sizes > 0

    classes = get_single_classes(columns)[rows]
    has_both = (indices != NONE) & (classes != NONE)
    (pair_recordings, pair_classes), pair_sizes = np.unique(
        np.stack([indices[has_both], classes[has_both]]), axis=1, return_counts=True
    )
    class_sizes = _count_samples_by_class(columns, rows)
    is_whole_class = pair_sizes > _DOMINANT_FRACTION * class_sizes[pair_classes]
    covered = np.bincount(pair_recordings, pair_sizes * is_whole_class, len(sizes))
    is_long |= 2 * covered > sizes
    return np.asarray(np.append(is_long, False)[recordings.indices])


def get_single_classes(columns: Columns) -> Ints:
    """Return each sample's label, else the class that all its objects share, else NONE."""
    lowest, highest = np.full(len(columns), len(columns.classes)), np.full(len(columns), NONE)
    np.minimum.at(lowest, columns.owners, columns.object_labels)
    np.maximum.at(highest, columns.owners, columns.object_labels)
    object_classes = np.where(lowest == highest, highest, NONE)
    return np.where(columns.labels == NONE, object_classes, columns.labels)


def split_at_class_changes(frame_rows: Ints, classes: Ints) -> list[Ints]:
    """Split a recording into a segment for each class, if it shows its classes one after another.

    Args:
        frame_rows: The rows of one recording, in frame order.
        classes: The result of `get_single_classes`.
    """
    max_segments_per_class = 3
    labelled = np.flatnonzero(classes[frame_rows] != NONE)
    frame_classes = classes[frame_rows[labelled]]
    boundaries = labelled[np.flatnonzero(np.diff(frame_classes)) + 1]
    is_sequential = len(boundaries) < max_segments_per_class * len(np.unique(frame_classes))
    has_long_segments = len(frame_rows) >= 2 * _MIN_FRAME_COUNT * (len(boundaries) + 1)
    if is_sequential and has_long_segments:
        return np.split(frame_rows, boundaries)
    return [frame_rows]


class _Frames(NamedTuple):
    """Numbered files, with an entry for each in every array."""

    rows: Ints
    sequences: Ints
    numbers: Ints
    directories: Ints
    is_camera_name: Flags


def _select_recordings(frames: _Frames, thumbnails: Thumbnails) -> Flags:
    """Return for each sequence whether its numbers and its images are those of a recording."""
    sequence_count = int(frames.sequences.max()) + 1
    # One file for each number: augmented copies repeat the number of their frame.
    _, distinct = np.unique(_enumerate_keys([frames.sequences, frames.numbers]), return_index=True)
    _, distinct_by_directory = np.unique(
        _enumerate_keys([frames.sequences, frames.numbers, frames.directories]), return_index=True
    )
    lengths = np.bincount(frames.sequences[distinct])
    file_counts = np.bincount(frames.sequences[distinct_by_directory])
    is_sequence = (lengths >= _MIN_FRAME_COUNT) & (lengths >= _MIN_DISTINCT_NUMBERS * file_counts)
    if not is_sequence.any():
        return is_sequence

    rows, sequences = frames.rows[distinct], frames.sequences[distinct]
    starts = (np.cumsum(lengths) - lengths)[sequences]
    ends = starts + lengths[sequences]
    positions = np.arange(len(rows))
    tested = is_sequence[sequences] & (positions + 1 < ends)

    def compute_median_correlation(other_positions: Ints) -> Floats:
        correlations = compute_correlations(thumbnails, rows[tested], rows[other_positions[tested]])
        return _compute_medians(correlations, sequences[tested], sequence_count)

    consecutive = compute_median_correlation(positions + 1)
    half_way = starts + (positions - starts + lengths[sequences] // 2) % lengths[sequences]
    outside_counts = np.maximum(len(rows) - lengths[sequences], 1)
    outside = (ends + (positions - starts) * outside_counts // lengths[sequences]) % len(rows)
    outside = np.where(lengths[sequences] == len(rows), half_way, outside)
    unrelated = np.minimum(
        compute_median_correlation(half_way), compute_median_correlation(outside)
    )

    # Consecutive photos of one camera often share a backdrop, so they count only as a burst.
    is_camera = np.zeros(sequence_count, bool)
    is_camera[frames.sequences] = frames.is_camera_name
    is_continuous = (consecutive >= _MIN_CORRELATION) & (
        1 - consecutive <= _MAX_DISTANCE_RATIO * (1 - unrelated)
    )
    return is_sequence & ((consecutive >= _STATIC_CORRELATION) | (is_continuous & ~is_camera))


def _list_directory_scopes(directories: Any, classes: list[str]) -> list[Any]:
    """Return the directories without subset and class names, without subset names, and in full."""
    encoded = directories.dictionary_encode()
    class_names = set(classes)
    full = [directory.split("/")[:-1] for directory in encoded.dictionary.to_pylist()]
    no_subset = [[name for name in names if not subset_called(name)] for names in full]
    no_class = [[name for name in names if name not in class_names] for names in no_subset]
    scopes = dict.fromkeys(
        tuple("".join(f"{name}/" for name in names) for names in scope)
        for scope in (no_class, no_subset, full)
    )
    return [pa.array(scope, pa.string()).take(encoded.indices) for scope in scopes]


def _enumerate_keys(keys: list[Ints]) -> Ints:
    """Number the distinct combinations of `keys` from 0, in lexicographic order."""
    order = np.lexsort(keys[::-1])
    is_new = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    numbers = np.zeros(len(order), np.int64)
    numbers[order[1:]] = np.cumsum(is_new)
    return numbers


def _compute_medians(values: Floats, groups: Ints, group_count: int) -> Floats:
    """Return the lower median of each group's values, or 0 for a group without any."""
    ordered = values[np.lexsort((values, groups))]
    sizes = np.bincount(groups, minlength=group_count)
    middles = np.cumsum(sizes) - sizes + (sizes - 1) // 2
    return np.where(sizes > 0, ordered[middles], 0.0)


def _count_samples_by_class(columns: Columns, rows: Ints) -> Ints:
    """Count the `rows` that have each class as their label or on an object."""
    class_count = max(len(columns.classes), 1)
    labelled = np.flatnonzero(columns.labels != NONE)
    pairs = np.union1d(
        labelled * class_count + columns.labels[labelled],
        columns.owners * class_count + columns.object_labels,
    )
    pairs = pairs[np.isin(pairs // class_count, rows)]
    return np.bincount(pairs % class_count, minlength=class_count)
