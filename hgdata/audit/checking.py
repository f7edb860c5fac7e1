"""Run every check on a dataset."""

import msgspec
import numpy as np

from hgdata.arrays import Ints
from hgdata.audit.annotations import check_annotations
from hgdata.audit.findings import Findings
from hgdata.audit.inspecting import Copies, Depth, find_copies
from hgdata.audit.leaks import Leak, LeakCoverage, count_cut_recordings, count_leaks, find_leaks
from hgdata.audit.relations import relate_samples
from hgdata.audit.tally import count_absent, count_unlabelled
from hgdata.formats.fitting import EMPTY, OUTSIDE, REVERSED
from hgdata.formats.layout import IN_TWO_SUBSETS
from hgdata.formats.scan import IMAGE_ABSENT
from hgdata.manifest.columns import NONE, Columns
from hgdata.manifest.model import Unit
from hgdata.report import MAX_EXAMPLES, SKIPPED_BAD, Finding, Note, Report

UNREADABLE = Finding("error", "unreadable", "files or records that are broken or ambiguous")
EXACT = Finding("warning", "duplicate", "samples whose media is byte for byte another's")
NEAR = Finding("warning", "near-duplicate", "images that look like another")
DISAGREE = Finding("warning", "duplicate-conflict", "exact duplicates with another label")
BLANK = Finding("warning", "blank", "images of one colour")

# Reading mends these, but the files are at fault, and other tools will meet them as they are.
_FAULTS_OF_FILES = {
    OUTSIDE.code: OUTSIDE.text,
    REVERSED.code: "boxes with reversed corners",
    EMPTY.code: "boxes with no area",
    IMAGE_ABSENT.code: "listed or labelled images that are missing",
    IN_TWO_SUBSETS.code: "images listed in two subsets",
}


class CheckResult(msgspec.Struct):
    """`flagged` has all the sample ids of a finding's code, and `duplicates` all sets of copies."""

    dataset: str
    samples: int
    unit: Unit
    splits: list[str]
    subjects: int
    compared: bool  # whether duplicates were looked for
    ok: bool
    errors: int
    warnings: int
    findings: list[Note]
    leaks: list[Leak]
    flagged: dict[str, list[str]]
    duplicates: list[list[str]]
    coverage: LeakCoverage


def check_columns(
    columns: Columns, splits: list[str], depth: Depth, reading: Report
) -> CheckResult:
    findings = Findings(columns, report := _as_findings(reading))
    check_annotations(findings)
    copies = find_copies(findings, depth)
    _flag_copies(findings, copies)
    relations = relate_samples(columns, copies, report)
    leaks = []
    for name in splits:
        split = columns.split(name)
        leaks += find_leaks(columns, name, split, relations)
        count_cut_recordings(columns, name, split, relations, report)
        count_absent(columns, name, split, report)
        count_unlabelled(columns, name, split, report)
        unassigned = Finding("warning", "unassigned", f"{name}: samples in no subset")
        findings.flag(unassigned, np.flatnonzero((split == NONE).all(0)))
    count_leaks(leaks, "error", report)
    notes = sorted(report.notes.values(), key=lambda note: note.kind != "error")
    errors = sum(note.kind == "error" for note in notes)
    return CheckResult(
        columns.name,
        len(columns),
        columns.unit,
        splits,
        len(columns.subjects.names),
        bool(relations.is_compared.any()),
        not errors,
        errors,
        len(notes) - errors,
        notes,
        leaks,
        findings.flagged,
        _members(columns, np.where(copies.blank, copies.exact, relations.duplicates)),
        LeakCoverage.from_dataset(columns, relations),
    )


def _as_findings(reading: Report) -> Report:
    report = Report()
    report.count_each(UNREADABLE, [f"{where}: {cause}" for where, cause, _ in reading.skipped])
    for note in reading.notes.values():
        if note.code != SKIPPED_BAD.code:
            text = _FAULTS_OF_FILES.get(note.code)
            finding = Finding("error" if text else "warning", note.code, text or note.text)
            report.count(finding, *note.examples, times=note.count)
    return report


def _flag_copies(findings: Findings, copies: Copies) -> None:
    """A set's number is the row of one of its samples, which the others are copies of."""
    columns, rows = findings.columns, np.arange(len(findings.columns))
    classes = columns.main_classes
    is_exact = (copies.exact != NONE) & (copies.exact != rows)
    for finding, originals, is_copy, sign in (
        (EXACT, copies.exact, is_exact, "="),
        (DISAGREE, copies.exact, is_exact & (classes != classes[copies.exact]), "="),
        (NEAR, copies.alike, (copies.alike != NONE) & (copies.alike != rows) & ~is_exact, "~"),
    ):
        shown = columns.ids_of(originals[is_copy][:MAX_EXAMPLES])
        findings.flag(finding, rows[is_copy], [f" {sign} {id_}" for id_ in shown])
    findings.flag(BLANK, rows[copies.blank])


def _members(columns: Columns, sets: Ints) -> list[list[str]]:
    rows = columns.id_order[sets[columns.id_order] != NONE]
    members: dict[int, list[str]] = {}
    for number, id_ in zip(sets[rows].tolist(), columns.ids_of(rows), strict=True):
        members.setdefault(number, []).append(id_)
    return list(members.values())
