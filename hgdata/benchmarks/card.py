"""A benchmark's card: what it is, its terms, where to get it and what a true copy holds."""

import msgspec
from msgspec.structs import asdict, replace

from hgdata.benchmarks.published import Published
from hgdata.download.mirrors import Mirror
from hgdata.errors import UsageError, listing
from hgdata.manifest.model import Unit
from hgdata.yaml_files import read_named, shipped_names


class Archive(msgspec.Struct, forbid_unknown_fields=True):
    """One of several archives that together make a benchmark."""

    url: str = ""
    other_url: str = ""  # tried if `url` fails
    parts: list[str] = []  # in place of `url`: the slices of one archive
    classes: list[str] = []  # there is such an archive for each, with `{class}` in its address
    bytes: int = 0  # of each

    @property
    def addresses(self) -> list[str]:
        return self.parts or [url for url in (self.url, self.other_url) if url]


class Download(msgspec.Struct, forbid_unknown_fields=True):
    mirrors: list[Mirror] = []  # copies of one archive, of which any will do
    archives: list[Archive] = []
    drive_folder: str = ""
    lists: dict[str, str] = {}  # of single files, for a reader that downloads them itself
    bytes: int = 0  # roughly, for the free-disk check
    unpacked_bytes: int = 0
    by_hand: str = ""

    @property
    def is_known(self) -> bool:
        return bool(self.mirrors or self.archives or self.drive_folder or self.lists)

    @property
    def total_bytes(self) -> int:
        return self.bytes or sum(each.bytes * (len(each.classes) or 1) for each in self.archives)


class Variant(msgspec.Struct, forbid_unknown_fields=True):
    """A release or size. What it gives replaces the card's own."""

    about: str = ""
    archives: list[Archive] | None = None
    classes: list[str] | None = None
    class_count: int | None = None
    samples: int | None = None
    objects: int | None = None


class Card(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    title: str = ""
    description: str = ""
    reader: str = "auto"
    homepage: str = ""
    terms: str = ""
    must_accept_terms: bool = False
    citation: str = ""
    download: Download = msgspec.field(default_factory=Download)
    unit: Unit = "image"
    classes: list[str] = []
    class_count: int | None = None  # where the names are not known
    flip_invariant: list[str] = []  # classes that a horizontal flip does not change
    samples: int | None = None
    objects: int | None = None
    subjects: int | None = None
    counts_may_differ: bool = False  # then a download with other counts loads too
    digests: dict[str, str] = {}
    published: list[Published] = []
    variant: str | None = None  # the default
    variants: dict[str, Variant] = {}

    @property
    def is_generated(self) -> bool:
        return self.reader in ("demo", "demo_video")

    @property
    def needs_own_copy(self) -> bool:
        return not (self.is_generated or self.download.is_known)

    def as_variant(self, name: str | None = None) -> Card:
        """The card of one variant; by default, of the default one."""
        if (name := self.variant if name is None else name) is None:
            return self
        names = {each.lower(): each for each in self.variants}
        if (name := name.lower()) not in names:
            raise UsageError(
                f"{self.name} has no variant {name!r}. It has: {listing(self.variants, 30)}."
            )
        name = names[name]
        given = {k: v for k, v in asdict(self.variants[name]).items() if v is not None}
        del given["about"]
        download = replace(self.download, archives=given.pop("archives", self.download.archives))
        return replace(self, variant=name, download=download, **given)


def read_card(name_or_path: str) -> Card:
    return read_named("manifests", name_or_path, Card, "benchmark")


def benchmark_names() -> list[str]:
    return shipped_names("manifests")
