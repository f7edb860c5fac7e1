"""Copies that a browser can show, of the media that it cannot. They are made once."""

import hashlib
import os
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

from hgdata.errors import BadFileError
from hgdata.manifest.model import Manifest, Sample
from hgdata.media.headers import detect_image_format
from hgdata.media.stamps import media_stamp
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report

_SHOWN_AS_IS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp")
_RATE_IF_UNKNOWN = 10.0
_LONGEST_SIDE = 1280

NOT_SHOWN = Finding("warning", "not-shown", "samples whose media is absent or damaged")


def rate_of(clip: Sample) -> float:
    return clip.fps or _RATE_IF_UNKNOWN


def shown_paths(manifest: Manifest, cache: Path, report: Report) -> list[str]:
    """For each sample, its own file or a copy in `cache`."""
    paths = [manifest.media_path(sample) or sample.path for sample in manifest.samples]
    rows = [row for row, path in enumerate(paths) if not _is_plain(path, manifest.samples[row])]
    if rows:
        cache.mkdir(parents=True, exist_ok=True)
        job = Job("Making previews", partial(_shown, str(cache)), tuple[str, Sample], str, 1)
        made = run_all(job, [(paths[row], manifest.samples[row]) for row in rows], report)
        for row, path in zip(rows, made, strict=True):
            paths[row] = path or paths[row]
    return paths


def remove_others(cache: Path, paths: list[str]) -> None:
    for stale in set(map(str, cache.glob("*"))).difference(paths):
        os.remove(stale)


def _is_plain(path: str, sample: Sample) -> bool:
    """Whether the App takes the file's suffix, and a browser decodes its content."""
    if sample.kind != "image" or not path.lower().endswith(_SHOWN_AS_IS):
        return False
    try:
        return f".{detect_image_format(path)}" in _SHOWN_AS_IS
    except BadFileError:  # no preview can be made either, and `check` flags it
        return True


def _shown(cache: str, item: tuple[str, Sample], report: Report) -> str:
    path, sample = item
    try:
        stamp = media_stamp(path, sample)
    except OSError:
        report.count(NOT_SHOWN, sample.path)
        return path
    name = hashlib.sha256(repr((path, stamp, sample.start, sample.end, sample.fps)).encode())
    target = os.path.join(cache, name.hexdigest()[:24] + (".png" if sample.end is None else ".mp4"))
    try:
        if not os.path.exists(target):
            if sample.kind == "video" and _plays(path, sample):
                return path
            (_write_image if sample.kind == "image" else _write_clip)(
                path, sample, f"{target}.part"
            )
            os.replace(f"{target}.part", target)
    except BadFileError:
        report.count(NOT_SHOWN, sample.path)
        return path
    return target


def _plays(path: str, clip: Sample) -> bool:
    """The App finds a frame by its time, so the rate must be steady too."""
    from hgdata.media.clips import is_part_of_video
    from hgdata.media.packets import Packets
    from hgdata.media.video import decoded

    if is_part_of_video(clip) or not path.lower().endswith(".mp4"):
        return False
    packets = Packets(path)
    steps = [late - early for early, late in pairwise(packets.stamps)] or [1]
    if packets.codec != "h264" or packets.stamps[:1] != [0] or max(steps) > 1.1 * min(steps):
        return False
    frame = next(decoded(path, path))[1]
    is_turned = frame.stored.side_data.get("DISPLAYMATRIX") is not None
    needs_conversion = is_turned or frame.is_hdr or frame.pixel_aspect_ratio != 1
    return frame.stored.format.name in ("yuv420p", "yuvj420p") and not needs_conversion


def _write_image(path: str, sample: Sample, target: str) -> None:
    from hgdata.media.orientation import read_rgb

    read_rgb(path).save(target, "PNG", compress_level=1)


def _write_clip(path: str, clip: Sample, target: str) -> None:
    import cv2

    from hgdata.media.encoding import VideoWriter
    from hgdata.media.resizing import resized
    from hgdata.media.sampling import open_frames

    cv2.setNumThreads(1)
    scale = min(_LONGEST_SIDE / max(clip.width, clip.height), 1)
    width, height = (2 * max(round(side * scale / 2), 1) for side in (clip.width, clip.height))
    pictures = open_frames(path, clip, None).pictures(range(clip.start or 0, clip.end or 0))
    with closing(VideoWriter(target)) as writer:
        for number, picture in enumerate(pictures):
            writer.add(number / rate_of(clip), resized(picture.pixels(), width, height))
