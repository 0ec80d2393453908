# The rows of `./run.sh own`. docs/recipes.md explains the keys.
title: Front ends on your own data
layout: plain
rows:
  - {name: MFCC, features: gvts compute-mfcc}
  - {name: gMFCC, features: gvts compute-gmfcc --alpha=0.05}
  - {name: gVTS1, features: gvts compensate --method=gvts1, model: --alpha=0.05, frozen: gMFCC}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05, frozen: gMFCC}
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC}
  - {name: default-retrained, label: "gvts base-5, retrained", features: gvts compensate --output=mfcc}
  # It needs: .venv/bin/pip install -e ".[train]"
  - {name: fine-tuned, features: gvts compensate --output=mfcc, trainer: gvts train, frozen: MFCC, optional: true}
