"""The precision-recall curve and the confusion matrix."""

from pathlib import Path

import numpy as np

from hgdata.charts import chart, shortened
from hgdata.scoring.classes import NO_ANSWER
from hgdata.scoring.result import BoxScores, ClassScores

_MOST_CURVES = 20
_MOST_CLASSES = 100
_MOST_COUNTED = 40


def draw_curves(scores: BoxScores, path: Path) -> None:
    """Those of the classes with most boxes."""
    names = sorted(scores.curves, key=lambda name: -(scores.per_class[name]["boxes"] or 0))
    shown = [name for name in scores.curves if name in names[:_MOST_CURVES]]
    with chart(path, 8, 5.5) as figure:
        axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
        lines = []
        for place, name in enumerate(shown):
            points = scores.curves[name] or [(0, 0)]
            recall, precision = zip((0, points[0][1]), *points, (points[-1][0], 0), strict=True)
            style = "-" if place < 10 else "--"  # there are ten colours
            lines += axes.plot(recall, precision, style, drawstyle="steps-pre")
        labels = [f"{shortened(name)}  {scores.per_class[name]['voc_ap']:.3f}" for name in shown]
        title = "class, AP" if len(shown) == len(names) else f"{len(shown)} of {len(names)} classes"
        figure.legend(lines, labels, title=title, loc="outside right upper", frameon=False)
        axes.set_title(f"{_title(scores)}\nVOC AP {scores.voc_ap:.3f} at IoU {scores.iou:g}")
        axes.grid(alpha=0.3)


def draw_confusion(scores: ClassScores, path: Path) -> None:
    """Of the classes with the lowest recall, if there are too many to read."""
    worst = sorted(scores.confusion, key=lambda name: scores.per_class[name]["recall"] or 0)
    rows = [name for name in scores.confusion if name in worst[:_MOST_CLASSES]]
    others = {answer for name in rows for answer in scores.confusion[name]}.difference(rows)
    columns = rows + sorted(others, reverse=True)[-_MOST_COUNTED:]
    counts = np.array([[scores.confusion[row].get(each, 0) for each in columns] for row in rows])
    shares = counts / np.array([[scores.per_class[row]["samples"]] for row in rows])
    cell = 0.2 if len(rows) > _MOST_COUNTED else 0.1 + 0.08 * max(len(str(counts.max())), 3)
    labels = [shortened(name) if name != NO_ANSWER else "(no answer)" for name in columns]
    margin = 1.5 + 0.08 * max(map(len, labels))
    width, height = (max(margin + cell * len(each), 5) for each in (columns, rows))
    with chart(path, width + 1, height) as figure:
        axes = figure.add_subplot(xlabel="predicted", ylabel="true")
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(columns)), labels, rotation=90 if margin > 1.8 else 0)
        axes.set_yticks(range(len(rows)), labels[: len(rows)])
        for row, column in np.argwhere(counts).tolist() if len(rows) <= _MOST_COUNTED else ():
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
        figure.colorbar(image, label="share of the true class", shrink=0.6)
        part = "" if len(rows) == len(worst) else f", the {len(rows)} worst classes"
        figure.suptitle(f"{_title(scores)}\naccuracy {scores.accuracy:.3f}{part}")


def _title(scores: BoxScores | ClassScores) -> str:
    folds = f", {len(scores.folds)} folds" if scores.folds else ""
    boxes = f", hands by {shortened(scores.hands_by)}" if scores.hands_by else ""
    return (
        f"{shortened(scores.model)} on {shortened(scores.dataset)} ({scores.subset}{folds}{boxes})"
    )
