# The precision of the MAP prior, for `./run.sh an4 --experiment conf/map_prior.yaml --test-set dev`.
title: The prior of MAP linear prediction
layout: aurora4
rows:
  - {name: LPCC-ML, features: gvts compute-lpcc}
  - {name: precision-20, features: gvts compute-lpcc --lp-estimate=map --lp-precision=20}
  - {name: precision-200, features: gvts compute-lpcc --lp-estimate=map --lp-precision=200}
  - {name: precision-2000, features: gvts compute-lpcc --lp-estimate=map --lp-precision=2000}
