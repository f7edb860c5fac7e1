name: demo
title: Synthetic hands that show one to five fingers
description: >-
  Drawn on your machine from a seed, with no download. Each picture has one hand, with a box and 21
  keypoints. The 40 synthetic subjects differ in skin tone, proportions and background, and the
  official split keeps them apart (28 train, 6 val, 6 test). It is for trying things out: scores on
  it say nothing about photos.
reader: demo
terms: Apache-2.0, like hgdata itself.
classes: [one, two, three, four, five]
flip_invariant: [one, two, three, four, five]
samples: 1200
objects: 1200
