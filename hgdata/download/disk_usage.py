"""Estimate the disk space that unpacked files occupy."""

_BLOCK_BYTES = 4096  # the default of ext4, XFS, APFS and NTFS


def estimate_disk_usage(content_bytes: int, file_count: int) -> int:
    """Add the unused part of each file's last block, which is half a block on average."""
    return content_bytes + file_count * _BLOCK_BYTES // 2
