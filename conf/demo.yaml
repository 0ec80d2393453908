# The rows of `./run.sh demo`. docs/recipes.md explains the keys.
title: Demo on synthetic digits
note: >
  The speech and the noise are SYNTHETIC: this shows that everything runs, not how well it works.
layout: aurora4
rows:
  - {name: MFCC, features: gvts compute-mfcc}
  - {name: gMFCC, features: gvts compute-gmfcc --alpha=0.05}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05, frozen: gMFCC}
  - {name: default, label: gvts base-3, features: gvts compensate --output=mfcc, frozen: MFCC}
