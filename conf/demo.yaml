# The rows of `./run.sh demo`. docs/recipes.md explains the keys.
title: Demo on synthetic digits
note: >
  The speech and the noise are SYNTHETIC: this shows that everything runs, not how well it works.
layout: aurora4
rows:
  - {name: MFCC, features: gvts compute-mfcc}
  - {name: gMFCC, features: gvts compute-gmfcc}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: "", frozen: gMFCC}
  - name: default
    label: gvts base-5
    features: gvts compensate --output=mfcc
    frozen: MFCC
    footnote: >
      The demo favours gVTS2 over the network. Most of its noise is stationary, as gVTS assumes, and the GMM of gVTS2 is trained
      on these synthetic voices, while the network was trained on real speech. On real speech and noise, the network makes fewer errors.
