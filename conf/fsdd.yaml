# The rows of `./run.sh fsdd`. docs/recipes.md explains the keys.
title: FSDD digit strings with real noise
note: >
  A stand-in in Aurora-2's form, not comparable with Aurora-2. Its six speakers are shared between
  training and test. A and B have different noises, and C another channel too.
  Published ratios are those of Aurora-2, from Loweimi, Barker and Hain, UKSpeech 2017.
layout: aurora2
rows:
  # The paper's Aurora-2 table
  - {name: MFCC, features: gvts compute-mfcc, published: {Ratio: 1.00}}
  - {name: gMFCC-0.01, features: gvts compute-gmfcc --alpha=0.01, published: {Ratio: 0.94}}
  - {name: gMFCC-0.05, features: gvts compute-gmfcc --alpha=0.05, published: {Ratio: 0.76}}
  - {name: gMFCC-0.075, features: gvts compute-gmfcc --alpha=0.075, published: {Ratio: 0.75}}
  - {name: gMFCC-0.1, features: gvts compute-gmfcc --alpha=0.1, published: {Ratio: 0.81}}
  - {name: gMFCC-0.15, features: gvts compute-gmfcc --alpha=0.15, published: {Ratio: 0.93}}
  - {name: gMFCC-0.2, features: gvts compute-gmfcc --alpha=0.2, published: {Ratio: 1.02}}

  - {name: VTS1-FBE, features: gvts compensate --method=gvts1, model: --alpha=0 --domain=bands, frozen: MFCC}
  - {name: gVTS1, features: gvts compensate --method=gvts1, model: --alpha=0.05, frozen: gMFCC-0.05}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05, frozen: gMFCC-0.05}
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC}
  - {name: full, label: "gvts base-5, strength 1", features: gvts compensate --output=mfcc --strength=1, frozen: MFCC, optional: true}
  - {name: MFCC-Multi, features: gvts compute-mfcc, train: multi}
