description: 80% train, 10% val and 10% test
paper: >-
  "Fighting for a future free from violence: A framework for real-time detection of Signal for
  Help", for its own clips. It takes the ratios from Jester.
leaves_open:
  - It gives neither lists nor a seed.
  - It does not say whether the clips of one person or one video stay together. By default they do.
  - For Jester, the lists that come with the data are the split `official`.

ratios: {train: 8, val: 1, test: 1}
