"""Time every command and its function at three sizes, in turn with a peer or a plain script.

It needs Linux, 40 GB in --folder, HGDATA_REAL_DATA, and `panlabel` and `mongod` on PATH. It prints
a Markdown table, and draws `scaling.png`. Figures of jobs that are not run again are kept.
"""

import argparse
import json
import logging
import os
import re
import shutil
import sys
import uuid
from pathlib import Path

import msgspec
from peak_memory import Measured, measured
from scaling_jobs import JOBS, Job, coco

from hgdata.browsing.connecting import as_only_user
from hgdata.charts import chart
from hgdata.detectors.weights import model_for

Results = dict[str, dict[str, dict[str, Measured]]]
"""By job, by size, and for `command`, `function` and `rival`."""

_SIDES = ["command", "function", "rival"]
_DOTS = [10, 32, 80]
_RESULTS = Path("scaling.json")
_CALL = """
import time, hgdata
from hgdata import {0}
start = time.perf_counter()
{1}
print("took", time.perf_counter() - start)
"""


def measure(name: str, job: Job, count: int, sides: list[str]) -> dict[str, Measured]:
    source, figures = job.source(count), {}
    for side in sides:
        key = uuid.uuid4().hex[:8]
        given = job.raw(count) if job.raw and side == "rival" else source
        places = {"x": given, "out": Path("outputs", key).absolute(), "name": key}
        home = {"HGDATA_HOME": f"{places['out']}-home"} if name in ("fetch", "demo") else {}
        _forget_detections()
        if arguments := _arguments(job, side, places):
            figures[side] = measured(arguments, home, stop_after="Browse at")
    return figures


def _arguments(job: Job, side: str, places: dict[str, object]) -> list[str]:
    def filled(line: str) -> list[str]:
        return [word.format(**places) for word in line.split()]

    if side == "command":
        return [sys.executable, "-m", "hgdata", *filled(job.command)]
    if side == "function" and job.call:
        call = re.sub(r"\{(.*?)\}", lambda field: repr(field[0].format(**places)), job.call)
        return [sys.executable, "-c", _CALL.format(call.partition("(")[0], call)]
    if side == "rival" and job.rival.isidentifier():
        script = str(Path(__file__).with_name("plain_scripts.py"))
        return [sys.executable, script, job.rival, *filled("{x} {out}")]
    return filled(job.rival) if side == "rival" else []


def _forget_detections() -> None:
    shutil.rmtree("home/predictions", ignore_errors=True)
    Path("home/features.sqlite").unlink(missing_ok=True)


def print_table(results: Results) -> None:
    print(
        "| Job | Samples | Command, s | Function, s | Growth | Peak MB | Beside | Its s | Ratio |"
    )
    print("|---" * 9 + "|")
    for name, by_size in results.items():
        sizes, rows = list(map(int, by_size)), list(by_size.values())
        command, function, rival = (
            [row[side].seconds for row in rows if side in row] for side in _SIDES
        )
        tenfold = 10 * sizes[-2] / sizes[-1] if sizes[1:] else 0
        cells = [
            f"`{name}`" if "," not in name else "`{}`,{}".format(*name.split(",")),
            f"{sizes[-1]:,}",
            *(" / ".join(map(_seconds, each)) for each in (command, function)),
            f"{command[-1] / command[-2] * tenfold:.1f}" if tenfold else "",
            f"{max(each.megabytes for side, each in rows[-1].items() if side != 'rival'):,.0f}",
            JOBS[name].about_rival,
            " / ".join(map(_seconds, rival)),
            f"{rival[-1] / command[len(rival) - 1]:.2f}" if rival else "",
        ]
        print(f"| {' | '.join(cells)} |")


def draw(results: Results) -> None:
    shown = {name: list(by_size.items()) for name, by_size in results.items() if len(by_size) > 1}
    with chart(Path("scaling.png"), 9, 1.2 + 0.28 * len(shown)) as figure:
        axes = figure.add_subplot(xscale="log", xlabel="seconds of the whole command")
        for row, sizes in enumerate(shown.values()):
            seconds = [each["command"].seconds for _, each in sizes]
            rivals = [each["rival"].seconds for _, each in sizes if "rival" in each]
            axes.plot(seconds, [row] * len(sizes), color="#9db8d9", zorder=1)
            ours = axes.scatter(seconds, [row] * len(sizes), _DOTS[: len(sizes)], "#2563b4")
            theirs = axes.scatter(
                rivals, [row] * len(rivals), _DOTS[: len(rivals)], "#d9530b", marker="x"
            )
        names = [f"{name} ({int(sizes[-1][0]):,})" for name, sizes in shown.items()]
        axes.set_yticks(range(len(shown)), names)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.invert_yaxis()
        axes.grid(alpha=0.3)
        labels = ["hgdata (a larger mark is a larger input)", "peer or plain script"]
        figure.legend([ours, theirs], labels, loc="outside upper center", ncols=2, frameon=False)


def _seconds(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1 if value < 10 else 0}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help="; ".join(JOBS))
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="*", default=[0, 1, 2], help="Of 0, 1 and 2.")
    parser.add_argument("--sides", nargs="*", default=_SIDES, choices=_SIDES)
    options = parser.parse_args()
    logging.getLogger("hgdata").setLevel(logging.ERROR)
    os.environ["HGDATA_REAL_DATA"] = os.path.abspath(os.environ["HGDATA_REAL_DATA"])
    (options.folder / "outputs").mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    os.environ["HGDATA_HOME"] = os.path.abspath("home")
    os.environ["FIFTYONE_DATABASE_DIR"] = os.path.abspath("database")
    model_for("mediapipe", None, None), coco(100)  # neither is timed
    results = msgspec.json.decode(_RESULTS.read_bytes(), type=Results) if _RESULTS.exists() else {}
    with as_only_user():
        for name in options.jobs:
            for count in (JOBS[name].sizes[n] for n in options.sizes if n < len(JOBS[name].sizes)):
                row = results.setdefault(name, {}).setdefault(str(count), {})
                row |= measure(name, JOBS[name], count, options.sides)
                _RESULTS.write_bytes(msgspec.json.encode(results))
                print(name, count, json.dumps(row), file=sys.stderr, flush=True)
    results = {
        name: dict(sorted(results[name].items(), key=lambda pair: int(pair[0])))
        for name in JOBS
        if name in results
    }
    print_table(results)
    if any(len(by_size) > 1 for by_size in results.values()):
        draw(results)


if __name__ == "__main__":
    main()
