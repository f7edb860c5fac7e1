"""Print scores."""

from typing import TYPE_CHECKING

from hgdata.commands.printing import say
from hgdata.errors import counted

if TYPE_CHECKING:
    from hgdata.audit.leaks import Leak
    from hgdata.scoring.result import Alarms, BoxSource, Figures, Scores

_MOST_ROWS = 40
_MOST_SUBJECTS = 12
_LONGEST_NAME = 40
_BOX_SOURCES: dict[BoxSource, str] = {
    "model": "boxes predicted by the model",
    "detector": "end to end, hands by {detector}",
    "truth": "hands from ground-truth boxes, not end to end",
    "detector-crops": "crops of the hands that {detector} detected",
    "truth-crops": "crops cut from ground-truth boxes, not end to end",
    "none": "whole samples, no boxes",
    "unknown": "source of boxes unknown",
}


def say_scores(scores: Scores, *, in_full: bool = True) -> None:
    from hgdata.scoring.result import COCO_FIGURES, BoxScores, ClassScores

    say(f"{scores.model} on {scores.dataset}: {_part(scores)}")
    if isinstance(scores, BoxScores):
        _say_figures(scores, "COCO", COCO_FIGURES[:3])
        for start in (3, 6, 9) if in_full else ():
            _say_figures(scores, "", COCO_FIGURES[start : start + 3])
        _say_figures(scores, f"VOC, IoU {scores.iou:g}", ("voc_ap", "voc_ap_11"))
        _say_figures(
            scores, f"Score {scores.min_score:g} up", ("precision", "recall", "f1", "accuracy")
        )
        say(f"  {'':14}TP {scores.tp:,}  FP {scores.fp:,}  FN {scores.fn:,}")
    elif isinstance(scores, ClassScores):
        _say_figures(scores, "Overall", ("accuracy", "mean_class_accuracy"))
        _say_figures(scores, "Class means", ("precision", "recall", "f1"))
        if scores.unanswered:
            say(f"  No hand or no answer, counted as wrong: {counted(scores.unanswered, 'sample')}")
        if scores.alarms:
            _say_alarms(scores.alarms)
    for leak in scores.leaks:
        say_leak(leak)
    for sentence in scores.coverage.describe_gaps() if scores.coverage else ():
        say(f"  {sentence}")
    _say_published(scores)
    _say_table("copy", scores.robustness, "reduction", _MOST_ROWS)
    if in_full:
        _say_table("class", scores.per_class, "recall", _MOST_ROWS)
    if in_full and isinstance(scores, ClassScores):
        _say_table("subject", scores.per_subject, "accuracy", _MOST_SUBJECTS)
        for attribute, values in scores.per_attribute.items():
            _say_table(attribute, values, "accuracy", _MOST_ROWS)
    if scores.out:
        picture = "confusion matrix" if scores.task == "classify" else "precision-recall curve"
        say(f"Every figure and the {picture} are in {scores.out}")


def _part(scores: Scores) -> str:
    text = counted(scores.samples, "sample")
    if scores.split == "none":
        text += f" ({scores.subset}, no split)"
    else:
        fold = "" if scores.fold is None else f", fold {scores.fold}"
        text += f" ({scores.subset} of {scores.split}{fold})"
    if scores.folds:
        text += f", mean ± standard deviation of {len(scores.folds)} folds"
    return f"{text}; {_BOX_SOURCES[scores.box_source].format(detector=scores.hands_by)}"


def say_leak(leak: Leak) -> None:
    examples = ", ".join(leak.examples) + (", ..." if leak.count > len(leak.examples) else "")
    say(
        f"  {'Data leakage':14}{counted(leak.count, leak.shared)} in both "
        f"{' and '.join(leak.subsets)} ({examples}), with {counted(leak.samples, 'scored sample')}"
    )


def _say_figures(scores: Scores, title: str, names: tuple[str, ...]) -> None:
    def text(name: str) -> str:
        spread = scores.spread.get(name)
        return f"{name} {_number(scores.figures[name])}" + (
            "" if spread is None else f" ± {spread:.4f}"
        )

    say(f"  {title:14}{'  '.join(map(text, names))}")


def _say_alarms(alarms: Alarms) -> None:
    counts = {"true": alarms.true, "false": alarms.false, "missed": alarms.missed}
    total = max(sum(counts.values()), 1)
    shares = "  ".join(f"{name} {count:,} ({count / total:.1%})" for name, count in counts.items())
    how = "as streams" if alarms.streamed else "by class"
    say(f"  {'Alarms':14}{shares}  quiet {alarms.quiet:,}; for {alarms.label}, {how}")


def _say_published(scores: Scores) -> None:
    by_value = {
        value.casefold(): figures
        for values in getattr(scores, "per_attribute", {}).values()
        for value, figures in values.items()
    }
    for paper in scores.published:
        ours = by_value.get(paper.where, {}) if paper.where else scores.figures
        say(f"  {paper.paper}{f' ({paper.where})' if paper.where else ''}:")
        pairs = (
            f"{n} {value:.4f} (ours {_number(ours.get(n))})" for n, value in paper.figures.items()
        )
        say(f"    {'  '.join(pairs)}")


def _say_table(title: str, rows: dict[str, Figures], key: str, most: int) -> None:
    if len(rows) < 2:
        return
    names = list(rows)
    if len(names) > most:
        names = sorted(names, key=lambda name: rows[name][key] or 0)[: most // 2]
        title = f"{title}, worst {len(names)} of {len(rows):,}"
    width = min(max(map(len, [title, *names])), _LONGEST_NAME)
    columns = {name: max(len(name), 7) + 2 for name in rows[names[0]]}
    say(f"\n  {title:{width}}{''.join(f'{name:>{room}}' for name, room in columns.items())}")
    for name in names:
        cells = (f"{_number(rows[name][column]):>{room}}" for column, room in columns.items())
        say(f"  {name[:width]:{width}}{''.join(cells)}")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"
