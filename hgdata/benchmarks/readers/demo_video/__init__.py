"""The synthetic `demo-video` benchmark: drawn hands that swipe, zoom, idle or signal for help."""

from hgdata.benchmarks.readers.demo_video.builder import read

__all__ = ["read"]
