"""COCO: one JSON file per subset."""
