"""Make the system calls that any checked conversion needs, on two processes, and do nothing else.

Usage: convert_floor.py SOURCE TARGET OUT. It reads every label and image header without parsing
them, and for VOC or YOLO creates a file for each image.
"""

import os
import sys

_FOLDERS = {
    "coco": ("images/train", "annotations"),
    "voc": ("JPEGImages", "Annotations"),
    "yolo": ("images/train", "labels/train"),
}


def main(source: str, target: str, out: str) -> None:
    images, labels = (f"{source}/{name}" for name in _FOLDERS[os.path.basename(source)])
    image_names, label_names = os.listdir(images), os.listdir(labels)
    os.mkdir(out)
    half = 1 if os.fork() else 0
    for folder, names, size in (images, image_names, 1024), (labels, label_names, None):
        for name in names[half::2]:
            file = os.open(f"{folder}/{name}", os.O_RDONLY)
            os.read(file, size or os.fstat(file).st_size)
            os.close(file)
    for name in image_names[half::2] if target != "coco" else ():
        file = os.open(f"{out}/{name}", os.O_WRONLY | os.O_CREAT)
        os.write(file, b"0" * 60)
        os.close(file)
    if half:
        os.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
