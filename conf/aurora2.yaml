# The rows of `./run.sh aurora2`. docs/recipes.md explains the keys.
title: Aurora-2
note: >
  Published figures are from Loweimi, Barker and Hain, "Channel Compensation in the Generalised VTS
  Approach to Robust ASR", UKSpeech 2017. Their back end is not known in detail, so ours may differ.
layout: aurora2
rows:
  - name: MFCC
    features: gvts compute-mfcc
    published: {A: 66.2, B: 71.4, C: 64.9, Ratio: 1.00}
  - name: gMFCC-0.01
    features: gvts compute-gmfcc --alpha=0.01
    published: {A: 68.0, B: 72.2, C: 69.7, Ratio: 0.94}
  - name: gMFCC-0.05
    features: gvts compute-gmfcc --alpha=0.05
    published: {A: 74.5, B: 76.7, C: 76.0, Ratio: 0.76}
  - name: gMFCC-0.075
    features: gvts compute-gmfcc --alpha=0.075
    published: {A: 75.4, B: 76.2, C: 76.9, Ratio: 0.75}
  - name: gMFCC-0.1
    features: gvts compute-gmfcc --alpha=0.1
    published: {A: 73.3, B: 74.3, C: 74.5, Ratio: 0.81}
  - name: gMFCC-0.15
    features: gvts compute-gmfcc --alpha=0.15
    published: {A: 70.0, B: 71.4, C: 68.8, Ratio: 0.93}
  - name: gMFCC-0.2
    features: gvts compute-gmfcc --alpha=0.2
    published: {A: 67.2, B: 69.3, C: 63.2, Ratio: 1.02}
  - {name: VTS1-FBE, features: gvts compensate --method=gvts1, model: --alpha=0 --domain=bands, frozen: MFCC}
  - {name: gVTS1, features: gvts compensate --method=gvts1, model: --alpha=0.05, frozen: gMFCC-0.05}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05, frozen: gMFCC-0.05}
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC}
  - {name: MFCC-Multi, features: gvts compute-mfcc, train: multi}
  - {name: default-Multi, label: "gvts base-5, Multi", features: gvts compensate --output=mfcc, train: multi}
