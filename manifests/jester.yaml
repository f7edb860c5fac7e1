name: jester
title: Jester, short webcam clips of 27 dynamic gestures
description: >-
  Each clip is a folder of frames, 100 pixels high, at 12 a second. The test part has labels only if
  the copy has test-answers.csv. No subject ids are published. A horizontal flip swaps the left and
  right classes, and the clockwise and counterclockwise ones.
reader: jester
homepage: https://www.qualcomm.com/developer/software/jester-dataset/downloads
terms: >-
  Qualcomm's research-use agreement, which is reported to forbid passing the data on. Read it at
  https://www.qualcomm.com/developer/software/jester-dataset/downloads
must_accept_terms: true
citation: >-
  Materzynska, Berger, Bax and Memisevic. The Jester Dataset: A Large-Scale Video Dataset of Human
  Gestures. ICCV Workshops 2019.

download:
  # An estimate: the frames are 5.3 million small files, which compress and also waste about half a
  # 4 KiB block each.
  unpacked_bytes: 38000000000
  # Qualcomm publishes no checksums. The parts are one gzip stream, whose own checksum is verified.
  archives:
    - url: https://apigwx-aws.qualcomm.com/qsc/public/v1/api/download/software/dataset/AIDataset/Jester/jester-labels
    - bytes: 22930724987
      parts:
        - https://apigwx-aws.qualcomm.com/qsc/public/v1/api/download/software/dataset/AIDataset/Jester/20bnjester-v1-00
        - https://apigwx-aws.qualcomm.com/qsc/public/v1/api/download/software/dataset/AIDataset/Jester/20bnjester-v1-01
        - https://apigwx-aws.qualcomm.com/qsc/public/v1/api/download/software/dataset/AIDataset/Jester/20bnjester-v1-02
  by_hand: >-
    Download all the parts and the labels into one folder, from
    https://www.qualcomm.com/developer/software/jester-dataset/downloads (it may ask you to log in).
    They need not be joined or unpacked. Kaggle's subset toxicmender/20bn-jester works too.

unit: clip
samples: 148092
counts_may_differ: true
# The order of the official list. Much published code sorts the names, so numbers do not carry over.
classes:
  - Swiping Left
  - Swiping Right
  - Swiping Down
  - Swiping Up
  - Pushing Hand Away
  - Pulling Hand In
  - Sliding Two Fingers Left
  - Sliding Two Fingers Right
  - Sliding Two Fingers Down
  - Sliding Two Fingers Up
  - Pushing Two Fingers Away
  - Pulling Two Fingers In
  - Rolling Hand Forward
  - Rolling Hand Backward
  - Turning Hand Clockwise
  - Turning Hand Counterclockwise
  - Zooming In With Full Hand
  - Zooming Out With Full Hand
  - Zooming In With Two Fingers
  - Zooming Out With Two Fingers
  - Thumb Up
  - Thumb Down
  - Shaking Hand
  - Stop Sign
  - Drumming Fingers
  - No gesture
  - Doing other things
flip_invariant:
  - Swiping Down
  - Swiping Up
  - Pushing Hand Away
  - Pulling Hand In
  - Sliding Two Fingers Down
  - Sliding Two Fingers Up
  - Pushing Two Fingers Away
  - Pulling Two Fingers In
  - Rolling Hand Forward
  - Rolling Hand Backward
  - Zooming In With Full Hand
  - Zooming Out With Full Hand
  - Zooming In With Two Fingers
  - Zooming Out With Two Fingers
  - Thumb Up
  - Thumb Down
  - Shaking Hand
  - Stop Sign
  - Drumming Fingers
  - No gesture
  - Doing other things
