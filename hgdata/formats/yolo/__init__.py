"""YOLO: one text file per image, in the Ultralytics or the Darknet layout."""
