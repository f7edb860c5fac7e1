name: hagrid
title: HaGRID, photos of static gestures by tens of thousands of people
description: >-
  Each photo has one gesture, a box for each hand and the id of the person. The idle hand is
  labelled no_gesture. The 2022 and 2024 releases add 21 landmarks, made by MediaPipe. --only and
  --limit download just the photos that they choose.
reader: hagrid
homepage: https://github.com/hukenovs/hagrid
terms: >-
  A custom attribution and share-alike licence, adapted from CC BY-SA 4.0: see license/en_us.pdf at
  the home page. The photos show identifiable people.
citation: >-
  Alexander Kapitanov, Karina Kvanchiani, Alexander Nagaev, Roman Kraynov and Andrei Makhliarchuk.
  HaGRID - HAnd Gesture Recognition Image Dataset. WACV 2024.

download:
  by_hand: >-
    Get the annotations and the photos of one release from https://github.com/hukenovs/hagrid or from
    Kaggle (kapitanov/hagrid), and put the zips or their content in one folder.

# The authors' order in 2022 and 2023: 18 gestures, and the idle hand.
classes: [
  call, dislike, fist, four, like, mute, ok, one, palm, peace, rock, stop, stop_inverted, three,
  two_up, two_up_inverted, three2, peace_inverted, no_gesture,
  ]
# Those of every release. A gesture has the same label whichever hand makes it.
flip_invariant: [
  call, dislike, fist, four, like, mute, ok, one, palm, peace, rock, stop, stop_inverted, three,
  two_up, two_up_inverted, three2, peace_inverted, no_gesture, grabbing, grip, holy, point, three3,
  timeout, xsign, hand_heart, hand_heart2, little_finger, middle_finger, take_picture, three_gun,
  thumb_index, thumb_index2,
  ]
counts_may_differ: true # real label files hold slightly fewer records than were published

# No checksums are published. Sizes are rough.
variant: sample
variants:
  # A third party's copies of the 2022 train_val part.
  sample:
    about: part of the 2022 release at 384p
    samples: 31833
    archives:
      - url: https://huggingface.co/datasets/cj-mills/hagrid-sample-30k-384p/resolve/main/hagrid-sample-30k-384p.zip
        bytes: 1010000000
  sample-120k:
    about: about 120,000 photos of the 2022 release at 384p
    archives:
      - url: https://huggingface.co/datasets/cj-mills/hagrid-sample-120k-384p/resolve/main/hagrid-sample-120k-384p.zip
  sample-250k:
    about: about 250,000 photos of the 2022 release at 384p
    archives:
      - url: https://huggingface.co/datasets/cj-mills/hagrid-sample-250k-384p/resolve/main/hagrid-sample-250k-384p.zip
  sample-500k:
    about: the 2022 release without its test part, at 384p
    samples: 509323
    archives:
      - url: https://huggingface.co/datasets/cj-mills/hagrid-sample-500k-384p/resolve/main/hagrid-sample-500k-384p.zip
        bytes: 13400000000

  # The authors left these hosts in 2024.
  2022-subsample:
    about: 100 full-size photos of each gesture, probably offline
    samples: 1800
    archives:
      - url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/ann_subsample.zip
      - url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/subsample.zip
        bytes: 2500000000
  2022-512:
    about: the first release at 512 px, probably offline
    samples: 552992
    archives:
      - &train_val_labels
        url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/ann_train_val.zip
      - &test_labels
        url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/ann_test.zip
      - url: https://n-ws-620xz-pd11.s3pd11.sbercloud.ru/b-ws-620xz-pd11-jux/hagrid/hagrid/hagrid_512.zip
  "2022":
    about: the first release at full size, probably offline
    samples: 552992
    archives:
      - *train_val_labels
      - *test_labels
      - url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/test.zip
        bytes: 60400000000
      - url: https://n-usr-2uzac.s3pd12.sbercloud.ru/b-usr-2uzac-mv4/hagrid/train_val_{class}.zip
        bytes: 39000000000
        classes: &gestures [
          call, dislike, fist, four, like, mute, ok, one, palm, peace, rock, stop, stop_inverted,
          three, two_up, two_up_inverted, three2, peace_inverted,
        ]

  2023-512:
    about: the second release at 512 px
    samples: 554800
    archives:
      - &labels_2023
        url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid/hagrid_dataset_new_554800/annotations.zip
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid/hagrid_dataset_new_554800/hagrid_dataset_512.zip
        bytes: 26400000000
  "2023":
    about: the second release at full size
    samples: 554800
    archives:
      - *labels_2023
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid/hagrid_dataset_new_554800/hagrid_dataset/{class}.zip
        bytes: 40000000000
        classes: *gestures

  2024-512:
    about: HaGRIDv2 at 512 px, with 33 gestures
    samples: 1086158
    classes: &classes_2024 [
      grabbing, grip, holy, point, call, three3, timeout, xsign, hand_heart, hand_heart2,
      little_finger, middle_finger, take_picture, dislike, fist, four, like, mute, ok, one, palm,
      peace, peace_inverted, rock, stop, stop_inverted, three, three2, two_up, two_up_inverted,
      three_gun, thumb_index, thumb_index2, no_gesture,
    ]
    archives:
      - &labels_2024
        url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/annotations_with_landmarks/annotations.zip
        bytes: 719000000
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/hagridv2_512.zip
        bytes: 128300000000
  "2024":
    about: HaGRIDv2 at full size
    samples: 1086158
    classes: *classes_2024
    archives:
      - *labels_2024
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid/hagrid_dataset_new_554800/hagrid_dataset/{class}.zip
        bytes: 40000000000
        classes: [
          call, dislike, fist, four, like, mute, ok, palm, peace, stop, stop_inverted, three,
          two_up, two_up_inverted, three2, peace_inverted,
        ]
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/hagrid_v2_zip/{class}.zip
        bytes: 50000000000
        classes: [
          grabbing, grip, holy, point, three3, timeout, xsign, hand_heart, little_finger,
          middle_finger, take_picture, three_gun, thumb_index, thumb_index2, one, rock,
        ]
      # The authors' README and their download script spell this one differently.
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/hagrid_v2_zip/hand_heart2.zip
        other_url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/hagrid_v2_zip/hands_heart2.zip
        bytes: 50000000000
        classes: [hand_heart2]
      - url: https://rndml-team-cv.obs.ru-moscow-1.hc.sbercloud.ru/datasets/hagrid_v2/hagrid_v2_zip/no_gesture.zip
        bytes: 494000000
        classes: [no_gesture]
