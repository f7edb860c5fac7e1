"""Readers and writers of annotation formats, and what they share."""
