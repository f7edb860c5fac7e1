name: demo-video
title: Synthetic clips of swipes, zooms, idle hands and the Signal for Help
description: >-
  Drawn on your machine from a seed, with no download. Each clip has one hand for two seconds, at ten
  frames a second, and swipes are named as the camera sees them. A third of the clips show the
  signal. The official split keeps the 40 synthetic subjects apart (28 train, 6 val, 6 test). It is
  for trying things out: scores on it say nothing about real video.
reader: demo_video
terms: Apache-2.0, like hgdata itself.
unit: clip
classes: [swipe_left, swipe_right, swipe_up, swipe_down, zoom_in, zoom_out, idle, signal]
flip_invariant: [swipe_up, swipe_down, zoom_in, zoom_out, idle, signal]
samples: 960
subjects: 40
