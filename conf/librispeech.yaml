# The rows of `./run.sh librispeech`. docs/recipes.md explains the keys.
title: LibriSpeech with real noise and rooms
note: >
  These figures compare front ends, and are not LibriSpeech results.
  Published ratios are those of Aurora-4, from Loweimi, Barker and Hain, UKSpeech 2017.
layout: aurora4
rows:
  # The paper's Aurora-4 tables, which `--rows paper` selects. gVTS is applied to test speech alone.
  - {name: MFCC, features: gvts compute-mfcc, published: {Ratio: 1.00}}
  - {name: gMFCC-0.05, features: gvts compute-gmfcc --alpha=0.05, published: {Ratio: 0.83}}
  - {name: gMFCC-0.075, features: gvts compute-gmfcc --alpha=0.075, published: {Ratio: 0.78}, optional: true}
  - {name: gMFCC-0.1, features: gvts compute-gmfcc --alpha=0.1, published: {Ratio: 0.77}, optional: true}
  - {name: MFCC-Multi1, features: gvts compute-mfcc, train: multi1, published: {Ratio: 0.67}, optional: true}
  - {name: gMFCC-0.05-Multi1, features: gvts compute-gmfcc --alpha=0.05, train: multi1, published: {Ratio: 0.64}, optional: true}
  - {name: gMFCC-0.075-Multi1, features: gvts compute-gmfcc --alpha=0.075, train: multi1, published: {Ratio: 0.63}, optional: true}
  - {name: gMFCC-0.1-Multi1, features: gvts compute-gmfcc --alpha=0.1, train: multi1, published: {Ratio: 0.64}, optional: true}
  - {name: MFCC-Multi2, features: gvts compute-mfcc, train: multi2, published: {Ratio: 0.60}, optional: true}
  - {name: gMFCC-0.05-Multi2, features: gvts compute-gmfcc --alpha=0.05, train: multi2, published: {Ratio: 0.58}, optional: true}
  - {name: gMFCC-0.075-Multi2, features: gvts compute-gmfcc --alpha=0.075, train: multi2, published: {Ratio: 0.59}, optional: true}
  - {name: gMFCC-0.1-Multi2, features: gvts compute-gmfcc --alpha=0.1, train: multi2, published: {Ratio: 0.60}, optional: true}
  - {name: VTS1, label: VTS1-FBE, features: gvts compensate --method=gvts1, model: --alpha=0 --domain=bands, frozen: MFCC, published: {Ratio: 0.74}}
  - {name: gVTS1, label: gVTS1-0.05, features: gvts compensate --method=gvts1, model: --alpha=0.05, frozen: gMFCC-0.05, published: {Ratio: 0.69}}
  - {name: gVTS2, label: gVTS2-0.05-3, features: gvts compensate --method=gvts2, model: --alpha=0.05, frozen: gMFCC-0.05, published: {Ratio: 0.66}}

  # Beyond the paper, with no network
  - {name: gVTS2-WPE, label: "gVTS2, dereverberated", features: gvts compensate --method=gvts2 --dereverberate, frozen: gMFCC-0.05, optional: true}
  - {name: WPE, label: Dereverberation alone, features: gvts compensate --method=none --output=mfcc, frozen: MFCC, optional: true}
  - {name: gVTS2-MFCC, features: gvts compensate --method=gvts2 --output=mfcc, frozen: MFCC, optional: true}
  - {name: gVTS2-tracking, features: gvts compensate --method=gvts2 --noise-estimator=tracking, frozen: gMFCC-0.05, optional: true}
  - {name: HMM, features: gvts compensate --method=hmm --gmn, model: --alpha=0.075, optional: true}
  - {name: HMM-Multi2, features: gvts compensate --method=hmm --gmn, model: --alpha=0.075, train: multi2, optional: true}

  # The shipped model, before the MFCC row's own acoustic model; and then with one that is trained on its output
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC}
  - {name: default-retrained, label: "gvts base-5, retrained", features: gvts compensate --output=mfcc, optional: true}
  - {name: fast, label: gvts fast-1, features: gvts compensate --output=mfcc fast-1, frozen: MFCC, optional: true}
  - {name: full, label: "gvts base-5, strength 1", features: gvts compensate --output=mfcc --strength=1, frozen: MFCC, optional: true}
  - {name: live, label: gvts live-4, features: gvts compensate --live --output=mfcc, frozen: MFCC, optional: true}
  - {name: audio, label: gvts enhance, audio: gvts enhance, frozen: MFCC, optional: true}
  - {name: audio-full, label: "gvts enhance, no limit", audio: gvts enhance --strength=1 --max-reduction=inf, frozen: MFCC, optional: true}

  # Denoisers before the MFCC row's own model. They need: .venv/bin/pip install -e ".[denoisers]"
  - {name: RNNoise, audio: "python {root}/benchmarks/denoisers.py rnnoise", frozen: MFCC, optional: true}
  - {name: UL-UNAS, audio: "python {root}/benchmarks/denoisers.py ul-unas", frozen: MFCC, optional: true}
  - {name: DeepFilterNet3, audio: "python {root}/benchmarks/denoisers.py deepfilternet3", frozen: MFCC, optional: true}
