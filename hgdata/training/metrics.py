"""A run's figures for each epoch, as a table and as a plot."""

import csv
from pathlib import Path

from hgdata.charts import chart
from hgdata.output import replacing
from hgdata.training.schedules import Epoch

TABLE, PLOT = "metrics.csv", "metrics.png"


def write_table(done: list[Epoch], folder: Path) -> None:
    with replacing(folder / TABLE) as path, path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(
            ["epoch", "loss", *(f"val_{n}" for n in done[0].val), "lr", "seconds", "loading"]
        )
        for number, each in enumerate(done, 1):
            timing = f"{each.seconds:.2f}", f"{each.loading:.3f}"
            table.writerow([number, each.loss, *each.val.values(), each.lr, *timing])


def draw_plot(done: list[Epoch], best: int, folder: Path) -> None:
    numbers = range(1, len(done) + 1)
    with replacing(folder / PLOT) as path, chart(path, 10, 4) as figure:
        loss, val = figure.subplots(1, 2)
        loss.plot(numbers, [each.loss for each in done], ".-")
        loss.set(title="training loss", ylim=(0, None))
        for name in done[0].val:
            val.plot(numbers, [each.val[name] for each in done], ".-", label=name)
        val.axvline(best, color="grey", linestyle=":", label="kept epoch")
        val.set(title="val", ylim=(0, 1.02))
        val.legend()
        for axes in (loss, val):
            axes.set_xlabel("epoch")
            axes.locator_params("x", integer=True, min_n_ticks=1)
            axes.grid(alpha=0.3)
