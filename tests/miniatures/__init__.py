"""Synthetic miniatures of the raw downloads: a module for each card, with `make(root, host)`."""

import json
import re
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import yaml
from builders import zipped

CHECKOUT = Path(__file__).parents[2]
NAMES = sorted({path.stem for path in CHECKOUT.glob("manifests/*.yaml")} - {"demo", "demo-video"})


@dataclass
class Miniature:
    """What a fetch must give for the files that `make` has written under `root`."""

    samples: int
    objects: int = 0
    subjects: int = 0
    subsets: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)  # that the fetch needs
    card: dict = field(default_factory=dict)  # further figures that differ from the real card's


class Host:
    """Serves files in place of a card's own hosts, and writes the card that points there."""

    def __init__(self, server, name):
        self.server = server
        self._text = (CHECKOUT / f"manifests/{name}.yaml").read_text("utf-8")
        self._moved = re.sub(
            r"(url:|-|index:|mirror:) https?://", rf"\1 {server.url('')}", self._text
        )

    def serve(self, ending, body, **behaviour):
        """At each of the card's addresses that has this ending. `{class}` stands for any class."""
        folder, _, name = f"/{ending}".rpartition("/")
        paths = set()
        for path in re.findall(rf"{self.server.url('')}(\S+)", self._moved):
            parent, _, own = path.rpartition("/")
            if parent.endswith(folder) and re.fullmatch(own.replace("{class}", "[a-z_]+"), name):
                paths.add(f"{parent}/{name}")
        assert paths, f"the card has no address that ends in {ending}"
        for path in paths:
            self.server.add(path, body, **behaviour)
        return [self.server.files[path] for path in sorted(paths)]

    def card(self, **figures):
        card = yaml.safe_load(self._moved)
        for each in (card, *card.get("variants", {}).values()):
            each.update({key: value for key, value in figures.items() if key in each})
            for archive in each.get("archives", []) + each.get("download", {}).get("archives", []):
                archive["bytes"] = 0
        card["download"].update(bytes=0, unpacked_bytes=0)
        Path("card.yaml").write_text(json.dumps(card))
        return "card.yaml"


def prepared(name, root, server):
    """The miniature, and the arguments of a `fetch` that gets it from loopback."""
    host = Host(server, name)
    made = import_module(f"miniatures.{name.replace('-', '_')}").make(root, host)
    counts = {"samples": made.samples, "objects": made.objects, "subjects": made.subjects}
    arguments = {"name": host.card(**counts, **made.card), "accept_terms": True, **made.options}
    if not server.files:  # it has no download of its own
        arguments["source"] = server.add("copy.zip", zipped(root))
    return made, arguments
