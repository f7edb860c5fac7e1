description: 10% of each class as test, by frame
paper: >-
  "A Deep Learning-Based End-to-End Composite System for Hand Detection and Gesture Recognition",
  for LaRED.
leaves_open:
  - >-
    It says only that the test subset is 10% of the data, so frames are drawn here. That puts each
    person, and near copies of each frame, on both sides. --group-by subject is the strict form.
  - It names no val part, though it stops training early. --carve-val makes one.

ratios: {train: 90, test: 10}
group_by: none
