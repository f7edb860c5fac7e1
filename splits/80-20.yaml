description: 80% train and 20% val
paper: >-
  "A Deep Learning-Based End-to-End Composite System for Hand Detection and Gesture Recognition",
  for the detector's training set.
leaves_open:
  - It gives neither lists nor a seed.
  - It draws images at random, which is --group-by none. By default people or recordings stay whole.
  - It tests on each source's own test part, so in a merged dataset that part stays test.

ratios: {train: 80, val: 20}
