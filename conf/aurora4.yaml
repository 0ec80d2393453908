# The rows of `./run.sh aurora4`. docs/recipes.md explains the keys.
title: Aurora-4
note: >
  Published figures are from Loweimi, Barker and Hain, "Channel Compensation in the Generalised VTS
  Approach to Robust ASR", UKSpeech 2017. Their back end is not known in detail, so ours may differ.
  MFCC-Clean is as their main table has it; their appendix has B 33.7, C 23.6 and D 49.9.
layout: aurora4
rows:
  - name: MFCC-Clean
    features: gvts compute-mfcc
    published: {A: 6.8, B: 33.4, C: 23.8, D: 50.2, Ave1: 38.0, Ave2: 28.6, Ratio: 1.00}
  - name: gMFCC-0.05-Clean
    features: gvts compute-gmfcc --alpha=0.05
    published: {A: 6.9, B: 25.5, C: 23.7, D: 43.1, Ave1: 31.6, Ave2: 24.8, Ratio: 0.83}
  - name: gMFCC-0.075-Clean
    features: gvts compute-gmfcc --alpha=0.075
    published: {A: 7.7, B: 22.9, C: 24.3, D: 40.7, Ave1: 29.6, Ave2: 23.9, Ratio: 0.78}
  - name: gMFCC-0.1-Clean
    features: gvts compute-gmfcc --alpha=0.1
    published: {A: 7.8, B: 22.2, C: 25.7, D: 40.4, Ave1: 29.2, Ave2: 24.0, Ratio: 0.77}
  - name: MFCC-Multi1
    features: gvts compute-mfcc
    train: multi1
    published: {A: 9.1, B: 18.4, C: 23.4, D: 35.9, Ave1: 25.6, Ave2: 21.7, Ratio: 0.67}
  - name: gMFCC-0.05-Multi1
    features: gvts compute-gmfcc --alpha=0.05
    train: multi1
    published: {A: 9.3, B: 16.6, C: 23.9, D: 34.5, Ave1: 24.2, Ave2: 21.1, Ratio: 0.64}
  - name: gMFCC-0.075-Multi1
    features: gvts compute-gmfcc --alpha=0.075
    train: multi1
    published: {A: 9.6, B: 16.1, C: 25.4, D: 34.4, Ave1: 24.1, Ave2: 21.4, Ratio: 0.63}
  - name: gMFCC-0.1-Multi1
    features: gvts compute-gmfcc --alpha=0.1
    train: multi1
    published: {A: 10.2, B: 16.0, C: 26.0, D: 34.8, Ave1: 24.3, Ave2: 21.7, Ratio: 0.64}
  - name: MFCC-Multi2
    features: gvts compute-mfcc
    train: multi2
    published: {A: 10.7, B: 17.0, C: 19.1, D: 31.3, Ave1: 22.8, Ave2: 19.5, Ratio: 0.60}
  - name: gMFCC-0.05-Multi2
    features: gvts compute-gmfcc --alpha=0.05
    train: multi2
    published: {A: 11.0, B: 16.1, C: 19.9, D: 30.3, Ave1: 22.1, Ave2: 19.4, Ratio: 0.58}
  - name: gMFCC-0.075-Multi2
    features: gvts compute-gmfcc --alpha=0.075
    train: multi2
    published: {A: 11.2, B: 16.3, C: 20.5, D: 30.6, Ave1: 22.4, Ave2: 19.7, Ratio: 0.59}
  - name: gMFCC-0.1-Multi2
    features: gvts compute-gmfcc --alpha=0.1
    train: multi2
    published: {A: 11.3, B: 16.7, C: 21.6, D: 30.9, Ave1: 22.7, Ave2: 20.1, Ratio: 0.60}
  - name: VTS1-FBE
    features: gvts compensate --method=gvts1
    model: --alpha=0 --domain=bands
    frozen: MFCC-Clean
    published: {A: 6.4, B: 21.9, C: 22.2, D: 39.2, Ave1: 28.2, Ave2: 22.4, Ratio: 0.74}
  - name: gVTS1-0.05
    features: gvts compensate --method=gvts1
    model: --alpha=0.05
    frozen: gMFCC-0.05-Clean
    published: {A: 6.3, B: 19.9, C: 20.6, D: 36.9, Ave1: 26.2, Ave2: 20.9, Ratio: 0.69}
  - name: gVTS2-0.05-3
    features: gvts compensate --method=gvts2
    model: --alpha=0.05
    frozen: gMFCC-0.05-Clean
    published: {A: 6.5, B: 20.3, C: 14.4, D: 34.2, Ave1: 24.9, Ave2: 18.9, Ratio: 0.66}
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC-Clean}
