"""The stage behind `hgdata degrade`: the Signal for Help paper's four imitations of CCTV."""

import hashlib
import shutil
from contextlib import closing
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import cv2
import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hgdata.choices import Degradation
from hgdata.derive.jobs.task import Desk, Item, Outcome
from hgdata.derive.lineage import count_masks
from hgdata.derive.windows import moved
from hgdata.manifest.ground_truth import UNITED_BOX
from hgdata.manifest.model import Sample
from hgdata.media.clips import FILE_FRAMES, PIXEL_ASPECT_RATIO
from hgdata.media.encoding import VideoWriter
from hgdata.media.headers import detect_image_format
from hgdata.media.pictures import Picture, Pixels, as_jpeg, open_picture
from hgdata.media.resizing import resized
from hgdata.media.sampling import open_frames

_FORMATS_WRITTEN_AS_JPEG = ("jpeg", "heif")


class Degrading(msgspec.Struct, frozen=True):
    kind: Degradation
    scale: float
    sigma: float
    seed: int

    def derive(self, item: Item, desk: Desk) -> Outcome:
        parent = item.sample
        copy = self._relabelled(parent, desk)
        # Seeded by the id, a sample gets the same noise whatever else is in the dataset.
        digest = hashlib.sha256(f"{self.seed}/{parent.id}".encode()).digest()
        random, size = np.random.PCG64(list(digest)), (copy.width, copy.height)
        if parent.kind == "image":
            picture = open_picture(item.path, (parent.width, parent.height))
            pixels = self._degraded(picture, size, random)
            is_jpeg = detect_image_format(item.path) in _FORMATS_WRITTEN_AS_JPEG
            copy.path = f"{item.name}.{'jpg' if is_jpeg else 'png'}"
            desk.write(copy.path, as_jpeg(pixels) if is_jpeg else _as_png(pixels))
            return Outcome([copy])
        wanted, frames = (
            range(parent.start or 0, parent.end or 0),
            open_frames(item.path, parent, None),
        )
        shown = (self._degraded(picture, size, random) for picture in frames.pictures(wanted))
        if parent.kind == "frames":
            copy.path = item.name
            # An earlier run's may be longer.
            shutil.rmtree(desk.place(copy.path), ignore_errors=True)
            for number, pixels in enumerate(shown, 1):
                desk.write(f"{copy.path}/{number:05d}.jpg", as_jpeg(pixels))
        else:
            copy.path = f"{item.name}.mp4"
            copy.extra = {**(copy.extra or {}), FILE_FRAMES: len(wanted)}
            copy.extra.pop(PIXEL_ASPECT_RATIO, None)  # the copy has square pixels
            with closing(VideoWriter(desk.place(copy.path))) as writer:
                for frame, pixels in zip(wanted, shown, strict=True):
                    writer.add(frames.time_of(frame), pixels)
        return Outcome([copy])

    def _relabelled(self, parent: Sample, desk: Desk) -> Sample:
        copy = replace(parent, parent_id=parent.id)
        if "low-res" in self.kind:
            step = 2 if parent.kind == "video" else 1  # players want even sides
            copy.width, copy.height = (
                max(round(side * self.scale / step), 1) * step for side in (copy.width, copy.height)
            )
            whole, size = (0, 0, parent.width, parent.height), (copy.width, copy.height)
            copy.objects = [moved(each, whole, size) for each in parent.objects]
            count_masks(parent, parent.objects, desk.report)
            copy.extra = parent.extra and _scaled(parent.extra, parent, copy)
        if first := parent.start:  # the copy holds only the clip's own frames
            copy.start, copy.end = 0, (parent.end or 0) - first
            copy.objects = [
                replace(each, start=(each.start or 0) - first, end=each.end - first)
                if each.end
                else each
                for each in copy.objects
            ]
        return copy

    def _degraded(self, picture: Picture, size: tuple[int, int], random: np.random.PCG64) -> Pixels:
        shrink = picture.shrink_up_to(min(picture.width / size[0], picture.height / size[1]))
        while picture.width % shrink or picture.height % shrink:  # a part pixel would stretch it
            shrink //= 2
        pixels = resized(picture.pixels(shrink), *size)
        if "gray" in self.kind:  # in three channels still, as a model trained on colour expects
            grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))
        if self.kind == "noise":
            draws = random.random_raw(pixels.size // 4 + 1).view(np.uint16)[: pixels.size]
            noise = _gaussian_table(self.sigma).take(draws).reshape(pixels.shape)
            return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))
        return pixels


@lru_cache(1)
def _gaussian_table(sigma: float) -> NDArray[np.int16]:
    """For raw random bits: quicker than NumPy's own draws, and the same in all its versions."""
    quantile = NormalDist().inv_cdf
    return np.array([round(sigma * quantile((i + 0.5) / 2**16)) for i in range(2**16)], np.int16)


def _scaled(extra: dict[str, Any], old: Sample, new: Sample) -> dict[str, Any]:
    """HaGRID keeps the box round both hands here."""
    if not isinstance(box := extra.get(UNITED_BOX), list | tuple):
        return extra
    scales = [new.width / old.width, new.height / old.height] * 2
    return extra | {UNITED_BOX: [edge * scale for edge, scale in zip(box, scales, strict=True)]}


def _as_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()
