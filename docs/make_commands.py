"""Print `commands.md` from the command line's own definitions: `make docs`."""

from collections import Counter
from typing import Any

from typer.main import get_command

from hgdata.commands.app import app

_SHARED_BY = 5  # an option of so many commands is described once
_HEAD = """# Commands

`make docs` writes this page from the definitions behind `hgdata COMMAND --help`. The exit code is
0 on success, 1 for bad data or a failed check, and 2 for bad usage.
"""


def rows_of(command: Any) -> list[tuple[str, str]]:
    context = command.make_context("hgdata", [], resilient_parsing=True)
    rows = filter(None, (each.get_help_record(context) for each in command.params))
    return [(name.removesuffix(" <str>"), meaning) for name, meaning in rows]


def table(rows: list[tuple[str, str]]) -> str:
    cells = ([each.replace("|", r"\|") for each in row] for row in rows)
    return "| Parameter | Meaning |\n|---|---|\n" + "".join(f"| `{a}` | {b} |\n" for a, b in cells)


def page() -> str:
    commands: dict[str, Any] = vars(get_command(app))["commands"]
    uses = Counter(row for command in commands.values() for row in rows_of(command))
    shared = [row for row, count in uses.items() if count >= _SHARED_BY and row[0][0] == "-"]
    parts = [_HEAD, "## Shared options\n", table(shared)]
    for name, command in commands.items():
        rows = rows_of(command)
        own = [row for row in rows if row not in shared]
        also = ", ".join(f"`{row[0].split()[0]}`" for row in rows if row in shared)
        parts += [f"## `{name}`\n", f"{command.help}\n", *([table(own)] if own else [])]
        parts.append(f"Shared: {also}.\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
