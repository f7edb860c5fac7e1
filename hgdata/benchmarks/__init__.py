"""Benchmark cards, one reader per benchmark, and `fetch`."""
