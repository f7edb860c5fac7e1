description: four folds of 25 train, 5 val and 10 test subjects in every 40
paper: >-
  "A Deep Learning-Based End-to-End Composite System for Hand Detection and Gesture Recognition",
  for TinyHands.
leaves_open:
  - It names no subjects, and does not say that its four test sets differ. Here each subject is tested once.
  - It has 40 subjects. Any other number is divided in the same proportions.

folds: 4
ratios: {train: 25, val: 5, test: 10}
count: subjects
