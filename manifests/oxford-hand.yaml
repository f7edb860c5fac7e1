name: oxford-hand
title: Oxford Hand, photos and film stills with a rotated box on each hand
description: >-
  The class is left or right, or hand where no side is recorded; the benchmark itself has one class,
  which `convert --classes hand` gives. Hands of up to 1,500 square pixels are marked ignore, as in
  the official evaluation.
reader: oxford_hand
homepage: https://www.robots.ox.ac.uk/~vgg/data/hands/
terms: >-
  Non-commercial research only, for 12 months at a time. You may not pass the data on, nor identify
  the people in it. Read https://www.robots.ox.ac.uk/~vgg/terms/dataset-group-2-access.html
must_accept_terms: true
citation: Mittal, Zisserman and Torr. Hand detection using multiple proposals. BMVC 2011.

download:
  bytes: 250000000
  unpacked_bytes: 300000000
  mirrors: # no checksum is published
    - url: http://www.robots.ox.ac.uk/~vgg/data/hands/downloads/hand_dataset.tar.gz
  by_hand: >-
    Get hand_dataset.tar.gz from https://www.robots.ox.ac.uk/~vgg/data/hands/ or the same files from
    Kaggle (armannikkhah/hand-dataset).

classes: [left, right, hand]
flip_invariant: [hand]
samples: 5628
objects: 13050
counts_may_differ: true

published:
  - paper: The composite paper's RetinaNet, with one class, trained on its own collection
    task: detect
    figures: {voc_ap: 0.721, recall: 0.451, f1: 0.549}
