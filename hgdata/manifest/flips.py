"""Determine each class's class after a horizontal flip.

A flip is known to be safe only for a single class, for classes whose names are left/right or
clockwise/counterclockwise pairs, and for classes that a benchmark's card lists as `flip_invariant`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from hgdata.manifest.model import Manifest

_FlipTargets = dict[str, str | None]
"""Class to its class after a flip. None: the flipped sample has no class. Absent: not known."""

_History = list[dict[str, Any]]

_OPPOSITE_DIRECTIONS = {
    "left": "right",
    "right": "left",
    "clockwise": "counterclockwise",
    "counterclockwise": "clockwise",
}
_DIRECTION_PATTERN = re.compile("|".join(_OPPOSITE_DIRECTIONS))
# These words may be directions too, so a name that contains one has no certain opposite.
_AMBIGUOUS_WORDS = {"l", "r", "lh", "rh", "cw", "ccw", "east", "west"}


class _CardFlips(msgspec.Struct):
    """The one key of a benchmark's card that this module reads."""

    flip_invariant: list[str] = []


def get_flip_mapping(manifest: Manifest) -> dict[str, str] | None:
    """Return each class's class after a horizontal flip, or None unless it is known for all."""
    mapping = get_known_flips(manifest)
    return mapping if len(mapping) == len(manifest.classes) else None


def is_flip_invariant(manifest: Manifest) -> bool:
    """Whether a horizontal flip is known to leave every class unchanged."""
    return get_flip_mapping(manifest) == {name: name for name in manifest.classes}


def get_known_flips(manifest: Manifest) -> dict[str, str]:
    """Return the class after a horizontal flip, for those classes where it is known."""
    classes = manifest.classes
    targets = _match_directions(classes)
    # A dropped class may be the mirror image of the remaining one, and is now background.
    if len(classes) == 1 and not targets and not _has_dropped_classes(manifest.history):
        return {classes[0]: classes[0]}
    targets |= _trace_history(manifest.history)
    return {name: target for name in classes if (target := targets.get(name)) in classes and target}


def find_opposite_classes(classes: list[str]) -> dict[str, str]:
    """Return the classes whose name has an opposite among `classes`, each with that opposite."""
    return {name: opposite for name, opposite in _match_directions(classes).items() if opposite}


def _match_directions(classes: Iterable[str]) -> _FlipTargets:
    """Map each name that contains a direction to the name with the opposite direction."""
    names_by_key: dict[str, list[str]] = defaultdict(list)
    targets: _FlipTargets = {}
    for name in classes:
        words = re.findall(r"[^\W_]+", name.casefold())
        key = "".join(words).replace("anticlockwise", "counterclockwise")
        if _DIRECTION_PATTERN.search(key):
            targets[name] = None
            if _AMBIGUOUS_WORDS.isdisjoint(words):
                names_by_key[key].append(name)
    for key, names in names_by_key.items():
        opposite_key = _DIRECTION_PATTERN.sub(lambda match: _OPPOSITE_DIRECTIONS[match[0]], key)
        opposites = names_by_key.get(opposite_key, [])
        if len(names) == len(opposites) == 1:
            targets[names[0]] = opposites[0]
    return targets


def _trace_history(history: _History) -> _FlipTargets:
    """Carry what the cards and the original names state through merges and class maps."""
    targets: _FlipTargets = {}
    for step in history:
        if step.get("step") == "fetch":
            targets |= {name: name for name in _get_flip_invariant_classes(step)}
    for input_history in _get_merged_histories(history):
        for name, target in _trace_history(input_history).items():
            targets[name] = target if targets.get(name, target) == target else None
    # A merge records its own class map before its step, so class maps are applied last.
    for step in history:
        if step.get("step") == "classes":
            targets = _apply_class_map(_match_directions(step["map"]) | targets, step["map"])
    return targets


def _apply_class_map(targets: _FlipTargets, class_map: dict[str, str | None]) -> _FlipTargets:
    """A new class has a flip target if all of its old classes flip into the same new class."""
    old_names_by_new_name: dict[str, list[str]] = defaultdict(list)
    for old_name, new_name in class_map.items():
        if new_name:
            old_names_by_new_name[new_name].append(old_name)
    new_targets: _FlipTargets = {}
    for new_name, old_names in old_names_by_new_name.items():
        if all(name in targets for name in old_names):
            candidates = {class_map.get(targets[name] or "") for name in old_names}
            new_targets[new_name] = candidates.pop() if len(candidates) == 1 else None
    return new_targets


def _get_flip_invariant_classes(fetch_step: dict[str, Any]) -> list[str]:
    """Return those that were recorded from a user's own card, else those of the bundled card."""
    from hgdata.yaml_files import read_named, shipped_names

    if recorded_classes := fetch_step.get("flip_invariant"):
        return list(recorded_classes)
    if (benchmark := str(fetch_step.get("benchmark"))) not in shipped_names("manifests"):
        return []
    return read_named("manifests", benchmark, _CardFlips, "benchmark").flip_invariant


def _get_merged_histories(history: _History) -> list[_History]:
    merge_steps = (step for step in history if step.get("step") == "merge")
    return [dataset["history"] for step in merge_steps for dataset in step["datasets"]]


def _has_dropped_classes(history: _History) -> bool:
    class_maps = (step["map"] for step in history if step.get("step") == "classes")
    return any(None in class_map.values() for class_map in class_maps) or any(
        map(_has_dropped_classes, _get_merged_histories(history))
    )
