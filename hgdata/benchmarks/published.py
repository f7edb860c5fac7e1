"""What papers report on a benchmark."""

import msgspec

from hgdata.choices import Goal


class Published(msgspec.Struct, forbid_unknown_fields=True):
    """A paper's figures. `where` is an attribute's value, if they are for those samples only."""

    paper: str
    task: Goal
    figures: dict[str, float]
    where: str = ""
