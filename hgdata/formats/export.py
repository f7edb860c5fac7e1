"""What a writer is given: the samples by subset, and the means to put files in place."""

import os
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from hgdata.files import write_lines, write_text
from hgdata.formats.image_types import ImageTypes
from hgdata.formats.naming import export_names
from hgdata.formats.registry import MediaMode, Task
from hgdata.formats.tree import stem_of
from hgdata.manifest.model import Manifest, Sample
from hgdata.parallel import Job, run_all
from hgdata.report import Report


class WriteOptions(msgspec.Struct, frozen=True):
    task: Task = "detect"
    media: MediaMode = "copy"
    voc_offset: bool = True


@dataclass
class Export:
    """Paths given to the methods are relative to `folder`."""

    manifest: Manifest
    subsets: dict[str, list[Sample]]
    folder: Path
    options: WriteOptions
    report: Report
    image_types: ImageTypes
    validation_ids: Set[str] = frozenset()  # train samples that the trainer is to validate on
    images: list[tuple[str, list[Sample], list[str]]] = field(default_factory=list)

    def name_images(self, samples: list[Sample]) -> list[str]:
        """Return a distinct file name for each image, with the suffix that it is written under."""
        names = export_names([sample.path for sample in samples], self.report)
        if self.options.media == "none":  # the labels refer to the source's files
            return names
        return list(map(self.image_types.replace_suffix, names))

    def list_image_paths(self, subset: str, paths: list[str]) -> dict[str, list[str]]:
        """Group the exported `paths` of a subset's images by the subset that a trainer sees."""
        listed: dict[str, list[str]] = {}
        for sample, path in zip(self.subsets[subset], paths, strict=True):
            listed.setdefault("val" if sample.id in self.validation_ids else subset, []).append(
                path
            )
        return listed

    def make_folder(self, folder: str) -> str:
        """Returns the prefix of paths inside it."""
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        return os.path.join(self.folder / folder, "")

    def add_images(self, folder: str, samples: list[Sample], names: list[str]) -> None:
        """Ask for the samples' images to be put in a folder, once the labels are written."""
        self.images.append((self.make_folder(folder), samples, names))

    def write_list(self, path: str, lines: list[str]) -> None:
        folder, _, name = path.rpartition("/")
        write_lines(self.make_folder(folder) + name, lines)

    def write_labels(
        self,
        folder: str,
        suffix: str,
        samples: list[Sample],
        names: list[str],
        render: Callable[[Sample, str, Report], str],
    ) -> None:
        """Write one file per sample, named after its image. `render` must be picklable."""
        run = partial(_write_label, self.make_folder(folder), suffix, render)
        job = Job("Writing labels", run, tuple[Sample, str], bool)
        run_all(job, list(zip(samples, names, strict=True)), self.report)


def _write_label(
    prefix: str,
    suffix: str,
    render: Callable[[Sample, str, Report], str],
    item: tuple[Sample, str],
    report: Report,
) -> None:
    sample, name = item
    write_text(prefix + stem_of(name) + suffix, render(sample, name, report))
