"""Put an export's images and clips in place, once its labels are written."""

import os
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from hgdata.formats.export import Export
from hgdata.manifest.model import Sample
from hgdata.media.clips import frame_files, is_part_of_video
from hgdata.media.encoding import write_parts
from hgdata.output import require_space
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report

if TYPE_CHECKING:
    from hgdata.media.transfer import Method

Targets = list[tuple[Sample, str]]

CUT = Finding("repair", "clip-cut", "parts of longer videos, cut out and encoded as H.264")


def place_media(export: Export, media_bytes: int) -> None:
    from hgdata.media.transfer import Transfer, can_reflink, place_image

    images: list[Transfer] = []
    clips: dict[str, Targets] = defaultdict(list)
    for prefix, samples, names in export.images:
        for sample, name in zip(samples, names, strict=True):
            if (source := export.manifest.media_path(sample)) and sample.kind == "image":
                images.append((source, prefix + name, sample.width, sample.height))
            elif source:
                clips[source].append((sample, prefix + name))
    if not (images or clips):
        return
    method: Method = "link"
    if export.options.media == "copy":
        trial = images[0][0] if images else _file_of(*next(iter(clips.items())))
        method = "reflink" if can_reflink(trial, str(export.folder)) else "copy"
    if method == "copy":
        require_space(export.folder, media_bytes, "Copying the media (see --media link)")
    place = partial(place_image, method, export.image_types.formats)
    job = Job("Writing images", place, Transfer, bool, 50)
    run_all(job, images, export.report)
    clip_job = Job("Writing clips", partial(_place_clips, method), tuple[str, Targets], bool, 2)
    run_all(clip_job, list(clips.items()), export.report)


def _file_of(source: str, targets: Targets) -> str:
    clip = targets[0][0]
    return os.path.join(source, frame_files(source, clip)[0]) if clip.kind == "frames" else source


def _place_clips(method: Method, item: tuple[str, Targets], report: Report) -> None:
    """All the clips that come from one video or folder."""
    from hgdata.media.transfer import place_file

    source, targets = item
    parts = []
    for clip, target in targets:
        if clip.kind == "frames":
            os.mkdir(target)
            for name in frame_files(source, clip):
                place_file(method, os.path.join(source, name), os.path.join(target, name), report)
        elif is_part_of_video(clip):
            parts.append((clip.start or 0, clip.end or 0, target))
            report.count(CUT, os.path.basename(target))
        else:
            place_file(method, source, target, report)
    if parts:
        write_parts(source, parts)
