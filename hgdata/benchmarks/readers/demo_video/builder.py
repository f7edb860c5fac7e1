"""Draw the clips that are asked for."""

import os
from collections import defaultdict
from contextlib import closing
from functools import partial
from random import Random

import numpy as np

from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.readers.demo.builder import SUBJECTS
from hgdata.benchmarks.readers.demo.painting import HEIGHT, WIDTH, paint, random_look
from hgdata.benchmarks.readers.demo_video.gestures import FPS, FRAMES, performed
from hgdata.manifest.model import OFFICIAL, Manifest, Sample, Source
from hgdata.media.clips import FILE_FRAMES
from hgdata.media.encoding import VideoWriter
from hgdata.parallel import Job, run_all
from hgdata.report import Report

_USUAL_TAKES = 2
_TAKES = {"idle": 4, "signal": 8}


def read(copy: Copy) -> Manifest:
    name, root, classes = copy.name, os.path.realpath(copy.folder), copy.card.classes
    copy.part.check(classes)
    clips = [
        _clip(name, subject, label, take)
        for subject in SUBJECTS
        for label in classes
        for take in range(1, _TAKES.get(label, _USUAL_TAKES) + 1)
    ]
    fold = {clip.id: SUBJECTS[clip.subject or ""] for clip in clips}
    chosen = copy.choose((clip.id, clip.label, fold[clip.id]) for clip in clips)
    clips, by_subject = [clip for clip in clips if clip.id in chosen], defaultdict(list)
    for clip in clips:
        by_subject[clip.subject].append(clip)
    job = Job("Drawing clips", partial(_draw_subject, root, copy.part.seed), list[Sample], bool, 1)
    run_all(job, list(by_subject.values()), copy.report)
    return Manifest(name, classes, [], {name: Source(root)}, {OFFICIAL: [fold]}).with_samples(clips)


def _clip(source: str, subject: str, label: str, take: int) -> Sample:
    id_ = f"{subject}/{subject}_{label}_{take}"
    clip = Sample(id_, source, f"{id_}.mp4", WIDTH, HEIGHT, [], label=label, subject=subject)
    clip.kind, clip.start, clip.end, clip.fps = "video", 0, FRAMES, float(FPS)
    clip.extra = {FILE_FRAMES: FRAMES}
    return clip


def _draw_subject(root: str, seed: int, clips: list[Sample], _: Report) -> bool:
    """Each clip has its own stream, so that neither workers nor --limit can change it."""
    look = random_look(Random(f"{seed}/video/{clips[0].subject}"))
    os.mkdir(os.path.join(root, clips[0].subject or ""))
    for clip in clips:
        frames = performed(clip.label or "", look, Random(f"{seed}/{clip.id}"))
        with closing(VideoWriter(os.path.join(root, clip.path))) as writer:
            for number, (digits, staging) in enumerate(frames):
                writer.add(number / FPS, np.asarray(paint(look, digits, staging)[0]))
    return True
