# For `./run.sh librispeech --experiment conf/arrays.yaml --test-set array_test --lm-weights 16`.
# It needs: .venv/bin/pip install -e ".[arrays]"
title: LibriSpeech through simulated microphone arrays
layout: arrays
rows:
  - {name: MFCC, features: gvts compute-mfcc, optional: true}  # Its acoustic model serves every row.
  - {name: first-channel, features: gvts compute-mfcc --channel=0, frozen: MFCC}
  - {name: beamform, label: gvts beamform, audio: gvts beamform, frozen: MFCC}
  - {name: beamform-network, label: "gvts beamform, then base-5", audio: gvts beamform, features: gvts compensate --output=mfcc, frozen: MFCC}

  # benchmarks/beamformit.py says how to name the program.
  - {name: BeamformIt, audio: "python {root}/benchmarks/beamformit.py", frozen: MFCC, optional: true}
  - {name: WPE-BeamformIt, label: "WPE, BeamformIt", audio: "python {root}/benchmarks/beamformit.py --wpe", frozen: MFCC, optional: true}
