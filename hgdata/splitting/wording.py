"""How a split is described. Light enough for `--help`."""

from collections.abc import Sequence


def kept_whole_text(whole: Sequence[str]) -> str:
    names = ["near-duplicates" if name == "duplicates" else name for name in whole]
    return f"Kept on one side: {', '.join(names)}." if names else "Samples are drawn one by one."
