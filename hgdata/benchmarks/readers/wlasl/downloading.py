"""Download WLASL's index, then its clips: from a mirror, and what that lacks from their sites."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

import msgspec

from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.readers.wlasl.index import Instance, read_glosses
from hgdata.benchmarks.readers.wlasl.reader import CUT_FOLDER
from hgdata.download.mirrors import public_address
from hgdata.errors import DataError, counted
from hgdata.formats.tree import split_path, stem_of
from hgdata.media.video import VIDEO_SUFFIXES
from hgdata.report import log

if TYPE_CHECKING:
    from hgdata.download.videos import Wanted

_INDEX_FILE = "WLASL_v0.3.json"
_UNCUT_FOLDER = "raw_videos"
_REFERERS = {"aslpro": "http://www.aslpro.com/cgi-bin/aslpro/aslpro.cgi"}  # it refuses without


class _Mirrored(msgspec.Struct):
    filepath: str


class _MirrorList(msgspec.Struct):
    samples: list[_Mirrored]


def download(copy: Copy, stored_media: Path) -> None:
    from hgdata.download import transfer
    from hgdata.download.videos import SITE_PAUSE_SECONDS, Wanted, download_videos

    lists, folder = copy.card.download.lists, copy.folder
    scratch = folder.parent  # the fetch's own, and removed with it
    if not (folder / _INDEX_FILE).exists():
        try:
            transfer.download(lists.get("index", ""), scratch / _INDEX_FILE)
            (scratch / _INDEX_FILE).replace(folder / _INDEX_FILE)
        except transfer.MirrorError as error:
            advice = f"{copy.card.download.by_hand}\nThen run: hgdata fetch {copy.name} --from PATH"
            raise DataError(
                f"{public_address(lists.get('index', ''))}: {error}\n{advice}"
            ) from None
    try:
        clips = [(each.gloss, clip) for each in read_glosses(copy) for clip in each.instances]
    except DataError:
        (folder / _INDEX_FILE).unlink()
        raise
    chosen = copy.choose((clip.video_id, gloss, clip.split) for gloss, clip in clips)
    wanted = [clip for _, clip in clips if clip.video_id in chosen]
    _take_over(stored_media, folder)

    if absent := _absent(wanted, folder):
        mirror = _mirror_addresses(lists.get("mirror", ""), scratch / "mirror-list")
        ids = [clip.video_id for clip in absent if clip.video_id in mirror]
        mirrored = [Wanted(mirror[id_], folder / CUT_FOLDER / f"{id_}.mp4") for id_ in ids]
        download_videos(mirrored, scratch, pause=0)
    sources = {
        each.file: each for clip in _absent(wanted, folder) if (each := _source(clip, folder))
    }
    failures = download_videos(list(sources.values()), scratch, SITE_PAUSE_SECONDS)
    for site, causes in sorted(failures.items()):
        log.warning("%s: %s not downloaded (%s)", site, counted(len(causes), "video"), causes[0])
    if failures:
        again = "Fetching again with --overwrite keeps the clips, and tries the missing ones."
        log.warning("%s %s", again, copy.card.download.by_hand)


def _source(clip: Instance, folder: Path) -> Wanted | None:
    from hgdata.download.videos import Wanted

    if clip.youtube_id:
        return Wanted(clip.url, folder / _UNCUT_FOLDER / f"{clip.youtube_id}.mp4", is_page=True)
    suffix = public_address(clip.url).rpartition(".")[2].lower()
    name = f"{clip.video_id}.{suffix if suffix in VIDEO_SUFFIXES else 'mp4'}"
    referer = _REFERERS.get(clip.source or "")
    return Wanted(clip.url, folder / _UNCUT_FOLDER / name, referer) if clip.url else None


def _videos_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*/*") if path.suffix[1:] in VIDEO_SUFFIXES]


def _absent(clips: list[Instance], folder: Path) -> list[Instance]:
    stems = {path.stem for path in _videos_in(folder)}
    return [clip for clip in clips if stems.isdisjoint((clip.video_id, clip.youtube_id))]


def _take_over(stored_media: Path, folder: Path) -> None:
    """Links die, so every video that was had once is kept, also if this fetch wants fewer."""
    stems = {path.stem for path in _videos_in(folder)}
    for path in _videos_in(stored_media):
        if path.stem not in stems:
            (target := folder / path.relative_to(stored_media)).parent.mkdir(exist_ok=True)
            try:
                os.link(path, target)
            except OSError:  # a file system without hard links
                Path(shutil.copyfile(path, target.with_suffix(".part"))).replace(target)


def _mirror_addresses(url: str, file: Path) -> dict[str, str]:
    """Each clip that the mirror has, by id. Without the mirror, the sites remain."""
    from hgdata.download import transfer

    try:
        if url and not file.exists():
            transfer.download(url, file, transfer.Manner(is_json=True))
        listed = msgspec.json.decode(file.read_bytes(), type=_MirrorList).samples if url else []
    except (transfer.MirrorError, msgspec.DecodeError) as error:
        log.warning("%s: %s; going on without this mirror.", public_address(url), error)
        file.unlink(missing_ok=True)
        return {}
    return {stem_of(split_path(each.filepath)[1]): urljoin(url, each.filepath) for each in listed}
