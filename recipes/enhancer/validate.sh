#!/usr/bin/env bash
# Decode a development set through each model, with a GMM-HMM that was trained on clean speech and a TDNN that was
# trained with noise. Neither taught the network. It can run on the snapshots while training continues.
#
# Usage: recipes/enhancer/validate.sh <model>... [options of ./run.sh librispeech]
# The default set is the recorded speech of sig_dev. For mixed noise, give --test-set dev.
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
parse_options --pass-unknown 1 99 "$@"
require_plain_paths "${arguments[@]}"
experiment=$(mktemp --suffix=.yaml)
trap 'rm -f "$experiment"' EXIT

# decode_models BACK-END ROW TRAINING-SET
decode_models() {
  local model
  {
    printf 'title: Validation on %s\nlayout: aurora4\nrows:\n' "$2"
    echo "- {name: $2, features: gvts compute-mfcc, train: $3}"
    for model in "${arguments[@]}"; do
      echo "- {name: $(basename "$model" .gvts), features: 'gvts compensate --output=mfcc $model', frozen: $2}"
    done
  } >"$experiment"
  "$(get_root)/run.sh" librispeech --experiment "$experiment" --back-end "$1" --test-set sig_dev --lm-weights 16 "${passed_options[@]}"
}

decode_models gmm MFCC clean
decode_models tdnn Multi-plain simulated
