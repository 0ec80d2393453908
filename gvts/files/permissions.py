"""The permissions of a copy: it is no more readable than its source, and private if that is unknown."""

import stat
from pathlib import Path


def compute_access_mask(source: Path | None, target: Path) -> int:
    """The mode bits that `target`, which exists, may have. A directory above both restricts both, so it is ignored."""
    if source is None or not source.resolve().exists():
        return 0o700
    source = source.resolve()
    group_id = target.stat().st_gid
    mask = 0o777
    for path in {source, *source.parents} - set(target.resolve().parents):
        status = path.stat()
        others_bit = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
        group_bit = others_bit << 3 if status.st_gid == group_id else others_bit
        if not status.st_mode & others_bit:
            mask &= ~stat.S_IRWXO
        if not status.st_mode & group_bit:
            mask &= ~stat.S_IRWXG
    return mask


def restrict_access(target: Path, *sources: Path | None) -> None:
    """For a file or directory that this run has created, before it holds data of `sources`."""
    for source in sources:
        mode = stat.S_IMODE(target.stat().st_mode)
        if excess := mode & 0o777 & ~compute_access_mask(source, target):
            target.chmod(mode & ~excess)


def make_directory_like(directory: Path, *sources: Path) -> None:
    """A directory that exists keeps its mode."""
    if not directory.is_dir():
        directory.mkdir(parents=True, exist_ok=True)
        restrict_access(directory, *sources)
