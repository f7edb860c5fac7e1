"""Class folders: one folder of images per class."""
