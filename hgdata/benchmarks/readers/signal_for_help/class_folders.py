"""Tell from a clip's folders whether it shows the signal."""

import re

from hgdata.errors import Problem
from hgdata.files import count_common_prefix
from hgdata.formats.layout import subset_called
from hgdata.manifest.model import Sample

CLASSES = ["no_signal", "signal"]  # the authors' 0 and 1
_DATASET_NAMES = ("signalforhelp", "sfh", "help")
_CLASS_OF = {
    **dict.fromkeys(("0", "class0", "negative", "negatives", "neg", "other"), "no_signal"),
    **dict.fromkeys(("1", "class1", "positive", "positives", "pos", "signal"), "signal"),
    **dict.fromkeys(_DATASET_NAMES, "signal"),
    **{
        f"{no}{name}": "no_signal"
        for no in ("no", "non", "not")
        for name in ("signal", "gesture", *_DATASET_NAMES)
    },
}
_FILE_IT = "Move the clips into folders called signal and no_signal."


def label_by_folders(clips: list[Sample], all_clips: list[Sample]) -> list[Problem]:
    """Gives each clip its class, or None and a problem. A label from a pattern comes first."""
    directories = [_folders(clip) for clip in all_clips]
    wrapping = min(directories, default=[])[: count_common_prefix(directories)]
    problems, unfiled = [], []
    for clip in clips:
        # Around all the clips, `SFH` is the dataset's name and not a class.
        names = [n for n in wrapping if n not in _DATASET_NAMES] + _folders(clip)[len(wrapping) :]
        known = [
            name for name in ([_key(clip.label)] if clip.label else names) if name in _CLASS_OF
        ]
        # In `no_signal/1`, the number is a person's or a take's.
        classes = {_CLASS_OF[name] for name in [n for n in known if not n.isdecimal()] or known}
        if len(classes) > 1:
            problems.append(Problem(clip.path, "lies in folders of both classes", _FILE_IT))
        elif not classes and clip.label:
            problems.append(Problem(clip.path, f"has the class {clip.label!r}", _FILE_IT))
        elif not classes:
            unfiled.append(clip)
        clip.label = classes.pop() if len(classes) == 1 else None
    has_positives = any(clip.label == "signal" for clip in all_clips)
    for clip in unfiled:
        if not has_positives and len(_folders(clip)) == len(wrapping):
            clip.label = "signal"  # as every published video does
        else:
            cause = "lies in no folder that tells whether it shows the signal"
            problems.append(Problem(clip.path, cause, _FILE_IT))
    return problems


def _folders(clip: Sample) -> list[str]:
    """Without those that name its subset or its subject."""
    names = clip.path.split("/")[:-1]
    return [_key(name) for name in names if not subset_called(name) and name != clip.subject]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
