description: a fold for each subject, who alone is tested
paper: None in particular. It is the usual protocol for a dataset of few people.
leaves_open:
  - It has no val part. --carve-val makes one from the other subjects.

folds: subjects
