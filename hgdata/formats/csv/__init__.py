"""A flat table with one row per box."""
