"""Replace a run only after its replacement is finished.

`train --overwrite` trains in a subdirectory of the old run. Writing the commit file there makes
the replacement final. Its files are then moved over the old ones one by one, so files that the
user added are not touched. If that is interrupted, the next reader of the run completes it.
"""

import shutil
from pathlib import Path

import msgspec

from hgdata.output import replacing, scratch_in

REPLACEMENT_DIRECTORY = ".hgdata-replacement"
_COMMIT_FILE = "commit.json"
_LOCK_TIMEOUT_SECONDS = 60


def commit_replacement(run_directory: Path, obsolete_files: list[Path]) -> None:
    """Move the finished replacement into `run_directory`, whose lock the caller must hold.

    `obsolete_files` are the old run's files that must go even if no new file replaces them.
    """
    source_directory = run_directory / REPLACEMENT_DIRECTORY
    relative_paths = [path.relative_to(run_directory) for path in obsolete_files]
    deletions = [path for path in relative_paths if not (source_directory / path).exists()]
    with replacing(source_directory / _COMMIT_FILE) as path:
        path.write_bytes(msgspec.json.encode([deletion.as_posix() for deletion in deletions]))
    _move_files(run_directory)


def recover_replacement(run_directory: Path) -> None:
    """Complete a replacement that was committed but not fully moved, or wait for its process."""
    commit_file = run_directory / REPLACEMENT_DIRECTORY / _COMMIT_FILE
    if commit_file.exists():
        with scratch_in(run_directory.resolve(), _LOCK_TIMEOUT_SECONDS):
            if commit_file.exists():
                _move_files(run_directory)


def _move_files(run_directory: Path) -> None:
    """Every step can be repeated, and the commit file is removed after the last move."""
    source_directory = run_directory / REPLACEMENT_DIRECTORY
    commit_file = source_directory / _COMMIT_FILE
    deletions = set(msgspec.json.decode(commit_file.read_bytes(), type=list[str]))
    # Matching existing files keeps a path in the commit file from leaving `run_directory`.
    for path in list(run_directory.rglob("*")):
        if path.relative_to(run_directory).as_posix() in deletions:
            path.unlink()
    for path in sorted(source_directory.rglob("*")):
        if path.is_file() and path != commit_file:
            target = run_directory / path.relative_to(source_directory)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    shutil.rmtree(source_directory)
