"""The one in-memory model, its files on disk, and the store of named datasets."""
