name: finger-count
title: Finger count, photos of a hand that shows one to five fingers
description: >-
  The small set of the YOLOv3 gesture paper, with YOLO and VOC labels. Some photos are mirrored
  copies of others, and 15 more were used for testing. Downloading needs the `drive` extra.
reader: finger_count
terms: No licence is known. Ask the authors.
citation: >-
  Mujahid, Awan, Yasin, Mohammed, Damaševičius, Maskeliūnas and Abdulkareem. Real-Time Hand Gesture
  Recognition Based on Deep Learning YOLOv3 Model. Applied Sciences 11, 4164, 2021.

download:
  drive_folder: https://drive.google.com/drive/folders/1X4q59iAUcPDY9lsJaq2HMb0GLU6cKp-q # the paper's
  by_hand: >-
    Download https://drive.google.com/drive/folders/1X4q59iAUcPDY9lsJaq2HMb0GLU6cKp-q in a browser.
    That is the paper's folder; its first author also names
    https://drive.google.com/drive/folders/1hun3F4YdwpgCSk_bDeCC2azYs6bUjHEh and
    https://www.kaggle.com/abdullahmujahidali/hand-gesture-recongition-yolo-v3 on GitHub.

classes: [one, two, three, four, five]
flip_invariant: [one, two, three, four, five]
samples: 216
counts_may_differ: true
