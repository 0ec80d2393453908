# Which of the settings that the paper leaves open give its pattern of results. For development data:
#   ./run.sh librispeech --experiment conf/paper.yaml --test-set dev --lm-weights 18
title: The paper's open settings
note: >
  Only rows that say so have GMN.
  Rows that end in -frozen, and those after them, use the acoustic model of uncompensated features.
layout: aurora4
rows:
  - {name: MFCC, features: gvts compute-mfcc}
  - {name: gMFCC-0.075-GMN, features: gvts compute-gmfcc --alpha=0.075 --gmn}
  - {name: gMFCC-0.075, features: gvts compute-gmfcc --alpha=0.075}
  - {name: gMFCC-0.05, features: gvts compute-gmfcc --alpha=0.05}
  - {name: VTS1-FBE, features: gvts compensate --method=gvts1, model: --alpha=0 --domain=bands}
  - {name: gVTS1-0.05-GMN, features: gvts compensate --method=gvts1 --gmn, model: --alpha=0.05}
  - {name: gVTS2-0.05-GMN, features: gvts compensate --method=gvts2 --gmn, model: --alpha=0.05}
  - {name: gVTS1-0.05, features: gvts compensate --method=gvts1, model: --alpha=0.05}
  - {name: gVTS2-0.05, features: gvts compensate --method=gvts2, model: --alpha=0.05}
  - name: VTS1-FBE-frozen
    features: gvts compensate --method=gvts1
    model: --alpha=0 --domain=bands
    frozen: MFCC
  - name: gVTS1-frozen
    features: gvts compensate --method=gvts1
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS1-8-frames
    features: gvts compensate --method=gvts1 --noise-frames=8
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS1-30-frames
    features: gvts compensate --method=gvts1 --noise-frames=30
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS1-bands
    features: gvts compensate --method=gvts1
    model: --alpha=0.05 --domain=bands
    frozen: gMFCC-0.05
  - name: gVTS2-frozen
    features: gvts compensate --method=gvts2
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS2-1-iteration
    features: gvts compensate --method=gvts2 --channel-iterations=1
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS2-6-iterations
    features: gvts compensate --method=gvts2 --channel-iterations=6
    model: --alpha=0.05
    frozen: gMFCC-0.05
  - name: gVTS2-mean-start
    features: gvts compensate --method=gvts2 --channel-start=mean
    model: --alpha=0.05
    frozen: gMFCC-0.05
