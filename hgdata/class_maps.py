"""Class maps: rename, merge, drop and order classes."""

import re
from fnmatch import fnmatchcase
from typing import Any

import msgspec
from msgspec.structs import replace

from hgdata.errors import BadFileError, DataError, listing
from hgdata.manifest.model import Manifest, Object, Sample
from hgdata.report import Finding, Report
from hgdata.yaml_files import NOTHING, read_named

RENAMED = Finding("repair", "classes-renamed", "classes renamed by the class map")
DROPPED_OBJECTS = Finding("loss", "objects-dropped", "objects of dropped classes left out")
DROPPED_IMAGES = Finding("loss", "images-dropped", "images labelled with a dropped class left out")
UNKNOWN = Finding("warning", "class-not-in-dataset", "names in the class map that match no class")


class ClassMap(msgspec.Struct, forbid_unknown_fields=True):
    """In `rename` and `drop`, `*` matches any text. Classes that nothing matches are kept."""

    description: str = ""
    rename: dict[str, str] = {}
    drop: list[str] = []
    order: list[str] = []

    def targets(self, classes: list[str]) -> dict[str, str | None]:
        """Exact names win over patterns, and a class named in `order` is never matched by one."""
        known, mentioned = set(classes), [*self.rename, *self.drop, *self.order]
        exact = {name: name for name in self.order} | dict.fromkeys(self.drop, "") | self.rename
        # Letter case is forgiven, unless the other spelling is a class of its own.
        alike = {m.casefold(): exact[m] for m in reversed(mentioned) if m not in known}
        # The longest pattern is the most particular, so `*` comes last.
        patterns = sorted(
            (m for m in (*self.rename, *self.drop) if "*" in m), key=len, reverse=True
        )

        def target_of(name: str) -> str | None:
            fitting = (exact[pattern] for pattern in patterns if _matches(pattern, name))
            target = exact.get(name, alike.get(name.casefold()))
            if target is None and (target := next(fitting, None)) is None:
                return name
            return None if target in NOTHING else target.strip()

        return {name: target_of(name) for name in classes}


def apply_class_map(manifest: Manifest, name_or_path: str, report: Report) -> Manifest:
    class_map = read_named("converters", name_or_path, ClassMap, "class map")
    targets = class_map.targets(manifest.classes)
    _check_it_applies(class_map, name_or_path, manifest, targets, report)
    changes = [f"{old} -> {new}" for old, new in targets.items() if new and new != old]
    report.count_each(RENAMED, changes)
    return with_classes(manifest, targets, class_map.order, report)


def with_classes(
    manifest: Manifest, targets: dict[str, str | None], order: list[str], report: Report
) -> Manifest:
    """`targets` has each class's new name, or None to drop it."""
    samples = [_mapped(sample, targets, report) for sample in manifest.samples]
    classes = list(dict.fromkeys([*order, *filter(None, targets.values())]))
    mapped = manifest.with_samples(list(filter(None, samples)))
    mapped = replace(mapped, classes=classes, extra=_renamed_categories(manifest.extra, targets))
    return mapped.after("classes", map=targets)


def _check_it_applies(
    class_map: ClassMap,
    where: str,
    manifest: Manifest,
    targets: dict[str, str | None],
    report: Report,
) -> None:
    sources = [*class_map.rename, *class_map.drop]
    folded = {name.casefold() for name in manifest.classes}
    unknown = [
        source
        for source in sources
        if source.casefold() not in folded
        and not ("*" in source and any(_matches(source, name) for name in folded))
    ]
    ordered = set(class_map.order).intersection(targets.values())
    if len(unknown) == len(sources) and not (
        ordered & set(manifest.classes) or (ordered and not sources)
    ):
        cure = f"The classes of {manifest.name} are {listing(manifest.classes, 20)}."
        raise BadFileError(where, "matches no class", cure)
    if not any(targets.values()):
        raise DataError(
            f"{where} drops every class of {manifest.name}: {listing(manifest.classes)}."
        )
    unknown += [name for name in class_map.order if name not in ordered]
    report.count_each(UNKNOWN, [name for name in unknown if "*" not in name])


def _matches(pattern: str, name: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(name.casefold(), re.sub(r"[?[]", r"[\g<0>]", pattern.casefold()))


def _mapped(sample: Sample, targets: dict[str, str | None], report: Report) -> Sample | None:
    objects: list[Object] = []
    for item in sample.objects:
        if target := targets[item.label]:
            objects.append(replace(item, label=target))
        else:
            report.count(DROPPED_OBJECTS, item.label)
    label = sample.label and targets[sample.label]
    if sample.label and not label and not objects:
        report.count(DROPPED_IMAGES, sample.label)
        return None
    return replace(sample, label=label, objects=objects)


def _renamed_categories(extra: dict[str, Any], targets: dict[str, str | None]) -> dict[str, Any]:
    """Carry COCO's category records over, without their ids: the classes are numbered anew."""
    if "coco" not in extra:
        return extra
    categories = {
        targets[name]: {key: value for key, value in record.items() if key != "id"}
        for name, record in reversed(extra["coco"].get("categories", {}).items())
        if targets.get(name)
    }
    return {**extra, "coco": {**extra["coco"], "categories": categories}}
