description: Left and right hands, whoever they belong to. Left and right are the person's own.
rename:
  my*left: left
  my*right: right
  your*left: left
  your*right: right
  left*: left
  right*: right
  "*_left": left
  "*_right": right
order: [left, right]
