name: signal-for-help
title: Signal for Help, clips of the distress gesture
description: >-
  The paper has about 200 videos that students sent in, all showing the signal. It names no source
  of negatives, so you supply them; the authors' code takes its own from NVGesture.
reader: signal_for_help
homepage: https://pmc.ncbi.nlm.nih.gov/articles/PMC9826541
terms: No licence is known. Ask the authors.
citation: >-
  Azimi, De Sio, Carlucci and Sterpone. Fighting for a future free from violence: A framework for
  real-time detection of "Signal for Help". 2023. doi:10.1016/j.iswa.2022.200174

download:
  by_hand: >-
    Follow footnotes 1 and 2 of https://pmc.ncbi.nlm.nih.gov/articles/PMC9826541 or ask its authors.
    In one folder, put the clips under signal/ and negatives of your own under no_signal/; or the
    authors' index SFH.json with the frame folders that it lists.

unit: clip
classes: [no_signal, signal]
flip_invariant: [no_signal, signal]
