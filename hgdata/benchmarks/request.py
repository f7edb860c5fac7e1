"""What a user asks of `fetch`, and whether it can be met."""

import hashlib
import os
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from hgdata.benchmarks.card import Card
from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.part import Part
from hgdata.benchmarks.reader import reader_for
from hgdata.download.mirrors import public_address
from hgdata.errors import DataError, TermsError, UsageError
from hgdata.formats.patterns import compile_pattern
from hgdata.formats.scan import ReadOptions
from hgdata.report import Report, log
from hgdata.storing import check_store


@dataclass
class Request:
    asked: str  # the name or the card file, as the user gave it
    whole_card: Card
    origin: str | None  # an archive, a folder or a URL; None for the card's download
    variant: str | None
    part: Part
    format: str | None
    options: ReadOptions
    accept_terms: bool
    overwrite: bool
    skip_bad: bool

    @cached_property
    def card(self) -> Card:
        return self.whole_card.as_variant(self.variant)

    @property
    def local(self) -> Path | None:
        if self.origin is None or self.origin.lower().startswith(("http://", "https://")):
            return None
        return Path(os.path.expanduser(self.origin)).resolve()

    @property
    def by_hand(self) -> str:
        how = self.card.download.by_hand or "Get the archive by hand."
        return f"{how}\nThen run: {self.command} --from PATH"

    @property
    def command(self) -> str:
        variant = ["--variant", self.variant] if self.variant else []
        return shlex.join(["hgdata", "fetch", self.asked, *variant])

    def settings(self) -> dict[str, Any]:
        """What makes one fetch differ from another. A digest keeps paths and keys out of it."""
        settings = self._reading()
        if self.card.is_generated or self.part.limit:
            settings["seed"] = self.part.seed
        if self.variant:
            settings["variant"] = self.card.variant
        if self.origin is not None:
            settings["from"] = self.local.name if self.local else public_address(self.origin)
            settings["from_digest"] = digest(os.fsencode(self.local or self.origin))
        return {**settings, "only": list(self.part.only) or None, "limit": self.part.limit}

    def copy_in(self, folder: Path, file: str | None = None) -> Copy:
        is_download = self.origin is None
        must_match = is_download and not self.card.counts_may_differ
        return Copy(
            self.whole_card,
            self.card.variant if is_download or self.variant else None,
            folder,
            file,
            must_match,
            self.part,
            self.format,
            self.options,
            Report(skip_bad=self.skip_bad and not must_match),
        )

    def check(self) -> None:
        """Refuse what can be refused before any download."""
        card, local = self.card, self.local
        if self.origin is None and card.needs_own_copy:
            raise DataError(f"{card.name} has no public download. {self.by_hand}")
        if local and not (self.origin and local.exists()):
            raise UsageError(f"--from {self.origin}: there is no such file or folder.")
        if card.digests and card.reader == "auto":
            raise UsageError(
                f"{self.asked}: `digests` need a benchmark's own reader. Use `sha256`."
            )
        reader = reader_for(card)
        if unfit := [option for option in self._reading() if option not in reader.options]:
            negation = "no-" if self._reading()[unfit[0]] is False else ""
            flag = negation + unfit[0].replace("_", "-")
            raise UsageError(f"The layout of {card.name} is known, so it takes no --{flag}.")
        if self.options.pattern:
            compile_pattern(self.options.pattern)
        if card.classes and self.origin is None:
            self.part.check(card.classes)
        check_store(card.name, [str(local)] if local else [], overwrite=self.overwrite)
        if not (
            self.part.is_whole or local or card.is_generated or reader.picks or reader.download
        ):
            log.warning("All of %s is downloaded and kept; only the dataset is smaller.", card.name)
        if card.must_accept_terms:
            terms = f"The terms of {card.name}: {card.terms}"
            if not self.accept_terms:
                raise TermsError(terms)
            log.warning("%s", terms)

    def _reading(self) -> dict[str, Any]:
        given: dict[str, Any] = msgspec.to_builtins(self.options)
        return {**given, "format": self.format} if self.format else given


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
