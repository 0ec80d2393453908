# Does gvts help a neural back end? ./run.sh librispeech --back-end tdnn --experiment conf/tdnn.yaml
title: LibriSpeech with real noise and rooms, on a TDNN
note: >
  The Multi rows are trained with newly simulated noise, microphones and rooms at every step.
  These figures compare front ends, and are not LibriSpeech results.
layout: aurora4
rows:
  - {name: plain, features: gvts compute-mfcc}
  - {name: gvts-frozen, features: gvts compensate --output=mfcc, frozen: plain}
  - {name: gvts-retrained, features: gvts compensate --output=mfcc, optional: true}
  - {name: Multi-plain, features: gvts compute-mfcc, train: simulated}
  - {name: Multi-gvts-frozen, features: gvts compensate --output=mfcc, frozen: Multi-plain}
  - {name: Multi-gvts-retrained, features: gvts compensate --output=mfcc, train: simulated}
