"""Which samples a run has used, known again under other names, in exports and in crops."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from hgdata.errors import BadFileError, DataError, UsageError, counted, listing
from hgdata.files import sampled_digest
from hgdata.manifest.ancestry import derivations, first_ancestor, first_ids
from hgdata.manifest.model import Manifest, Sample
from hgdata.media.clips import frame_files
from hgdata.parents import parents_of
from hgdata.report import Finding, Report
from hgdata.runs.record import USED_FILE
from hgdata.training.near_duplicates import match_thumbnails, read_thumbnails

_DIGEST_BYTES = 12
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("sample_id", "subset", "origin", "subject"), pa.string()),
        "is_untraced": pa.bool_(),
        "digests": pa.list_(pa.string()),
        "group": pa.string(),
        "thumbnails": pa.list_(pa.binary()),
    }
)

SEEN = Finding("warning", "seen-samples", "scored samples that the model was trained on")
NAMESAKES = Finding(
    "warning", "seen-names", "scored samples with the id of a training sample but other content"
)
NOT_COMPARED = Finding(
    "warning",
    "near-duplicates-not-checked",
    "scored images not checked for resized or re-encoded copies (the run stores no thumbnails)",
)
SAME_PEOPLE = Finding("warning", "subject-leak", "scored subjects whom the model was trained on")


class Use(msgspec.Struct, gc=False):
    """`digests` are of the sample's media, or "", and then of what that was cut from."""

    sample_id: str | None  # None if it was an earlier run's, from which this one started
    subset: str
    origin: str  # the first dataset and sample in its line
    subject: str | None
    is_untraced: bool  # its media or an ancestor's was not there, so only its name tells
    digests: list[str]
    # The remaining columns are optional in run format 1.
    group: str | None = None
    thumbnails: list[bytes] | None = None  # of the images among the sample and its ancestors


def uses_of(manifest: Manifest, *, with_thumbnails: bool = True) -> list[Use]:
    """As yet in no subset. `with_thumbnails` decodes every image."""
    ancestor, first_id = first_ancestor(manifest), first_ids(manifest)
    lineage, depth = _load_lineage(manifest), len(derivations(manifest))
    lines = _trace_lineage(lineage, _read_digests)
    thumbnails = _trace_lineage(lineage, read_thumbnails) if with_thumbnails else {}
    return [
        Use(
            sample.id,
            "",
            f"{ancestor}/{first_id(sample)}",
            sample.subject and f"{ancestor}/{sample.subject}",
            len(lines[sample.id]) <= depth or not all(lines[sample.id]),
            lines[sample.id],
            sample.group,
            thumbnails.get(sample.id),
        )
        for sample in manifest.samples
    ]


def write_uses(uses: list[Use], folder: Path) -> None:
    rows = msgspec.to_builtins(uses, builtin_types=(bytes,))
    pq.write_table(pa.Table.from_pylist(rows, _SCHEMA), folder / USED_FILE)


def read_uses(folder: Path) -> list[Use]:
    try:
        with pq.ParquetFile(folder / USED_FILE) as file:
            return msgspec.convert(file.read().to_pylist(), list[Use])
    except (OSError, pa.ArrowException, msgspec.ValidationError) as error:
        cure = "Restore it: it tells which samples the run was trained on."
        raise BadFileError(str(folder / USED_FILE), f"cannot be read ({error})", cure) from None


def learnt_by(uses: list[Use], scored_subset: str | None = None) -> list[Use]:
    """Val chose the best epoch, so it counts too, unless val is what is asked for."""
    return [use for use in uses if use.subset == "train" or use.subset == "val" != scored_subset]


