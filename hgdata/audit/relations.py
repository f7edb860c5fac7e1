"""Which samples belong in one subset, for `split`, `merge`, `check` and `train` alike."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hgdata.arrays import Flags, Ints
from hgdata.audit.findings import Findings
from hgdata.audit.inspecting import WRONG_SIZE, Copies, find_copies
from hgdata.audit.lookalikes import Thumbnails
from hgdata.audit.recordings import ROBOFLOW_SUFFIX, Recordings, infer_recordings
from hgdata.audit.sets import joined_by, only, without_singles
from hgdata.manifest.ancestry import derivations
from hgdata.manifest.columns import NONE, Coded, Columns, coded
from hgdata.parents import parents_of
from hgdata.report import Finding, Report

MAX_SAMPLES_ALWAYS_COMPARED = 20_000
_ROBOFLOW_NAME = rf"(?P<original>[^/]+){ROBOFLOW_SUFFIX}\.\w+$"

NOT_COMPARED = Finding(
    "warning", "not-compared", "samples whose media cannot be read, so duplicates were not checked"
)
PARENTS_MISSING = Finding(
    "warning",
    "parents-gone",
    "parent datasets that cannot be read, so their duplicates and recordings were not checked",
)


class Relations(NamedTuple):
    """What the media and the file names add to a dataset's own subjects and groups.

    Attributes:
        duplicates: For each sample, its set of near-duplicates and augmented copies, or NONE. A
            set's number is the row of one of its samples.
        exact_duplicates: The same for equal bytes.
        recordings: The recordings that were inferred for images without a group.
        is_compared: The samples whose media was read and compared.
        thumbnails: Those that the recordings were inferred from: for crops, their parents'.
    """

    duplicates: Ints
    exact_duplicates: Ints
    recordings: Recordings
    is_compared: Flags
    thumbnails: Thumbnails

    def get_groups(self, columns: Columns) -> Coded:
        """Return the dataset's own groups, extended by the inferred recordings."""
        groups, (indices, _, names) = columns.groups, self.recordings
        if not names:
            return groups
        codes = np.where(indices == NONE, groups.codes, len(groups.names) + indices)
        return Coded(codes, pa.concat_arrays([groups.names, pa.array(names, pa.string())]))

    def get_duplicates(self, is_cut: Flags) -> Ints:
        """Return the sets of duplicates that must stay whole when the `is_cut` recordings are cut.

        Consecutive frames link a recording into one chain of near-duplicates, which any cut
        divides. A set that lies within one cut recording is therefore reduced to exact duplicates.
        """
        if not is_cut.any():
            return self.duplicates
        recordings = only(self.recordings.indices, is_cut)
        reaches_outside = (recordings == NONE) | (recordings != recordings[self.duplicates])
        is_kept = np.isin(self.duplicates, self.duplicates[reaches_outside])
        return np.where(is_kept, self.duplicates, self.exact_duplicates)


def is_worth_comparing(columns: Columns) -> bool:
    """Whether to read the media. A large dataset needs only a subject or group per sample."""
    is_named = (columns.subjects.codes != NONE) | (columns.groups.codes != NONE)
    return len(columns) <= MAX_SAMPLES_ALWAYS_COMPARED or not is_named.all()


def find_relations(columns: Columns, report: Report) -> Relations:
    """Read the media of a dataset and relate its samples. Unreadable media is counted."""
    findings = Findings(columns, Report())
    copies = find_copies(findings)
    if any(source.root for source in columns.about.sources.values()):
        for code, sample_ids in findings.flagged.items():
            if code != WRONG_SIZE.code:
                report.count_each(NOT_COMPARED, sample_ids)
    return relate_samples(columns, copies, report)


def relate_samples(columns: Columns, copies: Copies, report: Report) -> Relations:
    """Relate the samples of a dataset whose media `find_copies` has inspected."""
    rows = np.arange(len(columns))
    # Blank images are equal by coincidence, and a model learns nothing from them.
    duplicates = np.where((copies.alike == NONE) | copies.blank, rows, copies.alike)
    duplicates = joined_by(duplicates, _find_roboflow_originals(columns))
    exact_duplicates = only(copies.exact, ~copies.blank)

    is_compared, thumbnails = copies.is_read, copies.thumbnails
    is_ungrouped = _find_ungrouped_images(columns)
    if is_compared.any() and (inherited := _inherit_relations(columns, report)):
        duplicates = joined_by(duplicates, inherited.duplicates)
        indices, frame_numbers, names = inherited.recordings
        recordings = Recordings(only(indices, is_ungrouped), frame_numbers, names)
        thumbnails = inherited.thumbnails
    else:
        recordings = infer_recordings(columns, thumbnails, is_ungrouped & is_compared)
        recordings = _extend_to_groups(recordings, columns.groups.codes)
    return Relations(
        without_singles(duplicates), exact_duplicates, recordings, is_compared, thumbnails
    )


def _find_roboflow_originals(columns: Columns) -> Ints:
    """Roboflow's rotated and cropped copies of `a.jpg` are all named `a_jpg.rf.HASH.jpg`."""
    matches = pc.extract_regex(columns.column("samples", "path"), _ROBOFLOW_NAME)
    codes = coded(pc.struct_field(matches, "original")).codes
    return only(codes * len(columns.about.sources) + columns.sources, codes != NONE)


def _find_ungrouped_images(columns: Columns) -> Flags:
    """Mark the images with no group, or with the one that `merge` names after a single image."""
    groups = columns.column("samples", "group")
    is_own_id = pc.fill_null(pc.equal(groups, columns.ids), True)
    return np.asarray(is_own_id) & ~columns.is_clip


def _extend_to_groups(recordings: Recordings, groups: Ints) -> Recordings:
    """Put the samples that share a group with a frame, such as its crops, in its recording."""
    frame_rows = np.flatnonzero((recordings.indices != NONE) & (groups != NONE))
    if not len(frame_rows):
        return recordings
    frame_by_group = np.full(groups.max() + 2, NONE)
    frame_by_group[groups[frame_rows]] = frame_rows
    rows = np.where(frame_by_group[groups] == NONE, np.arange(len(groups)), frame_by_group[groups])
    return Recordings(recordings.indices[rows], recordings.frame_numbers[rows], recordings.names)


def _inherit_relations(columns: Columns, report: Report) -> Relations | None:
    """Return the relations of each sample's parent, since crops of related images look unrelated.

    Returns None if the dataset is not derived, or its parent dataset cannot be read.
    """
    if not (steps := derivations(columns.about)):
        return None
    parent_ids = columns.column("samples", "parent_id")
    if not (parents := parents_of(columns.about, set(parent_ids.to_pylist()))):
        report.count(PARENTS_MISSING, str(steps[-1].get("dataset")))
        return None
    parent_columns = Columns(parents)
    relations = find_relations(parent_columns, report)
    parent_rows = np.asarray(pc.index_in(parent_ids, parent_columns.ids).fill_null(NONE), np.int64)
    has_parent = parent_rows != NONE
    indices, frame_numbers, names = relations.recordings
    return Relations(
        only(relations.duplicates[parent_rows], has_parent),
        only(relations.exact_duplicates[parent_rows], has_parent),
        Recordings(only(indices[parent_rows], has_parent), frame_numbers[parent_rows], names),
        relations.is_compared[parent_rows] & has_parent,
        relations.thumbnails[parent_rows],
    )
