"""`hgdata list` and `hgdata info`."""

from textwrap import fill
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import contents, per_subset, reported, say, say_json
from hgdata.errors import counted

if TYPE_CHECKING:
    from hgdata.api.catalog import Entry, LocalCopy
    from hgdata.benchmarks.card import Card

_WIDTH = 100
_INDENT = " " * 12


def list_datasets(as_json: options.Json = False) -> None:
    """Show the benchmarks and the stored datasets."""
    with reported(as_json):
        catalog = hgdata.list_datasets()
    if as_json:
        say_json(catalog)
        return
    width = max(len(entry.name) for entry in catalog.benchmarks + catalog.datasets)
    _say_entries("Benchmarks:", catalog.benchmarks, width)
    _say_entries(f"\nStored in {catalog.store}:", catalog.datasets, width)


def info(
    name: Annotated[str, Argument(help="A benchmark or a stored dataset.")],
    as_json: options.Json = False,
) -> None:
    """Show a benchmark's terms, size, citation and sources."""
    with reported(as_json):
        found = hgdata.info(name)
    if as_json:
        say_json(found)
        return
    say(f"{found.name}: {found.card.title}" if found.card else found.name)
    if found.card:
        _say_card(found.card)
    if found.local:
        _say_local(found.local)
    elif card := found.card:
        _say_field("Get it", f"hgdata fetch {name}{' --from PATH' if card.needs_own_copy else ''}")


def _say_entries(title: str, entries: list[Entry], width: int) -> None:
    say(title if entries else f"{title} nothing yet")
    for entry in entries:
        size = "" if entry.samples is None else counted(entry.samples, entry.unit)
        say(f"  {entry.name:<{width}}  {size:>16}  {entry.title}".rstrip())


def _say_card(card: Card) -> None:
    from hgdata.output import size_text

    _say_field("About", card.description)
    if card.samples is not None:
        _say_field("Holds", contents(card.samples, card.unit, card.objects, card.classes))
    _say_field("Terms", card.terms)
    _say_field("Cite", card.citation)
    _say_field("Home page", card.homepage)
    download = card.download
    _say_field(
        "Download", f"about {size_text(download.total_bytes)}" if download.total_bytes else ""
    )
    addresses = [url for archive in download.archives for url in archive.addresses]
    for url in (*addresses, *download.lists.values(), download.drive_folder):
        _say_field("From", url)
    for number, mirror in enumerate(download.mirrors, 1):
        _say_field(f"Mirror {number}", mirror.url)
    _say_field("By hand", download.by_hand)
    for number, (name, variant) in enumerate(card.variants.items()):
        size = card.as_variant(name).download.total_bytes
        details = [
            variant.about,
            *([counted(variant.samples, card.unit)] if variant.samples else []),
        ]
        details += [size_text(size)] if size else []
        default = " (default)" if name == card.variant else ""
        _say_field("" if number else "Variants", f"{name}{default}: {', '.join(details)}")


def _say_local(local: LocalCopy) -> None:
    say(f"{'Stored in':<{len(_INDENT)}}{local.path}")
    _say_field("This copy", contents(local.samples, local.unit, local.objects, local.classes))
    if local.sample_classes:
        _say_field("Labels", f"{counted(local.sample_classes, 'class')} on whole {local.unit}s")
    _say_field("Subjects", f"{local.subjects:,}" if local.subjects else "")
    _say_field("Variant", local.variant or "")
    for name, source in local.sources.items() if len(local.sources) > 1 else ():
        _say_field("Source", f"{name}: {source.licence or 'No terms are recorded.'}")
        _say_field("  Cite", source.citation or "")
    for name, folds in local.splits.items():
        first = f"{len(folds):,} folds, the first with " if len(folds) > 1 else ""
        is_marked = name == local.default_split and len(local.splits) > 1
        _say_field("Split", f"{name}: {first}{per_subset(folds[0])}{' (default)' * is_marked}")
    for note in local.notes:
        _say_field("Note", str(note))


def _say_field(title: str, text: str) -> None:
    if text:
        first = title.ljust(len(_INDENT))
        say(
            fill(
                text,
                _WIDTH,
                initial_indent=first,
                subsequent_indent=_INDENT,
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