def find_near_duplicates(
    manifest: Manifest, scored: list[Use], run_uses: list[Use], subset: str, report: Report
) -> set[str]:
    """Return the ids of the `scored` samples that are near-duplicates of a run's training images.

    `scored` are samples of `manifest`, in `subset`. Those that are in `run_uses` themselves are
    skipped: the run's split, which may be by frame, has decided whether they are held out.
    """
    recorded_digests = {digest for use in run_uses for digest in use.digests if digest}
    recorded_origins = {use.origin for use in run_uses}
    new_ids = {
        use.sample_id
        for use in scored
        if recorded_digests.isdisjoint(use.digests)
        and not (use.is_untraced and use.origin in recorded_origins)
    }
    samples = [sample for sample in manifest.samples if sample.id in new_ids]
    training_uses = learnt_by(run_uses, subset)
    if any(use.thumbnails is None for use in training_uses):
        report.count(NOT_COMPARED, times=sum(sample.kind == "image" for sample in samples))
    references = [use.thumbnails for use in training_uses if use.thumbnails]
    if not (samples and references):
        return set()

    lineage = _load_lineage(replace(manifest, samples=samples))
    traces = _trace_lineage(lineage, read_thumbnails)
    queries = {sample_id: trace for sample_id, trace in traces.items() if trace}
    # The last thumbnail is the original image's. Two crops can be alike although their originals
    # differ, so one side of every comparison is an original.
    matched_originals = match_thumbnails(
        (trace[-1] for trace in queries.values()), dict.fromkeys(chain.from_iterable(references))
    )
    matched_derivatives = match_thumbnails(
        chain.from_iterable(trace[:-1] for trace in queries.values()),
        dict.fromkeys(trace[-1] for trace in references),
    )
    return {
        sample_id
        for sample_id, trace in queries.items()
        if trace[-1] in matched_originals or not matched_derivatives.isdisjoint(trace[:-1])
    }


def check_unseen(
    scored: list[Use],
    learnt: list[Use],
    model: str,
    report: Report,
    *,
    allow: bool,
    copies: Collection[str] = (),
) -> list[str]:
    """Refuse to score what a model has learnt from. If that is allowed, return those samples.

    `copies` has the ids from `find_near_duplicates`, which count as seen too.
    """
    digests = {digest for use in learnt for digest in use.digests if digest}
    origins = {use.origin for use in learnt}
    untraced = {use.origin for use in learnt if use.is_untraced}

    def is_seen(use: Use) -> bool:
        # Names are a last resort, since other photos may lie under the same ones.
        by_name = origins if use.is_untraced else untraced
        return (
            use.sample_id in copies or use.origin in by_name or not digests.isdisjoint(use.digests)
        )

    seen = [use.sample_id or "" for use in scored if is_seen(use)]
    if seen and not allow:
        as_copies = ", or on near-duplicates of them" if copies else ""
        raise UsageError(
            f"{model} was trained on {len(seen):,} of the {counted(len(scored), 'sample')} to "
            f"score ({listing(seen, 3)}){as_copies}, so its scores would be too high. Score a part "
            "that it has not seen, with --split and --subset, or pass --allow-seen."
        )
    report.count_each(SEEN, seen)
    report.count_each(
        NAMESAKES, [u.sample_id or "" for u in scored if u.origin in origins and not is_seen(u)]
    )
    people = {use.subject for use in learnt} & {use.subject for use in scored}
    report.count_each(SAME_PEOPLE, [] if seen else sorted(filter(None, people)))
    return seen


def without_lineage(uses: list[Use]) -> list[Use]:
    """Within one dataset, two crops of a photo are two samples, and its split decides on them."""
    return [
        Use(u.sample_id, u.subset, u.sample_id or "", u.subject, True, u.digests[:1]) for u in uses
    ]


def _load_lineage(manifest: Manifest) -> list[Manifest]:
    """Return `manifest`, then the parents of its samples, and so on as far as they still exist."""
    parents = None
    if derivations(manifest):
        parents = parents_of(manifest, {sample.parent_id for sample in manifest.samples})
    return [manifest, *(_load_lineage(parents) if parents else ())]


def _trace_lineage[Value](
    lineage: list[Manifest], read_values: Callable[[Manifest], dict[str, Value]]
) -> dict[str, list[Value]]:
    """Map each sample id of `lineage[0]` to its value, if any, and then those of its ancestors."""
    traces: dict[str, list[Value]] = {}
    for manifest in reversed(lineage):
        values = read_values(manifest)
        traces = {
            sample.id: ([values[sample.id]] if sample.id in values else [])
            + traces.get(sample.parent_id or "", [])
            for sample in manifest.samples
        }
    return traces


def _read_digests(manifest: Manifest) -> dict[str, str]:
    return {sample.id: _digest(manifest, sample) for sample in manifest.samples}


def _digest(manifest: Manifest, sample: Sample) -> str:
    if path := manifest.media_path(sample):
        with suppress(OSError, DataError):
            if sample.kind == "frames":
                names = frame_files(path, sample)
                path = f"{path}/{names[len(names) // 2]}"
            digest = sampled_digest(path)[:_DIGEST_BYTES].hex()
            return f"{digest} {sample.start}-{sample.end}" if sample.kind == "video" else digest
    return ""
