"""Count true, false and missed alarms."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hgdata.choices import USUAL_ALARM
from hgdata.errors import UsageError, listing
from hgdata.scoring.result import Alarms, ClassScores


def alarm_class(asked: str | None, classes: Sequence[str]) -> str | None:
    if asked is None:
        return next((name for name in classes if name.casefold() == USUAL_ALARM), None)
    if asked not in classes:
        raise UsageError(f"--alarm {asked}: the classes are {listing(classes)}.")
    return asked


def alarms_of(label: str, outcomes: Iterable[tuple[bool, bool]], *, streamed: bool) -> Alarms:
    """Each sample's outcome says whether it should raise the alarm, and whether it did."""
    counts = Counter(outcomes)
    told = counts[True, True], counts[False, True], counts[True, False], counts[False, False]
    return Alarms(label, streamed, *told)


def alarms_by_class(label: str, scores: ClassScores) -> Alarms:
    outcomes = (
        (true == label, answer == label)
        for true, answers in scores.confusion.items()
        for answer in Counter(answers).elements()
    )
    return alarms_of(label, outcomes, streamed=False)
