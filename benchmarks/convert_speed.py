"""Time `convert` in six directions, through the command and the API, beside panlabel.

Needs Linux, and `pip install panlabel` for the comparison. Prints a Markdown table of medians.
"""

import argparse
import logging
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count, permutations
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from peak_memory import peak_megabytes
from workload import FORMATS, make_workload

import hgdata


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--media", choices=["none", "copy"], default="none")
    parser.add_argument("--camera-photos", action="store_true", help="EXIF blocks and decimals")
    options = parser.parse_args()
    logging.getLogger("hgdata").setLevel(logging.ERROR)
    peer = shutil.which("panlabel") if options.media == "none" else None

    print("| Direction | Command, s | API, s | Peak MB | Floor, s | panlabel, s | Ratio |")
    print("|---" * 7 + "|")
    ratios, ceilings = [], []
    with tempfile.TemporaryDirectory() as scratch:  # emptied last: deleting slows later writes
        make_workload(Path(scratch), options.images, camera_photos=options.camera_photos)
        outputs = (Path(scratch, f"out-{number}") for number in count())
        for source, target in permutations(FORMATS, 2):
            job = Path(scratch, source), target, options.media
            rivals = [partial(_command, *job), partial(_api, *job), partial(_floor, *job[:2])]
            rivals += [partial(_panlabel, peer, *job[:2])] if peer else []
            peak = peak_megabytes(_arguments(*job, next(outputs)))  # also warms the cache
            runs = [[_seconds(run, next(outputs)) for run in rivals] for _ in range(options.runs)]
            command, api, floor, *theirs = map(median, zip(*runs, strict=True))
            ratios += [seconds / command for seconds in theirs]
            ceilings += [seconds / floor for seconds in theirs]
            ours = f"{command:.2f} | {api:.2f} | {peak:.0f} | {floor:.2f}"
            versus = f"{theirs[0]:.2f} | {ratios[-1]:.2f}" if theirs else "|"
            print(f"| {source} → {target} | {ours} | {versus} |")
    if ratios:
        print(f"\nGeometric mean ratio {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
        print(f"The floor's would be {geometric_mean(ceilings):.2f}, worst {min(ceilings):.2f}")


def _seconds(run: Callable[[Path], object], out: Path) -> float:
    start = time.perf_counter()
    run(out)
    return time.perf_counter() - start


def _arguments(source: Path, target: str, media: str, out: Path) -> list[str]:
    flags = ["--to", target, "--media", media, "--out", str(out)]
    return [sys.executable, "-m", "hgdata", "convert", str(source), *flags]


def _command(source: Path, target: str, media: str, out: Path) -> None:
    subprocess.run(_arguments(source, target, media, out), check=True, capture_output=True)


def _api(source: Path, target: Any, media: Any, out: Path) -> None:
    hgdata.convert(source, to=target, media=media, out=out)


def _floor(source: Path, target: str, out: Path) -> None:
    script = Path(__file__).with_name("convert_floor.py")
    subprocess.run([sys.executable, script, source, target, out], check=True)


def _panlabel(program: str, source: Path, target: str, out: Path) -> None:
    out.mkdir()
    given = source / "annotations/instances_train.json" if source.name == "coco" else source
    written = out / "out.json" if target == "coco" else out
    flags = ["-f", source.name, "-t", target, "-i", str(given), "-o", str(written)]
    subprocess.run([program, "convert", *flags, "--allow-lossy"], check=True, capture_output=True)


if __name__ == "__main__":
    main()
