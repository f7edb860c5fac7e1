"""Keep what one source holds out from being trained on through another."""

from itertools import product

import numpy as np

from hgdata.arrays import Flags, Ints
from hgdata.audit.leaks import count_leaks, find_leaks
from hgdata.audit.relations import find_relations
from hgdata.manifest.columns import NONE, Columns, Parts
from hgdata.manifest.model import OFFICIAL, SUBSETS, Manifest
from hgdata.report import Finding, Report
from hgdata.splitting.copies import without_too_large
from hgdata.splitting.units import count_namesakes

_VAL, _TEST = SUBSETS.index("val"), SUBSETS.index("test")

COPIES = Finding(
    "repair", "held-out-copies", "copies of another dataset's val or test samples, put in no subset"
)
PEOPLE = Finding(
    "repair",
    "test-subjects",
    "samples of another dataset's val or test subjects or groups, put in no subset",
)


def protect_held_out(merged: Manifest, report: Report) -> None:
    """In place. Public sets borrow from each other, so one's test photo can be another's train."""
    columns = Columns(merged)
    count_namesakes(columns, report)
    if OFFICIAL not in merged.splits:
        return
    fold, relations = columns.split(OFFICIAL)[0], None
    rules = [(PEOPLE, columns.people.codes), (PEOPLE, columns.groups.codes)]
    if fold.max() > 0 and sum(bool(source.root) for source in merged.sources.values()) > 1:
        relations = find_relations(columns, report)
        rules += [(PEOPLE, relations.recordings.indices)]
        all_rows = np.arange(len(columns))
        rules += [(COPIES, without_too_large(columns, relations.duplicates, all_rows, 0, report))]
    for (finding, sets), subset in product(rules, (_TEST, _VAL)):
        is_leaking = _leaking(columns, sets, fold, subset, only_disjoint=finding is PEOPLE)
        rows = np.flatnonzero(is_leaking)
        fold[rows] = NONE
        report.count_each(finding, ids := columns.ids_of(rows))
        for id_ in ids:
            del merged.splits[OFFICIAL][0][id_]
    count_leaks(find_leaks(columns, OFFICIAL, fold[None], relations), "warning", report)


def _leaking(columns: Columns, sets: Ints, fold: Parts, subset: int, only_disjoint: bool) -> Flags:
    """Samples of an earlier subset whose set another source has in this one.

    With `only_disjoint`, a set is exempt if that source's own split also has it in an earlier
    subset, as EgoHands has its subjects: leaving samples out could not stop that leakage.
    """
    is_earlier = (fold != NONE) & (fold < subset)
    leaking = np.zeros(len(columns), bool)
    for source in range(len(columns.about.sources)):
        is_own = columns.sources == source
        held_out = sets[is_own & (fold == subset) & (sets != NONE)]
        if only_disjoint:
            held_out = np.setdiff1d(held_out, sets[is_own & is_earlier])
        leaking |= ~is_own & np.isin(sets, held_out)
    return leaking & is_earlier
