# The rows of `./run.sh an4`. docs/recipes.md explains the keys.
title: AN4 with real noise
layout: aurora4
rows:
  - {name: MFCC, features: gvts compute-mfcc}
  - {name: MFCC-Multi1, features: gvts compute-mfcc, train: multi1, optional: true}
  - {name: MFCC-Multi2, features: gvts compute-mfcc, train: multi2, optional: true}
  - {name: gMFCC, features: gvts compute-gmfcc --alpha=0.075, optional: true}

  # The paper's variants
  - {name: VTS1-FBE, features: gvts compensate --method=gvts1, model: --alpha=0 --domain=bands, optional: true}
  - {name: gVTS1, features: gvts compensate --method=gvts1, model: --alpha=0.05}
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05}
  # As make_gmfcc.sh gives them, with the shipped GMM
  - {name: gMFCC-0.05, features: gvts compute-gmfcc, optional: true}
  - {name: gVTS2-shipped, features: gvts compensate --method=gvts2, frozen: gMFCC-0.05, optional: true}

  # The shipped model, which was not trained on AN4, before the MFCC row's own acoustic model
  - {name: default, label: gvts base-5, features: gvts compensate --output=mfcc, frozen: MFCC}
  - {name: full, label: "gvts base-5, strength 1", features: gvts compensate --output=mfcc --strength=1, frozen: MFCC, optional: true}
  - {name: default-retrained, label: "gvts base-5, retrained", features: gvts compensate --output=mfcc, optional: true}
  - {name: default-gMFCC, label: "gvts base-5, gMFCC", features: gvts compensate, optional: true}
  - {name: default-Multi2, label: "gvts base-5, Multi2", features: gvts compensate --output=mfcc, train: multi2, optional: true}
  # The same after `gvts train` on AN4's clean speech. It needs: .venv/bin/pip install -e ".[train]"
  - {name: fine-tuned, features: gvts compensate --output=mfcc, trainer: gvts train, frozen: MFCC, optional: true}

  # Our VTS method, and then without each of its ingredients
  - {name: HMM, features: gvts compensate --gmn, model: --alpha=0.075, optional: true}
  - {name: HMM-no-update, features: gvts compensate --gmn --environment-iterations=0, model: --alpha=0.075, optional: true}
  - {name: HMM-no-transitions, features: gvts compensate --gmn --transitions=false, model: --alpha=0.075, optional: true}
  - {name: HMM-no-voice, features: gvts compensate --gmn --normalise-voice=false, model: --alpha=0.075, optional: true}

  # Further terms, estimators and spectra
  - {name: gVTS1-phase, features: gvts compensate --method=gvts1 --phase-variance, model: --alpha=0.05, optional: true}
  - {name: gVTS1-MAP, features: gvts compensate --method=gvts1 --estimator=map, model: --alpha=0.05, optional: true}
  - {name: gVTS2-channel-var, features: gvts compensate --method=gvts2 --channel-variance, model: --alpha=0.05, optional: true}
  - {name: gVTS1-product, features: gvts compensate --method=gvts1, model: --alpha=0.05 --spectrum=product, optional: true}
  - {name: gVTS1-LP-ML, features: gvts compensate --method=gvts1, model: --alpha=0.05 --spectrum=lp-ml, optional: true}
  - {name: gVTS1-LP-MAP, features: gvts compensate --method=gvts1, model: --alpha=0.05 --spectrum=lp-map, optional: true}
  - {name: gVTS1-PLP, features: gvts compensate --method=gvts1 --output=plp, model: --alpha=0.05, optional: true}
  - {name: PLP, features: gvts compute-plp, optional: true}
  - {name: LPCC-ML, features: gvts compute-lpcc, optional: true}
  - {name: LPCC-MAP, features: gvts compute-lpcc --lp-estimate=map, optional: true}
