description: Every class becomes `hand`, for training a detector.
rename:
  "*": hand
